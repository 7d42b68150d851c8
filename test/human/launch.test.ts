import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { parseDocument } from 'yaml';
import { checkPollLog } from '../../src/validate/poll-log/check.js';
import { FakeTelegram, OPERATOR, STRANGER, TOKEN } from '../fakes/telegram.js';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

const WORKSPACE = 'workspace-human-assistant';
const REPORT = [
  'Board scan complete. No open issues found in .github-sim/issues/.',
  'Next: Continue monitoring. Board is empty — no action needed.',
  'Confirm, or provide guidance?',
].join('\n');
// It keeps its prompt and its environment in the workspace, where the search for the token looks.
const AGENT = 'cat > prompt.seen; env > env.seen; ralph tools interact progress "Noted_<it>"';

let box;
let fake;

beforeEach(async () => {
  box = new Sandbox();
  fake = await FakeTelegram.start();
});

afterEach(async () => {
  await box.dispose();
  await fake.stop();
});

async function mint(settings, options = {}) {
  await mintTeam(box, { ...options, pinned: false });
  const file = 'team/human-assistant/ralph.yml';
  const config = parseDocument(box.read(`team/${file}`));
  const cli = { backend: 'custom', command: 'sh', args: ['-c', AGENT], prompt_mode: 'stdin' };
  for (const [key, value] of Object.entries({ cli, ...settings }))
    config.setIn(key.split('.'), value);
  box.commit('team', { [file]: String(config) });
  if (options.remote) box.git('team', 'push', '--quiet');
}

function launch({ env = { ...fake.env, RALPH_TELEGRAM_CHAT_ID: '1001' }, ...options } = {}) {
  return box.start(['launch', 'human-assistant'], { cwd: 'team', env, ...options });
}

async function stop(run) {
  fake.say('/stop');
  const ended = await run.done;
  expect(ended.code).toBe(0);
  return ended;
}

/** The rows with this topic, from all of the workspace's events files. */
function events(topic) {
  const dir = join(WORKSPACE, '.ralph');
  return (box.exists(dir) ? readdirSync(box.path(dir)) : [])
    .filter((name) => /^events.*\.jsonl$/.test(name))
    .flatMap((name) => box.read(join(dir, name)).split('\n').slice(0, -1))
    .map((line) => JSON.parse(line))
    .filter((event) => event.topic === topic);
}

const log = () =>
  box.exists(`${WORKSPACE}/poll-log.txt`) ? box.read(`${WORKSPACE}/poll-log.txt`) : '';
const cycles = () => log().split('END (going idle)').length - 1;

async function moreCycles(count) {
  const goal = cycles() + count;
  await waitFor(`${count} more cycles`, () => cycles() >= goal);
}

/** Every file in the sandbox, and every object of every repo there, unpacked. */
function everythingWritten() {
  const entries = readdirSync(box.dir, { recursive: true, withFileTypes: true });
  const pathOf = ({ parentPath, name }) => join(parentPath, name);
  const repos = entries.filter((entry) => entry.isDirectory() && entry.name === 'objects');
  const dump = ({ parentPath }) =>
    execFileSync('git', ['--git-dir', parentPath, 'cat-file', '--batch-all-objects', '--batch'], {
      env: box.env,
      maxBuffer: 2 ** 28,
    });
  return new Map([
    ...entries
      .filter((e) => e.isFile())
      .map((entry) => [pathOf(entry), readFileSync(pathOf(entry))]),
    ...repos.map((repo) => [pathOf(repo), dump(repo)]),
  ]);
}

test('AC-9.3 AC-9.4 AC-9.5 AC-9.6 a reply wakes the member and reaches the next prompt, and the token is nowhere', async () => {
  await mint({ 'event_loop.cooldown_delay_seconds': 3600 }, { remote: 'home.git' });
  await box.ok(['create-workspace', 'human-assistant'], { cwd: 'team' });
  const onboarded = await box.ok(['bot', 'onboard', '--chat-id', '1001'], {
    cwd: WORKSPACE,
    env: fake.env,
  });
  const run = launch({ env: fake.env });
  const report = await fake.message(/^Board scan complete/);
  expect(report).toMatchObject({ text: REPORT, chat: { id: OPERATOR.id } });
  expect(events('human.interact')).toMatchObject([{ payload: REPORT }]);

  fake.say('/stop', { from: STRANGER });
  fake.say(`Acknowledged, no work yet. Was it ${TOKEN}?`);
  await fake.message(/^Noted_<it>$/);
  expect(events('human.response')).toMatchObject([
    { payload: 'Acknowledged, no work yet. Was it ***?' },
  ]);
  expect(box.read(`${WORKSPACE}/prompt.seen`)).toContain('Acknowledged, no work yet.');
  await waitFor('a scan that does not wait out the hour', () => cycles() >= 2);

  fake.say('/status');
  await fake.message(/^human-assistant is watching the board/);
  const mend = fake.fail('getUpdates', 'html');
  await waitFor('the warning', () => run.stderr.includes('cannot be reached'));
  mend();
  const { stdout, stderr } = await stop(run);
  expect(stdout).toContain('Connected to Telegram as @team_bot');

  const written = everythingWritten().set('output', onboarded + stdout + stderr);
  const holding = (text) =>
    [...written].flatMap(([path, content]) => (content.includes(text) ? [path] : []));
  expect(holding('"chat_id": 1001')).toContain(box.path('home.git/objects'));
  expect(holding(TOKEN.split(':')[1])).toEqual([]);
});

test('AC-9.7 cycles go on through an outage and an open question, which is asked once', async () => {
  await mint({ 'event_loop.cooldown_delay_seconds': 1 });
  const mend = fake.fail('*', 'drop');
  const run = launch();
  await moreCycles(2);
  expect(run.stderr).toMatch(/Telegram cannot be reached/);
  mend();
  const report = await fake.message(/^Board scan complete/);
  await moreCycles(2);
  fake.press(report, 'Confirm');
  await waitFor('the answer', () => events('human.response').length > 0);
  await moreCycles(1);
  await stop(run);
  expect(fake.sent.filter(({ text }) => text === REPORT)).toHaveLength(1);
  expect(box.exists(`${WORKSPACE}/prompt.seen`)).toBe(false);
  expect((await checkPollLog(log(), { file: 'log', now: Date.now() })).findings).toEqual([]);
});

test('AC-9.8 a report that nobody sees times out, scans go on, and a late reply answers nothing', async () => {
  await mint({
    'event_loop.cooldown_delay_seconds': 1,
    'RObot.timeout_seconds': 2,
    'RObot.checkin_interval_seconds': 1,
  });
  const run = launch();
  const report = await fake.message(/^Board scan complete/);
  await waitFor('the timeout', () => events('human.timeout').length > 0);
  await moreCycles(1);
  await fake.message(/^Check-in: human-assistant/);
  fake.say('Confirm', { replyTo: report });
  await waitFor('the guidance', () => events('human.guidance').length > 0);
  await stop(run);
  expect([events('human.timeout').length, events('human.response').length]).toEqual([1, 0]);
  expect(events('human.interact')).toHaveLength(1);
});

test('a reply between two shifts reaches a successor on an empty machine, once', async () => {
  await mint({ 'event_loop.cooldown_delay_seconds': 3600 }, { remote: 'home.git' });
  const first = launch();
  const report = await fake.message(/^Board scan complete/);
  await stop(first);
  rmSync(box.path(WORKSPACE), { recursive: true });
  fake.press(report, 'Confirm');

  const second = launch({ env: fake.env });
  await waitFor('the answer', () => events('human.response').length > 0);
  await stop(second);
  const { code } = await box.run(['launch', 'human-assistant', '--once'], {
    cwd: 'team',
    env: fake.env,
  });
  expect(code).toBe(0);
  expect(events('human.response')).toMatchObject([{ payload: 'Confirm', question: REPORT }]);
});
