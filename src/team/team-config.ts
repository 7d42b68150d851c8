import * as z from 'zod';
import { TEAM_CONFIG_FILE } from '../support/file-names.js';
import { NAME, NAME_RULE } from '../support/names.js';
import { parseYaml } from '../support/yaml.js';
import { mayBeBlank } from './blank.js';
import { TEAM_FORMAT } from './team-format.js';

const list = mayBeBlank(z.array(z.string()).default([]));

const projectSchema = z.object({
  url: z.string().min(1).optional().describe('Where the code is. Members clone it under code/.'),
  branch: z.string().min(1).optional().describe("Where accepted code goes. Default: the URL's."),
  checks: list.describe("Shell commands that must pass before a hat's code is accepted."),
});

const githubSchema = z.object({
  repository: z
    .string()
    .regex(/^[\w.-]+\/[\w.-]+$/, 'Write it as owner/name.')
    .optional()
    .describe("The repo that holds the issues. Default: the team repo's origin."),
  project: z
    .object({ owner: z.string().min(1), number: z.int().positive() })
    .optional()
    .describe('The Project whose Status field holds the status. Without one, labels do.'),
  team_logins: list.describe(
    "Other GitHub Apps that members run as, such as my-app[bot]. Their comments count as the team's.",
  ),
});

export const teamConfigSchema = z.object({
  format: z
    .int()
    .min(1)
    .max(TEAM_FORMAT, 'This team was written by a newer botminter. Install the newest release.')
    .describe('The version of the layout. Only `upgrade` changes it.'),
  profile: z.string().regex(NAME, NAME_RULE).describe('The profile that roles come from.'),
  board: z.enum(['files', 'github']).default('files').describe('Where the issues are.'),
  github: mayBeBlank(githubSchema.prefault({})).describe('Settings of the GitHub board.'),
  approvers: list.describe('Who may pass a gate. If empty, anyone with write permission.'),
  claim_timeout_seconds: z
    .number()
    .min(1)
    .default(300)
    .describe('How long a silent member keeps its issue before another takes it.'),
  projects: mayBeBlank(
    z.record(z.string().regex(NAME, NAME_RULE), mayBeBlank(projectSchema.prefault({}))).default({}),
  ).describe('What the team works on, by name.'),
});

export type TeamConfig = z.infer<typeof teamConfigSchema>;

export function parseTeamConfig(text: string, file = TEAM_CONFIG_FILE): TeamConfig {
  return parseYaml(text, teamConfigSchema, file);
}
