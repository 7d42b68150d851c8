import { beforeAll, describe, expect, test } from '@jest/globals';
import { checkPollLog } from '../../src/validate/poll-log/check.js';
import { LoopBench } from '../helpers/loop.js';
import { CLI, isAlive, Sandbox, waitFor } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

const POLLER = {
  event_loop: {
    prompt_file: 'PROMPT.md',
    completion_promise: 'LOOP_COMPLETE',
    max_iterations: 200,
    max_runtime_seconds: 600,
    cooldown_delay_seconds: 30,
    starting_event: 'board.scan',
    persistent: true,
  },
  cli: { backend: 'claude' },
  hats: {
    board_scanner: {
      name: 'Board Scanner',
      description: 'Looks for work and logs each look.',
      triggers: ['board.scan', 'board.rescan'],
      publishes: ['board.idle', 'board.rescan'],
      default_publishes: 'board.rescan',
      instructions: 'Log a triplet to poll-log.txt, then publish board.rescan.',
    },
  },
  tasks: { enabled: false },
  memories: { enabled: false },
};

// The agent takes its time from the loop's clock, in which the events file is written. It ends its
// cycles in each of the ways that a model does, and waits in the thirteenth to be stopped.
const SCANNER = `
[ $BOTMINTER_ITERATION -lt 14 ] || { echo $$ >../p; mv ../p ../pid; exec sleep 600; }
now=$(grep '"routed"' "$RALPH_EVENTS_FILE" | tail -n 1 | sed 's/.*"ts":"\\([^"]*\\)".*/\\1/')
for text in START 'no work found' 'END (going idle)'; do echo "$now — board.scan — $text"; done >>poll-log.txt
case $n in 3) ralph emit board.rescan ;; 5) say board.idle ;; esac`;

describe('a persistent poller under `run`', () => {
  const loop = new LoopBench(POLLER, { board_scanner: SCANNER }, {});
  const seen = {};

  beforeAll(async () => {
    const bystander = loop.box.spawn('sleep', ['600']);
    const run = loop.start(['-p', 'PROMPT.md'], {
      fastClock: true,
      env: { CLAUDECODE: '1', ANTHROPIC_API_KEY: 'dummy' },
    });
    await waitFor('the last agent', () => loop.box.exists('pid'));
    seen.wasAlive = isAlive(run.child.pid);
    run.child.kill('SIGTERM');
    seen.end = await run.done;
    seen.alive = [loop.box.read('pid').trim(), bystander.child.pid].map(isAlive);
    seen.lines = loop.box.read('app/poll-log.txt').trimEnd().split('\n');
    seen.check = await checkPollLog(seen.lines.join('\n'), {
      file: 'poll-log.txt',
      now: Date.now() + 3_600_000,
    });
  });

  test('AC-1.1 it starts in the board_scanner hat, with the text of PROMPT.md', () => {
    expect(loop.hats[0]).toBe('board_scanner');
    expect(loop.prompts[0]).toContain('Ship the feature.');
    expect(seen.end.stdout).toContain('the objective is read from PROMPT.md');
  });

  test('AC-1.2 the first minute has a whole triplet', () => {
    const began = Date.parse(loop.rows[0].ts);
    expect(seen.lines[2]).toContain('END');
    expect(Date.parse(seen.lines[2].split(' ')[0]) - began).toBeLessThan(60_000);
  });

  test('AC-1.3 the log spans five minutes', () => {
    expect(seen.check.spanMs).toBeGreaterThanOrEqual(300_000);
  });

  test('AC-1.4 every cycle is three lines', () => {
    expect(seen.check).toMatchObject({ findings: [], cycles: 12 });
    expect(seen.lines).toHaveLength(36);
  });

  test('AC-1.5 it stays alive, even when Ralph declares the work done', () => {
    expect(loop.hats).toContain('ralph');
    expect(seen.wasAlive).toBe(true);
  });

  test('AC-1.6 a signal stops it cleanly, with its agent and no other process', () => {
    expect(seen.end).toMatchObject({ code: 130, stderr: '' });
    expect(seen.alive).toEqual([false, true]);
    expect(loop.box.exists('app/.ralph/holder.json')).toBe(false);
  });
});

describe('flags', () => {
  test('--dry-run shows the plan, and starts and writes nothing', async () => {
    const loop = new LoopBench({
      hats: { builder: '@base/builder' },
      tui: {},
      event_loop: { max_cost_usd: 5 },
    });
    const { code, stdout, stderr } = await loop.start(['--dry-run', '--max-iterations', '7']).done;
    expect([code, ...stderr.trimEnd().split('\n')]).toEqual([
      0,
      'Warning: ralph.yml: The built-in loop does not act on tui.',
      expect.stringContaining('max_cost_usd does not hold on custom'),
    ]);
    expect(stdout).toMatch(
      /Limits: +7 iterations, 4h, \$5.00 \(not on custom: .*\n[^]*builder on build.task/,
    );
    expect([loop.hats, loop.box.exists('app/.ralph')]).toEqual([[], false]);
  });

  test('a run stops at $50 unless max_cost_usd says otherwise', async () => {
    const result = '{"type":"result","subtype":"success","result":"More.","total_cost_usd":30}';
    const run = async (event_loop) => {
      const box = new Sandbox();
      const command = box.write(
        'claude',
        `#!/bin/sh\ncat >/dev/null; echo $$ >>work; echo '${result}'`,
        0o755,
      );
      box.write(
        'app/ralph.yml',
        JSON.stringify({ cli: { backend: 'claude', command }, event_loop }),
      );
      return (await box.run(['run', '-p', 'Work', '--max-iterations', '3'], { cwd: 'app' })).stderr;
    };
    expect(await run({})).toContain('max_cost_usd of $50.00 is spent');
    expect(await run({ max_cost_usd: 'unlimited' })).toContain('(max_iterations)');
  });

  test('ralph’s flags work: -a, -c, -P, -b, --completion-promise and arguments after --', async () => {
    const loop = new LoopBench({}, { ralph: 'echo "$@" >../args; cost 0.5 FIN' });
    loop.box.write('app/other.yml', 'cli: {backend: codex, args: [--for-codex]}');
    loop.box.write('app/goal.md', 'Another goal.');
    const args = '-a -c other.yml -P goal.md -b claude --completion-promise FIN -- --model opus';
    const { code, stdout } = await loop.start(args.split(' ')).done;
    expect([code, stdout]).toEqual([0, expect.stringContaining('after 1 iteration and $0.50.')]);
    expect(loop.prompts[0]).toContain('Another goal.');
    expect(loop.box.read('args')).toMatch(/^(?!.*--for-codex).* --model opus /);
  });

  test('--continue keeps the config and the objective, and -q hides the agent', async () => {
    const loop = new LoopBench({}, { ralph: 'echo chatter' });
    loop.box.write('app/other.yml', loop.box.read('app/ralph.yml'));
    loop.box.write('app/ralph.yml', 'not: [this one');
    await loop.start(['-c', 'other.yml', '-p', 'Another goal.', '--max-iterations', '1']).done;
    const args = ['--continue', '-q', '--skip-preflight', '--max-iterations', '1'];
    const { code, stdout } = await loop.start(args).done;
    expect([code, stdout]).toEqual([2, expect.not.stringContaining('chatter')]);
    expect(loop.prompts[1]).toContain('Another goal.');
  });

  test('a log of the run in the workspace is no progress', async () => {
    const loop = new LoopBench({ event_loop: { max_iterations: 7 } }, { ralph: 'echo thinking' });
    const script = 'cd app && exec "$@" run >run.log 2>&1';
    await loop.box.spawn('sh', ['-c', script, 'sh', process.execPath, CLI]).done;
    expect(loop.box.read('app/run.log')).toContain(
      'Error: The loop ended (loop_stale) after 5 iterations',
    );
  });

  test.each([
    [['-c', 'gone.yml'], 1, 'There is no gone.yml'],
    [['-P', 'gone.md'], 1, 'There is no gone.md'],
    [['-p', ' '], 1, 'The prompt is empty'],
    [['-b', 'nonsense', '--dry-run'], 2, "There is no backend 'nonsense'"],
    [['--continue'], 1, 'There is no run to continue'],
    [['--max-iterations', 'ten'], 2, 'Write a whole number'],
    [['-p', 'a', '-P', 'b'], 2, 'cannot be used with'],
    [['build it'], 2, 'Pass the objective with -p'],
  ])('%j is refused in one line', async (args, code, message) => {
    const loop = new LoopBench();
    const end = await loop.start(args).done;
    expect([end.code, end.stderr.split('\n')]).toEqual([
      code,
      [expect.stringContaining(message), ''],
    ]);
    expect(loop.box.exists('app/.ralph')).toBe(false);
  });
});

test("`run` in a member's workspace warns of its cost", async () => {
  const box = new Sandbox();
  await mintTeam(box, { pinned: false });
  await box.ok(['create-workspace', 'human-assistant'], { cwd: 'team' });
  const { stderr } = await box.run(['run', '--dry-run'], { cwd: 'workspace-human-assistant' });
  expect(stderr).toContain("'botminter launch human-assistant' scans for free");
});
