import { expect, test } from '@jest/globals';
import { parseLoopConfig } from '../../src/loop/config/load.js';
import { readScratchpad } from '../../src/loop/scratchpad.js';
import { Sandbox } from '../helpers/sandbox.js';

test.each([1, 9000])('a scratchpad of %i lines in UTF-16 is read as text', async (lines) => {
  const box = new Sandbox();
  const { config } = await parseLoopConfig(box.context(), '{}', 'ralph.yml');
  const text = `\uFEFF${'- [x] café\r\n'.repeat(lines)}`;
  box.write('.ralph/agent/scratchpad.md', Buffer.from(text, 'utf16le'));
  expect((await readScratchpad(box.dir, config, 'ralph')).text).toMatch(/(^|\n)- \[x\] café$/);
});
