import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Context } from './context.js';
import { normalizeText } from './text.js';

const templates = new Map<string, string>();

/** A file under skeletons/ with each `{{name}}` filled in. A value is never searched for more. */
export async function renderTemplate(
  ctx: Pick<Context, 'tool'>,
  path: string,
  values: Readonly<Record<string, string>> = {},
): Promise<string> {
  const file = join(ctx.tool.skeletons, path);
  const template = templates.get(file) ?? normalizeText(await readFile(file, 'utf8'));
  templates.set(file, template);
  return template.replace(/\{\{(\w+)\}\}/g, (whole, name: string) => values[name] ?? whole).trim();
}
