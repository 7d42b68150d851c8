import { resolve } from 'node:path';
import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { LOOP_CONFIG_FILE } from '../../support/file-names.js';
import { readText } from '../../support/files.js';
import { oneLine } from '../../support/text.js';
import { parseYaml } from '../../support/yaml.js';
import { loopConfigSchema } from '../config/schema.js';
import { findSkills, type Skill } from './skills.js';

// A fault elsewhere in the config must not keep an agent from its skills.
const skillsOnly = loopConfigSchema.pick({ skills: true }).nullable();

/** The skills that the config of the running loop, or else the workspace's, makes available. */
export async function workspaceSkills(ctx: Context, workspaceDir: string): Promise<Skill[]> {
  const file = resolve(workspaceDir, ctx.env.RALPH_CONFIG || LOOP_CONFIG_FILE);
  const config = parseYaml((await readText(file)) ?? '', skillsOnly, file);
  return findSkills(ctx, workspaceDir, config?.skills ?? { dirs: [], overrides: {} });
}

export function skillNamed(skills: Skill[], name: string): Skill {
  const skill = skills.find((candidate) => candidate.name === name);
  if (skill) return skill;
  const names = skills.map((candidate) => candidate.name).join(', ');
  throw new UserError(`Skill '${oneLine(name)}' not found. Available skills: ${names || 'none'}.`);
}
