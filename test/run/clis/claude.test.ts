import { expect, test } from '@jest/globals';
import { launch } from '../../../src/run/clis/claude.js';

test.each([
  ['@@ -1 +1 @@ main()\n-a\n+b', false],
  ['See @.env', true],
  ['@@ -1 +1 @@\n+@"a b"', true],
])('the prompt %j goes in as JSON, which costs the cache: %s', async (prompt, isJson) => {
  const start = { prompt, args: [], cwd: '.', folder: '.', servers: [], disallowedTools: [] };
  const { args, input } = await launch(start);
  expect([args.includes('--input-format=stream-json'), input !== prompt]).toEqual([isJson, isJson]);
});
