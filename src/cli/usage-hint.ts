import type { Command } from 'commander';

/** Adds the likely cause to commander's word on a command line that it cannot read. */
export function withUsageHint(program: Command, text: string): string {
  const hint = hintFor(program, text);
  return `${text.replace(/^error:/, 'Error:')}${hint ? `${hint}\n` : ''}`;
}

function hintFor(program: Command, text: string): string | undefined {
  if (/missing required argument 'number'|<numbers?>' argument missing/.test(text))
    return 'Write 12 for #12, as a shell drops all that follows an unquoted #.';
  if (/too many arguments.* Expected [1-9]/.test(text))
    return 'Put a text of several words in quotes.';
  if (text.includes('too many arguments')) return 'See --help for what it takes.';
  const typed = /unknown command '(.*)'\n$/.exec(text)?.[1];
  const parent = program.commands.find(({ commands }) =>
    commands.some((command) => command.name() === typed),
  );
  return parent && `(Did you mean 'botminter ${parent.name()} ${String(typed)}'?)`;
}
