// A tool that a project's commands need is the machine's to supply. No hat can, so none is paid to try.
import { delimiter, isAbsolute, resolve } from 'node:path';
import which from 'which';
import { type CheckFailure, type CheckPlace, runChecks } from '../run/checks.js';
import { DEFAULT_PATH } from '../run/environment.js';
import { type Environment, muted } from '../support/context.js';
import { listed, oneLine } from '../support/text.js';
import type { Checkout } from './checkout.js';
import type { Codebase } from './codebase.js';
import type { Project } from './project-repo.js';

const SIMPLE_COMMAND =
  /^\s*(?:(?!PATH=)\w+=[^\s'"$`;&|()\\]* +)*([\w./+-]+)(?=[\s;&|]|$)(?! *\()(?:'[^']*'|"[^"\\]*"|[^'"`;&|()\\\n<#])*(&&|[;|\n])?/;
const HARMLESS = /^(cd|set|echo|printf|test|true|false|pwd|umask|ulimit)$/;
/** Bash's other words, after which a command may not run, or be found elsewhere. */
const SHELL_WORD =
  /^(\.|source|export|eval|exec|exit|return|if|for|while|until|case|select|function|time|coproc|alias|unalias|command|builtin|type|hash|declare|typeset|readonly|local|let|unset|read|readarray|mapfile|shift|shopt|trap|wait|kill|jobs|disown|getopts|pushd|popd|enable)$/;

/** The programs that these commands surely look for on PATH. Each is read only as far as it is plain. */
export function toolsOf(commands: readonly string[]): string[] {
  const tools = new Set<string>();
  const words = new Set<string>();
  for (let rest of commands.filter((command) => !/\|\||set \+/.test(command))) {
    for (let found; (found = SIMPLE_COMMAND.exec(rest)); rest = rest.slice(found[0].length)) {
      const [command, name = '', separator] = found;
      if (SHELL_WORD.test(name)) break;
      // An earlier command that names it may well install it.
      if (!name.includes('/') && !HARMLESS.test(name) && !words.has(name)) tools.add(name);
      for (const word of command.split(/[^\w.+-]+/)) words.add(word);
      if (separator === undefined) break;
    }
  }
  return [...tools];
}

export function notOnPath(tools: string[], env: Environment, cwd: string): string[] {
  const folders = (env.PATH ?? DEFAULT_PATH).split(delimiter);
  const path = folders.map((folder) => resolve(cwd, folder)).join(delimiter);
  return tools.filter((tool) => !which.sync(tool, { path, nothrow: true }));
}

/** What is missing whatever the checkout holds, and whatever the setup installs. */
export function surelyMissing({ setup: [first], checks }: Project, env: Environment): string[] {
  if (!(env.PATH ?? DEFAULT_PATH).split(delimiter).filter(Boolean).every(isAbsolute)) return [];
  const tools =
    first === undefined ? toolsOf(checks) : toolsOf([first]).filter((it) => first.startsWith(it));
  return notOnPath(tools, env, '/');
}

/** The tools that the checks lack once the setup has passed, or those of the setup command that failed. */
export async function missingTools(
  code: Codebase,
  checkout: Checkout,
  failure: CheckFailure | undefined,
  place: CheckPlace,
): Promise<string[]> {
  const { ctx, project } = code.repo;
  const commands = failure
    ? code.commands('setup', checkout).filter(({ command }) => foundNoProgram(command, failure))
    : code.commands('check', checkout);
  const [first] = commands;
  if (!first) return [];
  const unseen = notOnPath(toolsOf(commands.map(({ command }) => command)), first.env, first.cwd);
  if (!ctx.sandbox || project.setup.length === 0) return unseen;
  // A confined setup installs programs in a home of its own, which only a confined command sees.
  const quiet = { ...ctx, report: muted(ctx.report, 'info', 'output') };
  const missing: string[] = [];
  for (const tool of unseen) {
    const probe = {
      ...first,
      services: undefined,
      kind: 'check' as const,
      command: `command -v ${tool}`,
    };
    if (await runChecks(quiet, [probe], place)) missing.push(tool);
  }
  return missing;
}

export function describeMissing(project: string, tools: string[]): string {
  const [are, them] = tools.length > 1 ? ['are', 'them'] : ['is', 'it'];
  return `${listed(tools.map((tool) => `'${tool}'`))} ${are} not on PATH, and the setup or the checks of ${project} need ${them}. Install ${them} where the member runs, or change projects.${project} in botminter.yml.`;
}

function foundNoProgram(command: string, { reason }: CheckFailure): boolean {
  return reason.includes(`\`${oneLine(command)}\` exited with code 127`);
}
