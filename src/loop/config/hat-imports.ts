import { readdir } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import type { Context } from '../../support/context.js';
import { messageOf } from '../../support/errors.js';
import { readText, unlessMissing } from '../../support/files.js';
import type { Finding } from '../../support/finding.js';
import { unknownKeyFindings } from '../../support/unknown-keys.js';
import { checkYaml } from '../../support/yaml.js';
import { type Hat, hatSchema, type WrittenHat } from './schema.js';

const BASE = '@base/';

interface Imported {
  hat?: WrittenHat;
  findings: Finding[];
}

/** Lays a hat over the one that it imports. `refuse` places an error at its `import`. */
export async function importHat(
  ctx: Pick<Context, 'tool'>,
  { import: source, ...own }: WrittenHat,
  dir: string,
  refuse: (message: string) => Finding,
): Promise<Imported> {
  if (source === undefined) return { hat: own, findings: [] };
  let file: string;
  let text: string | undefined;
  try {
    file = source.startsWith(BASE) ? await baseHatFile(ctx, source) : resolve(dir, source);
    text = await readText(file);
  } catch (error) {
    return { findings: [refuse(messageOf(error))] };
  }
  if (text === undefined) {
    return { findings: [refuse(`There is no file ${file}. Name a hat's file, or ${BASE}NAME.`)] };
  }
  const parsed = checkYaml(text, hatSchema, file);
  const findings = [...parsed.findings, ...unknownKeyFindings(parsed, hatSchema)];
  if (parsed.value?.import === undefined) {
    return { hat: parsed.value && { ...parsed.value, ...own }, findings };
  }
  const message = 'An imported hat cannot import another. Write its keys out.';
  return { findings: [...findings, parsed.findingAt(['import'], 'error', message)] };
}

export function completeHat(id: string, written: WrittenHat): Hat {
  const { args, extra_instructions = [], instructions = '', ...hat } = written;
  return {
    ...hat,
    name: hat.name ?? id,
    description: hat.description ?? '',
    instructions: [instructions, ...extra_instructions].join('\n'),
    triggers: hat.triggers ?? [],
    publishes: hat.publishes ?? [],
    backend_args: hat.backend_args ?? args,
  };
}

async function baseHatFile(ctx: Pick<Context, 'tool'>, source: string): Promise<string> {
  const folder = join(ctx.tool.skeletons, 'hats');
  const files = (await unlessMissing(readdir(folder))) ?? [];
  const names = files.map((file) => BASE + basename(file, '.yml'));
  const file = files[names.indexOf(source)];
  if (file) return join(folder, file);
  throw new Error(`There is no base hat '${source}'. Choose from: ${names.join(', ')}.`);
}
