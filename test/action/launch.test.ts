import { rmSync, symlinkSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import which from 'which';
import { publishTeam, startGitHub } from '../helpers/hosted.js';
import { Job } from '../helpers/job.js';
import { loopbackServer } from '../helpers/loopback.js';
import { isAlive, Sandbox, waitFor } from '../helpers/sandbox.js';

const box = new Sandbox();
const repository = 'acme/team';
const BOT_TOKEN = `123456:${'t'.repeat(35)}`;
const launch = {
  command: 'launch',
  member: 'generalist',
  successor: 'launch.yml',
  'install-agent': true,
};
let github, token, job, rival;

// Stands in for an agent CLI: it misbehaves, starts a child, and never finishes.
const AGENT = `#!/bin/sh
env > '${box.path('agent.env')}'
printf '::add-mask::main\\nsee ##[error]forged\\n  ::set-output name=path::/\\n'
sleep 600 &
echo "$$ $!" > '${box.path('pids.new')}' && mv '${box.path('pids.new')}' '${box.path('pids')}'
wait
`;

// Stands in for npm: "installs" that agent as claude.
const NPM = `#!/bin/sh
{ echo "$@"; env; } > '${box.path('npm.call')}'
mkdir -p "$6/bin" && cp '${box.path('agent')}' "$6/bin/claude"
`;

const ISSUE = `---
number: 1
title: A story
state: open
labels: [kind/story, status/qe:test-design]
created: 2026-01-01T00:00:00Z
---
`;

const lastShift = () =>
  JSON.parse(
    github.git(repository, 'show', 'refs/botminter/state/generalist:.ralph/shifts.json'),
  ).shifts.at(-1);

/** Starts a shift, and waits until its agent is at work. */
async function startWorking(inputs) {
  rmSync(box.path('pids'), { force: true });
  const step = job.start({ ...launch, ...inputs });
  await waitFor('the agent', () => box.exists('pids') || step.run.child.exitCode !== null);
  if (!box.exists('pids')) throw new Error(step.run.stdout + step.run.stderr);
  return { step, pids: box.read('pids').trim().split(' ') };
}

beforeAll(async () => {
  github = await startGitHub(box);
  box.write('agent', AGENT, 0o755);
  box.write('bin/npm', NPM, 0o755);
  // A machine that runs these tests may well have the real claude.
  for (const tool of ['git', 'env', 'sleep', 'mv', 'mkdir', 'cp', 'sh']) {
    symlinkSync(which.sync(tool), box.path('bin', tool));
  }
  box.env.PATH = box.path('bin');
  box.env.RALPH_TELEGRAM_API_URL = `${github.url}/no-telegram`;
  const files = { '.github-sim/issues/1.md': ISSUE };
  await publishTeam(box, github, repository, {
    profile: 'compact',
    members: ['generalist'],
    files,
  });
  token = github.addWorkflowToken(repository);
  const env = { ANTHROPIC_API_KEY: 'dummy-key', RUNNER_TRACKING_ID: 'this-job' };
  [job, rival] = ['one', 'two'].map(
    (name) => new Job(box, name, { github, repository, token, env }),
  );
});
afterAll(() => github.stop());

test('a missing credential is named at start-up, and no successor is dispatched', async () => {
  const { code, errors } = await job.run(launch, { env: { ANTHROPIC_API_KEY: '' } });
  expect({ code, errors }).toEqual({
    code: 1,
    errors: [expect.stringContaining('ANTHROPIC_API_KEY')],
  });
  expect(github.dispatches).toEqual([]);
  expect(box.exists('npm.call')).toBe(false);
});

test('a token that may only read is told so, and leaves no shift for the post step', async () => {
  const reader = github.addWorkflowToken(repository, { contents: 'read' });
  const inputs = { ...launch, token: reader, 'workflow-token': reader };
  const refused = await job.run(inputs);
  expect(refused.errors).toEqual([expect.stringContaining("'contents: write' under the job's")]);
  expect(box.exists(`${refused.state.workspace}/.ralph/shifts.json`)).toBe(false);
});

test('a shift keeps its secrets, its log and its lease to itself, and a cancel ends it all', async () => {
  const secrets = { 'project-token': 'token-for-the-code', 'telegram-token': BOT_TOKEN };
  const { step, pids } = await startWorking(secrets);

  expect(box.read('npm.call')).toMatch(/^install --global .* @anthropic-ai\/claude-code\n/);
  const inherited = box.read('agent.env');
  expect(inherited).toMatch(/^ANTHROPIC_API_KEY=dummy-key$/m);
  expect(inherited).toMatch(/^RUNNER_TRACKING_ID=this-job$/m);
  expect(inherited).not.toMatch(/^(INPUT_|ACTIONS_|GITHUB_(ENV|OUTPUT|STATE|STEP_SUMMARY))/m);
  for (const secret of [token, 'runtime-token', ...Object.values(secrets)]) {
    expect(inherited + box.read('npm.call')).not.toContain(secret);
  }

  const refused = await rival.ok(launch);
  expect(refused.warnings).toEqual([expect.stringContaining('already running')]);
  const stopped = { command: 'members', 'only-stopped': true };
  expect((await rival.ok(stopped)).outputs.members).toBe('[]');

  step.run.child.kill('SIGINT');
  const { log, commands } = await step.done;
  expect(pids.filter(isAlive)).toEqual([]);
  expect(lastShift().reason).toBe('stopped');
  expect(github.dispatches).toEqual([]);
  expect(log).toContain('see ##[error]forged');
  expect(commands.filter(({ data }) => ['main', 'forged', '/'].includes(data))).toEqual([]);
});

test('after a crash the post step ends the agent and frees the member for the schedule', async () => {
  const { step, pids } = await startWorking({});
  step.run.child.kill('SIGKILL');
  const crashed = await step.done;
  expect(lastShift().ended).toBeUndefined();

  await job.post(launch, crashed);
  expect(pids.filter(isAlive)).toEqual([]);
  expect(lastShift().reason).toBe('crashed');
  const { outputs } = await job.ok({ command: 'members', 'only-stopped': true });
  expect(outputs.members).toBe('["generalist"]');
});

test("an agent that cannot be installed is told to the team's webhook", async () => {
  const texts = [];
  const { url, server } = await loopbackServer(async (request, response) => {
    texts.push((await json(request)).text);
    response.end();
  });
  box.commit('team', { 'botminter.yml': `${box.read('team/botminter.yml')}notify: json\n` });
  github.git(repository, 'fetch', '-q', box.path('team'), '+main:main');
  box.write('bin/npm', '#!/bin/sh\nexit 1\n', 0o755);
  const fresh = new Job(box, 'three', { github, repository, token });
  const codes = [];
  for (const ANTHROPIC_API_KEY of ['', 'dummy-key']) {
    const env = { ANTHROPIC_API_KEY, BOTMINTER_NOTIFY_URL: url };
    codes.push((await fresh.run(launch, { env })).code);
  }
  server.close();
  expect(codes).toEqual([1, 1]);
  expect(texts).toEqual([
    expect.stringMatching(/^generalist cannot work\. .*Add the secret ANTHROPIC_API_KEY/),
    expect.stringMatching(/^generalist cannot work\. .*claude/),
  ]);
});
