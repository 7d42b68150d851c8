import { describe, expect, test } from '@jest/globals';
import { appendEvent, currentEventsFile } from '../../src/loop/events/file.js';
import { reused } from '../helpers/checkpoint.js';
import { ASSISTANT, quickLoop, RALPH_YML, scanResults, WORKSPACE } from '../helpers/member.js';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

const NO_CLI = { backend: 'custom', command: 'no-such-agent' };
const PRELUDE = `#!/bin/sh
echo "$BOTMINTER_HAT" >>../hats
n=$(($(wc -l <../hats)))
cat >../prompt-$n
say() { printf '{"topic":"%s","payload":"%s"}\\n' "$1" "$2" >>"$RALPH_EVENTS_FILE"; }
cost() { printf '{"type":"result","subtype":"success","result":"","total_cost_usd":%s}\\n' "$1"; }
`;

/** A member without a process, with the hat `worker`, after its first shift. */
const launched = reused(async ({ cli, backend, loop, memberYml = '' }) => {
  const box = new Sandbox();
  const command = box.write('bin/claude', PRELUDE, 0o755);
  box.write('hats', '');
  box.env.PATH = `${box.path('bin')}:${box.env.PATH}`;
  const own = { command, prompt_mode: 'stdin' };
  const hats = { worker: { triggers: ['work.go'], backend: backend ?? own } };
  const config = {
    ...JSON.parse(quickLoop({ hats, loop })),
    cli: cli ?? { backend: 'custom', ...own },
  };
  const files = {
    [RALPH_YML]: JSON.stringify(config),
    [`team/${ASSISTANT}/member.yml`]: `role: ${ASSISTANT}\n${memberYml}`,
  };
  await mintTeam(box, { files, pinned: false });
  const start = (flags, at?) =>
    box.start(['launch', ASSISTANT, ...flags], {
      cwd: 'team',
      ...(at && { fastClock: true, env: { FAST_CLOCK_START: at } }),
    });
  const once = (at?) => start(['--once'], at).done;
  await once();
  return {
    box,
    start,
    once,
    emit: (topic, payload = '', more = {}) =>
      appendEvent(currentEventsFile(box.path(WORKSPACE)), { topic, payload, ...more }),
    hats: () => box.read('hats').split('\n').filter(Boolean),
    prompt: (number) => box.read(`prompt-${number}`),
  };
});

/** The same, with the commands of each hat. Its agent is on PATH as `claude` too. */
async function member({ worker = 'true', ralph = 'true', ...options }) {
  const one = await launched(options);
  const cases = `case $BOTMINTER_HAT in\nworker) ${worker} ;;\nralph) ${ralph} ;;\nesac\n`;
  one.box.write('bin/claude', PRELUDE + cases);
  return one;
}

describe('a hat outside the process', () => {
  test.each([
    ['says nothing', 'true', ['worker']],
    ['fails', 'exit 1', ['worker', 'ralph']],
    ['completes', 'say LOOP_COMPLETE', ['worker', 'ralph']],
    ['calls itself for ever', 'say work.go "$n"', Array(20).fill('worker')],
  ])('that %s leaves the member scanning', async (_, worker, hats) => {
    const one = await member({ worker });
    one.emit('work.go');
    expect(await one.once()).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('nothing left'),
    });
    expect(one.hats()).toEqual(hats);
  });

  test.each([
    ['fails', 'exit 1', 6],
    ['repeats himself', 'say news.old', 6],
    ['only talks', 'say news.more $n', 20],
    ['talks while a scan is logged', 'say news.more $n; [ $n -gt 30 ] || touch poll-log.txt', 20],
  ])('has its events dropped when Ralph %s, and the human is told', async (_, ralph, agents) => {
    const one = await member({ worker: 'say news.old', ralph });
    one.emit('work.go');
    const { stdout } = await one.once();
    expect(one.hats()).toHaveLength(agents);
    expect(stdout.match(/polling goes on/g)).toHaveLength(1);
  });

  test('does not keep the board from being scanned', async () => {
    const one = await member({ worker: 'exec sleep 600' });
    one.emit('work.go');
    const run = one.start([]);
    await waitFor('the agent', () => one.hats().length > 0);
    const { length } = scanResults(one.box);
    await waitFor('two scans', () => scanResults(one.box).length >= length + 2);
    expect(await one.box.ok(['status'], { cwd: 'team' })).toMatch(/working +worker/);
    run.child.kill();
    await run.done;
  });

  test('whose CLI is missing ends the member, and keeps its event', async () => {
    const one = await member({ backend: { command: 'late-agent' } });
    one.emit('work.go');
    expect(await one.once()).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("'late-agent'"),
    });
    one.box.write('bin/late-agent', one.box.read('bin/claude'), 0o755);
    await one.once();
    expect(one.hats()).toEqual(['worker']);
  });
});

describe('agents that are held back', () => {
  test('a spent daily budget holds across restarts until the next UTC day, and scans go on', async () => {
    const worker = '[ $n = 1 ] && say work.go "the rest"; cost 3';
    const one = await member({ worker, backend: 'claude', memberYml: 'daily_budget_usd: 2' });
    one.emit('work.go');
    for (const at of ['2099-03-01T09:00:00Z', '2099-03-01T23:59:00Z']) {
      await one.once(at);
      expect(scanResults(one.box).at(-1)).toBe(
        'no work found (the daily budget of $2.00 is spent)',
      );
    }
    expect(one.hats()).toHaveLength(1);
    await one.once('2099-03-02T00:00:00Z');
    expect(one.prompt(2)).toContain('the rest');
  });

  test('a usage limit keeps the event, and shows in the poll log', async () => {
    const worker = '[ $n = 2 ] || { echo "Rate limit exceeded, try again in 2 minutes"; exit 1; }';
    const one = await member({ worker });
    one.emit('work.go');
    await one.once('2099-03-01T09:00:00Z');
    await one.once('2099-03-01T09:01:30Z');
    expect(scanResults(one.box).at(-1)).toContain(
      `the model of ${one.box.path('bin/claude')} is at a usage limit; paused until 2099-03-01T09:02:00Z`,
    );
    expect(one.hats()).toEqual(['worker']);
    await one.once('2099-03-01T09:02:00Z');
    expect(one.hats()).toEqual(['worker', 'worker']);
  });
});

describe('the human', () => {
  test('wakes Ralph with free text', async () => {
    const one = await member({});
    one.emit('human.response', 'Start with issue 4', { question: 'Confirm?' });
    await one.once();
    expect(one.hats()).toEqual(['ralph']);
    expect(one.prompt(1)).toMatch(/Start with issue 4\n +\(The question was: Confirm\?\)/);
    expect(one.prompt(1)).not.toContain('| board_scanner');
  });

  test.each([
    ['a choice', ['human.response', 'Go ahead', { isChoice: true }], undefined],
    ['a timeout', ['human.timeout', 'No answer within 10m.'], undefined],
    ['free text, while Ralph has no CLI,', ['human.guidance', 'Mind the tests'], NO_CLI],
  ])('%s costs no call, and reaches the next prompt', async (_, message, cli) => {
    const one = await member({ cli, worker: '[ $n = 2 ] || say work.go again' });
    one.emit(...message);
    await one.once();
    one.emit('work.go');
    await one.once();
    expect(one.hats()).toEqual(['worker', 'worker']);
    expect([1, 2].map((number) => one.prompt(number).includes(message[1]))).toEqual([true, false]);
  });
});

test('a member without a scanner hat runs the plain loop to its end', async () => {
  const box = new Sandbox();
  const cli = {
    backend: 'custom',
    command: 'sh',
    args: ['-c', 'cat >../prompt; echo LOOP_COMPLETE'],
  };
  const files = { [RALPH_YML]: JSON.stringify({ cli: { ...cli, prompt_mode: 'stdin' } }) };
  await mintTeam(box, { files, pinned: false });
  expect(await box.ok(['launch', ASSISTANT], { cwd: 'team' })).toContain('has completed its work');
  expect(box.read('prompt')).toContain('Always Confirm');
});
