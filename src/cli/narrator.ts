import type { Narrator } from '../rehearsal/demo.js';
import { columns, paint } from './layout.js';

export function terminalNarrator(print: (text: string) => void): Narrator {
  return {
    chapter: (title) => print(`\n${paint.bold(title)}`),
    command: (line) => print(`  ${paint.cyan(`$ ${line}`)}`),
    say: (text) => print(text.replace(/^/gm, '  ')),
    beat: (actor, text) => {
      print(columns([[actor === 'human' ? paint.yellow('human') : paint.green('team '), text]]));
    },
  };
}
