import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { afterAll, expect, test } from '@jest/globals';
import { Recorder } from '../../src/run/recorder.js';
import { listRunFiles, pruneRuns } from '../../src/run/run-store.js';
import { gitOverHttp } from '../fakes/github/git-http.js';
import { repos } from '../fakes/github/repos.js';
import { FakeGitHub } from '../fakes/github/server.js';
import { LoopBench } from '../helpers/loop.js';
import { Sandbox } from '../helpers/sandbox.js';
import { Rig } from '../job/rig.js';

const KEY = 'sk-dummy-0123456789abcdef';
const message = (model) =>
  JSON.stringify({
    type: 'assistant',
    message: { id: 'm', model, content: [], usage: { input_tokens: 100_000, output_tokens: 1 } },
  });
const RESULT = JSON.stringify({
  type: 'result',
  total_cost_usd: 0.42,
  usage: { input_tokens: 100_000, output_tokens: 900 },
});

let github;
afterAll(() => github?.stop());

async function runsOf(workspace) {
  const files = await listRunFiles(workspace);
  const text = (id, ending) =>
    gunzipSync(readFileSync(files.find(({ name }) => name === id + ending).path)).toString();
  const records = files
    .filter(({ name }) => name.endsWith('.json'))
    .map(({ path }) => JSON.parse(readFileSync(path, 'utf8')))
    .sort((a, b) => a.kind.localeCompare(b.kind));
  return { records, text };
}

test("a job's agent and checks each have a record and a masked log, and its comment their summary", async () => {
  const rig = new Rig({ project: { checks: ['echo checked'] }, env: { ANTHROPIC_API_KEY: KEY } });
  await rig.file('story', 'build', 'A story', `The key is ${KEY}`);
  const member = rig.member();
  await member.begin();
  await member.end('echo "I have $ANTHROPIC_API_KEY"; echo a >code/app/a.txt; emit done');

  const { records, text } = await runsOf(rig.box.path(member.workspace));
  const [before, after] = ['main', 'botminter/issue-1'].map((name) =>
    rig.box.git('app.git', 'rev-parse', name),
  );
  const common = {
    member: 'dev-1',
    issue: 1,
    hat: 'dev_implementer',
    ending: 'succeeded',
    isConfined: false,
  };
  expect(records).toMatchObject([
    { ...common, kind: 'agent', backend: 'custom', commits: { before, after } },
    { ...common, kind: 'check', command: 'echo checked', commits: { before: after } },
  ]);
  const [agent, check] = records;
  expect(agent).not.toHaveProperty('cost');
  expect([text(agent.id, '.log.gz'), text(check.id, '.log.gz')]).toEqual([
    'I have ***\n',
    'checked\n',
  ]);
  expect(text(agent.id, '.prompt.gz')).toContain('The key is ***');
  expect(JSON.stringify(records)).not.toContain(KEY);

  const { body, note } = (await rig.issue(1)).comments.find(({ note }) => note.type === 'outcome');
  expect(body).toMatch(/\n\n<sub>custom · \d+s · cost unknown<\/sub>$/);
  expect(note.runs.map(({ id }) => id)).toEqual([agent.id, check.id]);
  expect(rig.box.git('home.git', 'for-each-ref', 'refs/botminter/runs')).toBe('');
});

test.each([
  ['exact', `echo '${message('claude-x')}'; echo '${RESULT}'`, { usd: 0.42, isExact: true }, 900],
  [
    'estimated',
    `echo '${message('claude-x')}'; kill -9 $$`,
    { usd: expect.closeTo(1), isExact: false },
    1,
  ],
  ['unknown', 'exit 1', undefined, undefined],
])('a plain run records a cost that is %s as such', async (_, ralph, cost, output) => {
  const loop = new LoopBench(
    { cli: { backend: 'claude' }, event_loop: { max_iterations: 1 } },
    { ralph },
  );
  await loop.run();
  const [record] = (await runsOf(loop.workspace)).records;
  expect([record.cost, record.tokens?.output, record.model]).toEqual([
    cost,
    output,
    cost && 'claude-x',
  ]);
});

test("a model's name is text in the comment", async () => {
  const box = new Sandbox();
  const script = `#!/bin/sh\necho '${message('x</sub> @all [a](b)')}'; exit 1`;
  const cli = { backend: 'claude', command: box.write('bin/claude', script, 0o755), args: [] };
  const rig = new Rig({ box, project: null, loop: { cli } });
  await rig.file('story', 'build');
  await rig.member().launch('--once').done;
  expect(await rig.lastComment(1)).toMatch(
    /\n<sub>x-\/sub-all-a-b- · \d+s · about \$1\.00<\/sub>$/,
  );
});

test('runs are kept for 30 days, and beyond the size limit the oldest logs go first', async () => {
  const box = new Sandbox();
  for (const day of ['20260129', '20260130', '20260301']) {
    box.write(`.ralph/runs/${day}/${day}T.json`, '{}');
    box.write(`.ralph/runs/${day}/${day}T.log.gz`, 'x'.repeat(100));
  }
  await pruneRuns(box.dir, Date.parse('2026-03-01T09:00:00Z'), 150);
  expect((await listRunFiles(box.dir)).map(({ name }) => name)).toEqual([
    '20260130T.json',
    '20260301T.json',
    '20260301T.log.gz',
  ]);
});

test('a member that runs for weeks goes on deleting old runs, by its own clock', async () => {
  const box = new Sandbox();
  let now = Date.parse('2026-01-01T09:00:00Z');
  const ctx = box.context({ clock: { now: () => now } });
  const where = { env: {}, cwd: box.dir };
  const run = () =>
    new Recorder(ctx, { workspace: box.dir }, { kind: 'agent' }, where).close({
      ending: 'succeeded',
    });
  await run();
  now = Date.parse('2026-03-01T09:00:00Z');
  await run();
  expect((await listRunFiles(box.dir)).map(({ day }) => day)).toEqual(['20260301']);
});

test('`transcripts: home` publishes them, but not where GitHub says public or does not say', async () => {
  const box = new Sandbox();
  github = await FakeGitHub.start(gitOverHttp(box.path('server')), repos);
  const repo = github.addRepo('acme/team', { isPrivate: true });
  const env = github.env(github.addToken('acme'));
  const rig = new Rig({ box, env, project: null, config: { transcripts: 'home' } });
  await rig.file('story', 'build');
  github.git(
    'acme/team',
    'fetch',
    '-q',
    box.path('home.git'),
    'main:main',
    'main:refs/botminter/runs/dev-1/20010101',
  );
  box.git('team', 'remote', 'set-url', 'origin', github.cloneUrl('acme/team'));
  const refs = () =>
    github.git('acme/team', 'for-each-ref', '--format=%(refname)', 'refs/botminter/runs');
  const member = rig.member();

  const fix = github.fail(({ path }) => path === '/repos/acme/team', { times: Infinity });
  await member.work();
  expect(refs()).toBe('refs/botminter/runs/dev-1/20010101');
  fix();
  await member.scan();
  expect(refs()).toMatch(/^refs\/botminter\/runs\/dev-1\/20[1-9]\d{5}$/);
  expect(github.git('acme/team', 'ls-tree', '--name-only', refs())).toMatch(
    /\.json\n.*\.prompt\.gz$/,
  );

  repo.isPrivate = false;
  expect(await member.scan()).toContain('The team repo is public');
  expect(refs()).toBe('');
});
