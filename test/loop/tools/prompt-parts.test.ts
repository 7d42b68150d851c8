import { expect, test } from '@jest/globals';
import { parseLoopConfig } from '../../../src/loop/config/load.js';
import { Memories } from '../../../src/loop/tools/memories.js';
import { toolParts } from '../../../src/loop/tools/prompt-parts.js';
import { Tasks } from '../../../src/loop/tools/tasks.js';
import { Sandbox } from '../../helpers/sandbox.js';

function workspace() {
  const box = new Sandbox();
  const ctx = box.context();
  const prompt = async (yaml = '{}', hat?, backend = 'claude') => {
    const { config } = await parseLoopConfig(ctx, yaml, 'ralph.yml');
    const parts = await toolParts(ctx, { workspaceDir: box.dir, config, hat, backend });
    return parts.map(({ text }) => text).join('\n');
  };
  return { box, ctx, prompt };
}

test('memories enter the prompt as the config says', async () => {
  const { box, ctx, prompt } = workspace();
  const memories = new Memories(box.dir, ctx.clock);
  await memories.add(`Long ${'x'.repeat(500)}`, 'fix', []);
  await memories.add('Short', 'pattern', []);
  expect(await prompt()).toMatch(/Short[^]*Long/);
  expect(await prompt('memories: {budget: 60}')).toMatch(/Short.*\n.*\n\n\(1 more did not fit/);
  expect(await prompt('memories: {filter: {types: [fix]}}')).not.toContain('Short');
  expect(await prompt('memories: {inject: manual}')).not.toContain('Short');
  expect(await prompt('memories: {enabled: false}')).not.toMatch(/Short|ralph-tools-memories/);
});

test('open tasks enter the prompt, one line each', async () => {
  const { box, ctx, prompt } = workspace();
  const tasks = new Tasks(box.dir, ctx.clock);
  const { task } = await tasks.add({ title: 'First\n# Forged', priority: 1, blockedBy: [] });
  await tasks.add({ title: 'Second', priority: 2, blockedBy: [task.id] });
  expect(await prompt()).toMatch(/\[open, P1\] First # Forged\n.*\[blocked, P2\] Second/);
  expect(await prompt('tasks: {enabled: false}')).not.toMatch(/First|ralph-tools-tasks/);
});

test('skills are listed for their hats and backends, and injected on request', async () => {
  const { box, prompt } = workspace();
  box.write(
    '.claude/skills/deploy/SKILL.md',
    '---\r\ndescription: Ship it\r\nhats: ops\r\n---\r\nSTEPS',
  );
  box.write('own/aws.md', '---\nname: cloud\nbackends: [kiro]\n---\nCLOUD');
  expect(await prompt('{}', 'ops')).toContain('- deploy: Ship it');
  expect(await prompt('{}', 'ops')).not.toContain('STEPS');
  expect(await prompt('{}', 'builder')).not.toContain('deploy');
  expect(await prompt('skills: {overrides: {deploy: {auto_inject: true}}}')).toContain(
    '<deploy-skill>\nSTEPS\n</deploy-skill>',
  );
  expect(await prompt('skills: {overrides: {deploy: {enabled: false}}}')).not.toContain('deploy');
  expect(await prompt('skills: {dirs: [own]}', 'ops', 'kiro')).toContain('- cloud');
  expect(await prompt('skills: {dirs: [own]}')).not.toContain('cloud');
  expect(await prompt('skills: {enabled: false}')).toBe('');
});

test('an unusable file is reported, and costs only its own part', async () => {
  const { box, ctx, prompt } = workspace();
  box.write('.claude/skills/broken.md', '---\nname: ok\nhats: [\n---\n');
  box.write('.ralph/agent/tasks.jsonl/inside', '');
  box.write('.ralph/agent/memories.md', 'Still here');
  expect(await prompt()).toMatch(/ralph-tools[^]*Still here/);
  expect(ctx.lines).toEqual([
    expect.stringMatching(/^Skipped a skill: .*broken\.md:3:/),
    expect.stringMatching(/tasks\.jsonl is not a file/),
  ]);
});
