// Rewrites the JSON Schemas. Run it after changing a zod schema; a test fails until you do.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { jsonSchemas, SCHEMA_FOLDER } from './json-schemas.js';

const folder = join(import.meta.dirname, '..', SCHEMA_FOLDER);
mkdirSync(folder, { recursive: true });
for (const [name, text] of jsonSchemas()) writeFileSync(join(folder, name), text);
