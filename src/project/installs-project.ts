import * as z from 'zod';
import { parseJson } from '../support/json.js';

// A wrong yes costs the time of one setup. A wrong no has checks test old code.

/** Commands that build the project and copy it, whatever their arguments. */
const COPIES_PROJECT =
  /--(no-editable|install-links)\b|\bsetup\.py\b.*\b(install|build|bdist)|\b(flit|mvnw?|gradlew?|rake|cmake|maturin)\b.*\b(install|develop|publishToMavenLocal)|\s-m\s+build\b|\b(uv|poetry|hatch|gem)\s+build\b|\b(npm|pnpm|yarn)\s+pack\b|\b(go|stack|cabal)\s+install\s*$|\bcargo\s+install\b.*--path/;

/** Options whose value is a path, but none that is copied. */
const TAKES_PATH =
  /^(-[ercftC]|--(editable|requirements?|constraints?|find-links|target|prefix|cwd|dir|directory|path|python|.*(cache|store|folder|gemfile|working).*))$/;

/** A line of a requirements file that is a local folder. */
const LOCAL_REQUIREMENT =
  /^((\.{1,2}(\/\S*)?|[\w-]+\/[\w./-]*)(\[.*\])?|[^-\s]\S*\s*@\s*(file:|\.).*|file:.*)$/;

const packageSchema = z.object({ scripts: z.record(z.string(), z.unknown()) });

/** Whether a command or a script installs a copy of the project's own code. */
export function installsProject(text: string): boolean {
  return text
    .replace(/\\\r?\n|(^|\s)#.*/g, ' ')
    .split(/[\n;&|]/)
    .some((command) => COPIES_PROJECT.test(command) || installsFolder(command.split(/[\s='"]+/)));
}

/** The same for a requirements file. */
export function requiresProject(text: string): boolean {
  return text
    .split('\n')
    .some((line) => LOCAL_REQUIREMENT.test(line.replace(/[#;].*/s, '').trim()));
}

/** Whether these commands have npm run a script of a `package.json` that builds. */
export function buildsOnInstall(commands: string[], manifests: string[]): boolean {
  const runsScripts = (command: string): boolean =>
    /\b(npm|pnpm|yarn|bun)\b/.test(command) && !command.includes('--ignore-scripts');
  if (!commands.flatMap((text) => text.split(/[\n;&|]/)).some(runsScripts)) return false;
  return manifests.some((text) => {
    const scripts = packageSchema.safeParse(parseJson(text)).data?.scripts ?? {};
    return ['install', 'postinstall', 'prepublish', 'prepare'].some((name) =>
      /build|compile|generate|\b(tsc|tsup|rollup|babel|webpack)\b/.test(String(scripts[name])),
    );
  });
}

function installsFolder(words: string[]): boolean {
  const verb = words.findIndex((word) => word === 'install' || word === 'wheel');
  const isLocal = (word: string): boolean =>
    /^(\.|file:|\$[({]?(pwd|curdir))/i.test(word) || /^[\w$][^@:>]*\/[^@:]*$/.test(word);
  return (
    verb >= 0 &&
    words.some((word, at) => at > verb && isLocal(word) && !TAKES_PATH.test(words[at - 1] ?? ''))
  );
}
