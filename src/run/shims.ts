import { constants, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Context } from '../support/context.js';
import { writeAtomic } from '../support/files.js';
import { shellQuote } from '../support/shell.js';
import { renderTemplate } from '../support/template.js';

/** The folder that gives an agent of the built-in loop its `ralph` and its `botminter`. */
export function makeAgentShims(ctx: Context, workspaceDir: string): Promise<string> {
  return writeShims(ctx, 'agent.sh', join(workspaceDir, '.ralph', 'bin'), ['ralph', 'botminter']);
}

/** Fills `dir` with commands that run this copy of botminter through a script in skeletons/shims. */
export async function writeShims(
  ctx: Context,
  template: string,
  dir: string,
  names: string[],
): Promise<string> {
  const command = [process.execPath, ctx.tool.cli].map(shellQuote).join(' ');
  const script = `${await renderTemplate(ctx, `shims/${template}`, { botminter: command })}\n`;
  for (const name of names) {
    const file = join(dir, name);
    if (!isScript(file, script)) await writeAtomic(file, script, { mode: 0o755, fsync: false });
  }
  return dir;
}

function isScript(file: string, script: string): boolean {
  const found = statSync(file, { throwIfNoEntry: false });
  const isRunnable = found?.isFile() && (found.mode & constants.S_IXUSR) !== 0;
  return isRunnable === true && readFileSync(file, 'utf8') === script;
}
