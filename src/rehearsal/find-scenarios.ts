import { readdir, stat } from 'node:fs/promises';
import { join, parse } from 'node:path';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { unlessMissing, userPath } from '../support/files.js';
import { oneLine } from '../support/text.js';

/** The files of the scenarios that come with botminter, by name. */
export async function shippedScenarios(ctx: Context): Promise<Map<string, string>> {
  const files = await scenariosIn(join(ctx.tool.skeletons, 'scenarios'));
  return new Map(files.map((file) => [parse(file).name, file]));
}

/** The files that `targets` stand for. Each is a file, a folder or a shipped scenario's name. */
export async function findScenarios(ctx: Context, targets: string[]): Promise<string[]> {
  const shipped = await shippedScenarios(ctx);
  const files: string[] = [];
  for (const target of targets) {
    const path = userPath(ctx, target);
    const found = target === '' ? undefined : await unlessMissing(stat(path));
    const file = found ? path : shipped.get(target);
    if (file === undefined) {
      throw new UserError(
        `There is no scenario '${oneLine(target)}'. Name a file, a folder, or one of: ${[...shipped.keys()].join(', ')}.`,
      );
    }
    const inside = found?.isDirectory() ? await scenariosIn(path) : [file];
    if (inside.length === 0) throw new UserError(`${path} holds no .yml file. Name a scenario.`);
    files.push(...inside);
  }
  return [...new Set(files)];
}

/** A ralph.yml among them is a config that they refer to. */
async function scenariosIn(dir: string): Promise<string[]> {
  return (await readdir(dir))
    .filter((name) => /^(?!\.|ralph\.).*\.ya?ml$/i.test(name))
    .sort()
    .map((name) => join(dir, name));
}
