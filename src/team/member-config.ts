import * as z from 'zod';
import { MEMBER_CONFIG_FILE } from '../support/file-names.js';
import { NAME, NAME_RULE } from '../support/names.js';
import { parseYaml } from '../support/yaml.js';
import { budgetSchema } from './budget-config.js';
import { placeOfLimit } from './place-of-limit.js';

export const memberKeysSchema = z.object({
  role: z.string().regex(NAME, NAME_RULE).describe('The role that this member was hired for.'),
  engine: z.enum(['builtin', 'ralph']).default('builtin').describe('What runs the loop.'),
  scanner: z
    .string()
    .default('board_scanner')
    .describe('The hat in ralph.yml that code wears to scan the board.'),
  slots: z
    .int()
    .min(1)
    .max(32, 'must be 32 or less. Add another member for more.')
    .default(1)
    .describe('How many issues the member works at once.'),
  daily_budget_usd: budgetSchema('zero').describe(
    'The most that the member may spend in a UTC day. It polls on, but starts no agent.',
  ),
  signing_key: z
    .string()
    .max(1000)
    .regex(/^~?\/.+$/, "Give the path of the key's file, starting with / or ~/, and never the key.")
    .optional()
    .describe("The SSH key that signs the member's commits to a project. No agent gets it."),
  paused: z.boolean().default(false).describe('Ends the member and keeps it from starting.'),
});

function checkLimits(config: unknown, check: z.core.$RefinementCtx): unknown {
  for (const key of config && typeof config === 'object' ? Object.keys(config) : []) {
    const fix = !Object.hasOwn(memberKeysSchema.shape, key) && placeOfLimit(key);
    if (fix) check.addIssue({ code: 'custom', path: [key], message: `is no key here. ${fix}` });
  }
  return config;
}

export const memberConfigSchema = z.preprocess(checkLimits, memberKeysSchema);

export type MemberConfig = z.infer<typeof memberConfigSchema>;
export type Engine = MemberConfig['engine'];

export function parseMemberConfig(text: string, file = MEMBER_CONFIG_FILE): MemberConfig {
  return parseYaml(text, memberConfigSchema, file);
}
