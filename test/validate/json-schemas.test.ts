import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import * as z from 'zod';
import { jsonSchemas, SCHEMA_FOLDER } from '../../scripts/json-schemas.js';
import { ROOT, Sandbox } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

test('the JSON Schemas are current (if not, run `npm run schemas`)', () => {
  const folder = join(ROOT, SCHEMA_FOLDER);
  const committed = readdirSync(folder).map((name) => [
    name,
    readFileSync(join(folder, name), 'utf8'),
  ]);
  expect(Object.fromEntries(committed)).toEqual(Object.fromEntries(jsonSchemas()));
});

test('each YAML file of a team points at a schema that takes it, and refuses a misspelt key', async () => {
  const box = new Sandbox();
  await mintTeam(box, { profile: 'compact', project: 'app', members: ['generalist'] });
  for (const file of ['botminter', 'process', 'team/generalist/member', 'team/generalist/ralph']) {
    const text = box.read(`team/${file}.yml`);
    const [, reference] = /^# yaml-language-server: \$schema=(.+)/.exec(text);
    const published = JSON.parse(box.read(join('team', file, '..', reference)));
    const schema = z.fromJSONSchema(published);
    expect(file).toContain(published.title.replace('.yml', ''));
    expect(schema.safeParse(parse(text)).error).toBeUndefined();
    expect(schema.safeParse({ ...parse(text), misspelt: 1 }).success).toBe(false);
  }
});
