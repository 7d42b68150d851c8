import { symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { folderParts } from '../../src/loop/folder-parts.js';
import { resolveBackend } from '../../src/run/backend.js';
import { mcpServers } from '../../src/run/clis/mcp.js';
import { renderPrompt } from '../../src/run/prompt.js';
import { startingIn } from '../../src/run/start-folder.js';
import { Sandbox } from '../helpers/sandbox.js';

function jobFolder(files) {
  const box = new Sandbox();
  box.write('job/code/app/README.md', '');
  for (const [path, text] of Object.entries(files)) box.write(`job/${path}`, text);
  const ctx = box.context();
  const [dir, start] = [box.path('job'), box.path('job/code/app')];
  const promptOf = async (type) =>
    renderPrompt(
      await folderParts(ctx, { backend: await resolveBackend({ type }, {}, dir), dir, start }),
    );
  return { box, ctx, dir, start, promptOf };
}

test.each([
  ['claude', []],
  ['codex', ['Ours', 'Theirs']],
  ['opencode', ['Ours']],
  ['amp', ['Ours', 'Theirs']],
  ['custom', []],
])(
  "%s is told what it would miss of the member's and the project's CLAUDE.md",
  async (type, told) => {
    const { promptOf } = jobFolder({
      'CLAUDE.md': 'Ours',
      'code/app/CLAUDE.md': '\uFEFFTheirs\r\n',
    });
    expect((await promptOf(type)).match(/^(Ours|Theirs)$/gm) ?? []).toEqual(told);
  },
);

test('a link or a large file is pointed at, and not read', async () => {
  const { box, start, promptOf } = jobFolder({ 'CLAUDE.md': 'x'.repeat(40_000) });
  symlinkSync(box.write('secret', 'canary'), `${start}/AGENTS.md`);
  const prompt = await promptOf('gemini');
  expect(prompt).toContain("Read `CLAUDE.md` in your job's folder first");
  expect(prompt).toContain('Read `AGENTS.md` first');
  expect(prompt).not.toMatch(/canary|xxx/);
});

test("the member's paths on a command line keep their meaning in a checkout", () => {
  const { dir, start } = jobFolder({ 'mcp.json': '', 'tools/x': '', opus: '' });
  const args = ['--mcp-config', 'mcp.json', '--file=tools/x', '--model', 'opus', 'a/b'];
  const { backend } = startingIn({
    backend: { command: './wrap.sh', args },
    cwd: dir,
    startIn: start,
  });
  expect([backend.command, ...backend.args].join(' ').replaceAll(dir, 'JOB')).toBe(
    'JOB/wrap.sh --mcp-config JOB/mcp.json --file=JOB/tools/x --model opus a/b',
  );
});

test.each([
  ['{"mcpServers": {"a": {"command": "x"}}', /starts without .*\.mcp\.json, which cannot be read/],
  ['{"mcpServers": {"a": {"cmd": "x"}}}', /'a' in .* is left out\. Give it "command"/],
  ['{"mcpServers": {"a": {"url": "${HOST}/x"}}}', /'a' in .* needs HOST\. Pass it in/],
])('an MCP server that cannot work is named: %s', async (text, warning) => {
  const { ctx, dir, start } = jobFolder({ 'code/app/.mcp.json': text });
  await mcpServers({ report: ctx.report, env: {}, cwd: start, folder: dir, scratch: dir });
  expect(ctx.lines).toEqual([expect.stringMatching(warning)]);
});
