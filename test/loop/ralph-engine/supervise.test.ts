import { expect, test } from '@jest/globals';
import { parseLoopConfig } from '../../../src/loop/config/load.js';
import { humanBehindRalph } from '../../../src/loop/ralph-engine/robot.js';
import { superviseRalph } from '../../../src/loop/ralph-engine/supervise.js';
import { isAlive, Sandbox, waitFor } from '../../helpers/sandbox.js';

// Stands in for ralph as far as a supervisor sees it. engine.ralph.test.ts runs the real one.
const PRELUDE = `#!/bin/sh
echo "$*" >>runs; env >env
start() { printf .ralph/e.jsonl >.ralph/current-events; : >.ralph/e.jsonl; }
finish() { printf '{"topic":"loop.terminate","iteration":%s,"payload":"## Reason\\\\n%s"}\\n' $2 $1 >>.ralph/e.jsonl; }
`;
const ROBOT = 'RObot: { enabled: true, timeout_seconds: 600 }';
const BOT = { RALPH_TELEGRAM_BOT_TOKEN: '123:dummy', RALPH_TELEGRAM_API_URL: 'http://127.0.0.1:9' };

async function member(script, yaml = 'event_loop: { cooldown_delay_seconds: 60 }', env = {}) {
  const box = new Sandbox();
  if (script) box.write('bin/ralph', PRELUDE + script, 0o755);
  let time = 0;
  const clock = { now: () => time, sleep: async (ms) => void (time += ms) };
  const PATH = script ? `${box.path('bin')}:/usr/bin:/bin` : box.path('bin');
  const ctx = box.context({ env: { PATH, ...env }, clock });
  const { config } = await parseLoopConfig(ctx, yaml, 'ralph.yml');
  const stop = new AbortController();
  const supervise = (proceed = async () => true) =>
    superviseRalph(ctx, {
      workspace: { dir: box.dir },
      config,
      scannerHat: 'board_scanner',
      signal: stop.signal,
      proceed,
    });
  return { box, ctx, config, stop, supervise };
}

test('ralph starts again after a limit, and ever later while it fails', async () => {
  const { box, ctx, supervise } = await member(`start
case $(($(wc -l <runs))) in
  1|5) finish max_iterations 100 ;;
  2) finish loop_stale 3 ;;
  3) kill -9 $$ ;;
  4) finish max_runtime 0 ;;
  *) finish max_cost 9 ;;
esac`);
  expect(await supervise()).toBe('max_cost');
  expect(ctx.lines).toEqual([
    'ralph ended (max_iterations). It starts again in 1m.',
    'ralph ended (loop_stale). It starts again in 2m.',
    'ralph ended (crashed). It starts again in 4m.',
    'ralph ended (max_runtime). It starts again in 8m.',
    'ralph ended (max_iterations). It starts again in 1m.',
  ]);
  expect(box.read('runs')).toBe('run -a -c .ralph/derived-ralph.yml -P PROMPT.md\n'.repeat(6));
});

test.each([
  ['Invalid API key', 1, 'Authentication failed'],
  ['Segmentation fault', 8, 'ralph failed 8 times in a row, last with loop_stale'],
  ['Usage limit reached', 10, 'completed'],
])('where its agent keeps saying %j, ralph is started %i times', async (words, starts, end) => {
  const { box, supervise } = await member(`start; echo '${words}'; echo '[iter 3/100 done] dur=0s'
[ $(wc -l <runs) -lt 10 ] && finish loop_stale 3 || finish completed 1`);
  expect(await supervise().catch(({ message }) => message)).toContain(end);
  expect(box.read('runs').trimEnd().split('\n')).toHaveLength(starts);
});

test('a ralph that refuses the config is quoted, and not started again', async () => {
  const { box, supervise } = await member('echo "Error: bad trigger" >&2; exit 1');
  box.write('.ralph/current-events', 'from an earlier run');
  await expect(supervise()).rejects.toThrow(/^ralph did not start\..*Error: bad trigger$/);
});

test('a missing ralph gets install instructions', async () => {
  await expect((await member()).supervise()).rejects.toThrow('cargo install ralph-cli --locked');
});

test('a stop ends ralph and an agent that has left its process group', async () => {
  const { box, stop, supervise } = await member(
    `start; "${process.execPath}" -e "
      const agent = require('child_process').spawn('sleep', ['100'], { detached: true });
      require('fs').writeFileSync('pids', [$$, agent.pid].join(' '))"`,
  );
  const done = supervise();
  const pids = await waitFor('the agent', () => box.exists('pids') && box.read('pids'));
  stop.abort();
  expect(await done).toBeUndefined();
  expect(pids.split(' ').map(isAlive)).toEqual([false, false]);
});

test('when the shift is over, ralph finishes its iteration', async () => {
  const { box, supervise } = await member(
    'start; until [ -e .ralph/stop-requested ]; do sleep 0.1; done; : >finished; finish stopped 1',
  );
  box.write('.ralph/stop-requested', 'from an earlier run');
  expect(await supervise(async () => !box.exists('runs'))).toBeUndefined();
  expect([box.exists('finished'), box.exists('.ralph/stop-requested')]).toEqual([true, false]);
});

test("ralph gets the scanner's token and our botminter, but nothing of the runner's", async () => {
  const env = {
    GH_TOKEN: 'gh',
    INPUT_TOKEN: 'x',
    ACTIONS_RUNTIME_TOKEN: 'x',
    CLAUDECODE: '1',
    ...BOT,
  };
  const { box, supervise } = await member(
    'start; botminter board approve 1 2>refusal; finish completed 1',
    'cli: { env: { MODE: fast } }',
    env,
  );
  await supervise();
  expect(
    box
      .read('env')
      .match(/^(GH_|INPUT_|ACTIONS_|CLAUDE|RALPH_TEL|MODE).*/gm)
      .sort(),
  ).toEqual(['GH_TOKEN=gh', 'MODE=fast']);
  expect(box.read('refusal')).toContain('On offer: board scan');
});

test.each([
  [{}, 'RALPH_TELEGRAM_BOT_TOKEN is not set'],
  [BOT, 'No Telegram chat is bound'],
  [{ ...BOT, RALPH_TELEGRAM_CHAT_ID: '-42' }, 'is a group'],
])('with %j ralph runs without Telegram, and the log says why', async (env, why) => {
  const { box, ctx, supervise } = await member('start; finish completed 1', ROBOT, env);
  await supervise();
  expect(ctx.lines).toEqual([expect.stringContaining(why)]);
  expect(box.read('env')).not.toContain('dummy');
  expect(box.read('.ralph/derived-ralph.yml')).toContain('RObot:\n  enabled: false');
});

test("with a private chat, ralph holds the bot and carries the scanner's questions", async () => {
  const env = { ...BOT, RALPH_TELEGRAM_CHAT_ID: '42' };
  const { box, ctx, config, supervise } = await member('start; finish completed 1', ROBOT, env);
  await supervise();
  expect(box.read('env')).toContain('RALPH_TELEGRAM_BOT_TOKEN=123:dummy');
  expect(box.read('.ralph/derived-ralph.yml')).not.toContain('dummy');
  expect(JSON.parse(box.read('.ralph/telegram-state.json')).chat_id).toBe(42);
  await (await humanBehindRalph(ctx, box.dir, config)).ask({ text: 'Confirm?' });
  expect(box.read('.ralph/e.jsonl')).toContain('"topic":"human.interact","payload":"Confirm?"');
});
