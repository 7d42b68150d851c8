import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import { AGENT_SKILLS, CLAUDE_SKILLS } from '../../run/backend-table.js';
import type { Context, Installation } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { readText, unlessMissing } from '../../support/files.js';
import { oneLine } from '../../support/text.js';
import { parseYaml } from '../../support/yaml.js';
import type { LoopConfig } from '../config/schema.js';

const DEFAULT_DIRS = [AGENT_SKILLS, CLAUDE_SKILLS];
const FRONT_MATTER = /^\s*---[ \t]*(\n[^]*?)?\n---[ \t]*(?:\n|$)/;

const names = z.union([z.array(z.string()), z.string().transform((name) => [name])]).default([]);
const frontMatterSchema = z.object({
  name: z.string().min(1).optional(),
  description: z.string().default(''),
  hats: names,
  backends: names,
  tags: names,
});

type SkillSettings = Pick<LoopConfig['skills'], 'dirs' | 'overrides'>;
type SkillOverride = Partial<SkillSettings['overrides'][string]>;

/** Instructions that an agent loads when it needs them. The names are those of ralph's JSON. */
export interface Skill {
  name: string;
  description: string;
  source: 'built-in' | 'file';
  path: string;
  hats: string[];
  backends: string[];
  tags: string[];
  auto_inject: boolean;
  content: string;
}

const builtIn = new WeakMap<Installation, Skill[]>();

/** The built-in skills and the workspace's, by name. A later one replaces its namesake. */
export async function findSkills(
  ctx: Context,
  workspaceDir: string,
  settings: SkillSettings,
): Promise<Skill[]> {
  const { overrides } = settings;
  const found = [...(await builtInSkills(ctx))];
  for (const path of skillFolders(workspaceDir, settings)) {
    if (existsSync(path)) found.push(...(await skillsIn(ctx, path, 'file')));
  }
  return [...new Map(found.map((skill) => [skill.name, skill])).values()]
    .filter((skill) => overrides[skill.name]?.enabled !== false)
    .map((skill) => overridden(skill, overrides[skill.name]))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function skillFolders(workspaceDir: string, { dirs }: SkillSettings): string[] {
  return (dirs.length > 0 ? dirs : DEFAULT_DIRS).map((dir) => resolve(workspaceDir, dir));
}

/** Hatless Ralph sees every hat's skills. */
export function isOffered(skill: Skill, hat: string | undefined, backend: string): boolean {
  const allows = (only: string[], name?: string): boolean =>
    only.length === 0 || name === undefined || only.includes(name);
  return allows(skill.hats, hat) && allows(skill.backends, backend);
}

export function skillText({ name, content }: Skill): string {
  return `<${name}-skill>\n${content}\n</${name}-skill>`;
}

/** Every prompt lists them, and they do not change while the process lives. */
async function builtInSkills(ctx: Context): Promise<Skill[]> {
  const skills =
    builtIn.get(ctx.tool) ?? (await skillsIn(ctx, join(ctx.tool.skeletons, 'skills'), 'built-in'));
  builtIn.set(ctx.tool, skills);
  return skills;
}

function overridden(skill: Skill, override: SkillOverride = {}): Skill {
  const list = (key: 'hats' | 'backends' | 'tags'): string[] =>
    override[key]?.length ? override[key] : skill[key];
  return {
    ...skill,
    hats: list('hats'),
    backends: list('backends'),
    tags: list('tags'),
    auto_inject: override.auto_inject ?? false,
  };
}

/** `NAME.md` and `NAME/SKILL.md`. One that cannot be read is reported and left out. */
async function skillsIn(ctx: Context, dir: string, source: Skill['source']): Promise<Skill[]> {
  const skills: Skill[] = [];
  for (const entry of ((await unlessMissing(readdir(dir))) ?? []).sort()) {
    const path = entry.endsWith('.md') ? join(dir, entry) : join(dir, entry, 'SKILL.md');
    try {
      const text = await readText(path);
      if (text === undefined) continue;
      skills.push({ ...parseSkill(text, path, entry.replace(/\.md$/, '')), source, path });
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      ctx.report.warn(`Skipped a skill: ${error.message}`);
    }
  }
  return skills;
}

export function parseSkill(
  text: string,
  path: string,
  fileName: string,
): Omit<Skill, 'source' | 'path'> {
  const [whole = '', yaml = ''] = FRONT_MATTER.exec(text) ?? [];
  const header = parseYaml(yaml.trim() ? yaml : '{}', frontMatterSchema, path);
  return {
    ...header,
    name: oneLine(header.name ?? fileName),
    description: oneLine(header.description),
    auto_inject: false,
    content: text.slice(whole.length).trim(),
  };
}
