// The JSON Schemas that editors use, derived from the zod schemas that botminter itself reads with.
import * as z from 'zod';
import { loopConfigSchema } from '../src/loop/config/schema.js';
import { processSchema } from '../src/process/process.js';
import { memberConfigSchema } from '../src/team/member-config.js';
import { teamConfigSchema } from '../src/team/team-config.js';

export const SCHEMA_FOLDER = 'skeletons/team-repo/.schemas';

const SOURCES = {
  botminter: teamConfigSchema,
  member: memberConfigSchema,
  process: processSchema,
  ralph: loopConfigSchema,
};

/** The content of each schema file, by its name. */
export function jsonSchemas() {
  return Object.entries(SOURCES).map(([name, source]) => {
    const schema = z.toJSONSchema(source, { io: 'input', target: 'draft-7', override: forEditors });
    const text = JSON.stringify({ title: `${name}.yml`, ...schema }, null, 2);
    return [`${name}.schema.json`, `${text}\n`];
  });
}

function forEditors({ jsonSchema }) {
  // botminter only warns of an unknown key, and an editor has no milder way to show one.
  if (jsonSchema.properties) jsonSchema.additionalProperties ??= false;
  // Some editors compile patterns without the Unicode flag, and would then refuse every name.
  if (jsonSchema.pattern?.includes('\\p{')) delete jsonSchema.pattern;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
}
