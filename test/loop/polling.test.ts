import { describe, expect, test } from '@jest/globals';
import { getEventListeners } from 'node:events';
import * as fs from 'node:fs';
import { appendEvent, currentEventsFile } from '../../src/loop/events/file.js';
import { CARRIED_FILES } from '../../src/run/state-files.js';
import { LoopBench, START } from '../helpers/loop.js';
import { waitFor } from '../helpers/sandbox.js';

const MINUTE = 60_000;
const RESCAN = { topic: 'board.rescan', payload: '' };
const IDLE = { events: [RESCAN], idle: true };
const DISPATCH = { events: [{ topic: 'work.go', payload: 'issue 1' }], idle: false };
const NO_CLI = { cli: { backend: 'custom', command: 'no-such-agent' } };

/** A member's loop, whose scanner is `scan(number, heldBack)`, and which stops after `scans`. */
function member({ scan = () => IDLE, scripts, loop = {}, more, supervisor } = {}) {
  const event_loop = {
    starting_event: 'board.scan',
    cooldown_delay_seconds: 60,
    max_runtime_seconds: 1e9,
    ...loop,
  };
  const hats = {
    scanner: { triggers: ['board.scan', 'board.rescan'] },
    worker: { triggers: ['work.go'] },
  };
  const bench = new LoopBench({ event_loop, hats, ...more }, scripts);
  fs.rmSync(bench.box.path('app/PROMPT.md'));
  const scans = [];
  const scanner = async (_, { heldBack }) => {
    scans.push({ minute: (bench.clock.ms - START) / MINUTE, heldBack });
    return scan(scans.length, heldBack);
  };
  const poll = (count, options = {}) => {
    const proceed = async (hat) => hat !== 'scanner' || scans.length < count;
    return bench.run({
      resume: true,
      supervisor: { codeHats: { scanner }, proceed, ...supervisor },
      ...options,
    });
  };
  return Object.assign(bench, { scans, poll, minutes: () => scans.map(({ minute }) => minute) });
}

const dispatchOnce = (number) => (number === 1 ? DISPATCH : IDLE);
const rescanAfter = (results = []) => ({
  conclude: async (_, result) => (results.push(result), [RESCAN]),
});

describe('a code hat', () => {
  test('polls with no agent CLI or prompt, past every limit on paid work, and leaves nothing behind', async () => {
    const loop = member({ loop: { max_iterations: 1 }, more: NO_CLI });
    const { signal } = new AbortController();
    expect(await loop.poll(2000, { signal })).toMatchObject({ reason: 'stopped', iterations: 0 });
    expect(loop.scans.at(-1).minute).toBe(1999);
    expect(loop.topics).toEqual(['board.scan']);
    expect(loop.ctx.lines).toEqual([]);
    expect([loop.human.listeners.size, getEventListeners(signal, 'abort').length]).toEqual([0, 0]);
  });

  test('cools down only when idle, for longer when it asks, and survives its own errors', async () => {
    const steps = [DISPATCH, { events: [], idle: false }, { ...IDLE, waitMs: 5 * MINUTE }];
    const loop = member({
      scan: (n) => steps[n - 1] ?? Promise.reject(new Error('no board')),
      supervisor: rescanAfter(),
    });
    await loop.poll(5);
    expect(loop.minutes()).toEqual([0, 0, 0, 5, 6]);
    expect(loop.log).toContain('no board');
  });

  test.each([
    ['says nothing', 'true'],
    ['fails', 'exit 1'],
    ['completes', 'say LOOP_COMPLETE'],
    ['calls itself for ever', 'say work.go "$n"'],
  ])('comes round again when an agent %s', async (_, worker) => {
    const loop = member({ scan: dispatchOnce, scripts: { worker } });
    expect((await loop.poll(3)).reason).toBe('stopped');
    expect(loop.scans).toHaveLength(3);
  });

  test.each([
    ['fails', 'exit 1', 6],
    ['repeats himself', 'say news.old', 6],
    ['only talks', 'say news.more $n', 20],
  ])('drops the events of a Ralph who %s, and tells the human', async (_, ralph, agents) => {
    const scan = (number) => (
      fs.appendFileSync(loop.box.path('app/poll-log.txt'), '.'),
      dispatchOnce(number)
    );
    const loop = member({ scan, scripts: { worker: 'say news.old', ralph } });
    await loop.poll(30);
    expect(loop.hats).toHaveLength(agents);
    expect(loop.human.told).toEqual([expect.stringContaining('polling goes on')]);
  });

  test('a dispatch that is always skipped does not spin', async () => {
    const loop = member({ scan: () => DISPATCH, supervisor: { prepare: async () => 'skip' } });
    await loop.poll(5);
    expect(loop.minutes()).toEqual([0, 0, 0, 1, 2]);
    expect(loop.hats).toEqual([]);
  });

  test('the events files stay few and small', async () => {
    const loop = member({
      scan: () => ({ events: [{ ...RESCAN, payload: 'x'.repeat(120_000) }], idle: false }),
    });
    await loop.poll(120);
    const files = fs
      .readdirSync(loop.box.path('app/.ralph'))
      .filter((name) => name.startsWith('events-'));
    expect(files).toHaveLength(10);
    expect(fs.statSync(currentEventsFile(loop.workspace)).size).toBeLessThan(1_300_000);
  });
});

describe('a supervisor', () => {
  test('adds parts and checks, hears the result, and has the last word', async () => {
    const results = [];
    const prepare = async () => ({
      parts: [{ title: 'How to finish', scope: 'board', text: 'Add a form' }],
      checks: [{ command: 'echo red; false', cwd: '/' }],
    });
    const scripts = { worker: 'say outcome.done; say human.interact Why' };
    const loop = member({
      scan: dispatchOnce,
      scripts,
      supervisor: { prepare, ...rescanAfter(results) },
    });
    await loop.poll(3);
    expect(loop.prompts).toEqual([expect.stringContaining('# How to finish\n\nAdd a form')]);
    expect(loop.prompts[0]).not.toContain('Only Ralph ends the loop');
    expect(results).toMatchObject([{ kind: 'check-failed', output: 'red' }]);
    expect(loop.human.asked).toEqual([]);
  });

  test.each([
    ['signal', 'interrupted'],
    ['its own signal for the hat', 'stopped'],
  ])('is told when %s ends an agent', async (which, reason) => {
    const results = [];
    const stop = new AbortController();
    const [options, setting] =
      which === 'signal' ? [{ signal: stop.signal }, {}] : [{}, { signal: stop.signal }];
    const scripts = { worker: 'trap "exit 0" TERM; touch ../ready; sleep 600 & wait' };
    const loop = member({
      scan: dispatchOnce,
      scripts,
      supervisor: { prepare: async () => setting, ...rescanAfter(results) },
    });
    const running = loop.poll(2, options);
    await waitFor('the agent', () => loop.box.exists('ready'));
    stop.abort();
    expect((await running).reason).toBe(reason);
    expect(results).toMatchObject([{ kind: 'interrupted' }]);
  });

  test('finish lets the hat end, and its events reach a successor on another machine', async () => {
    const finish = new AbortController();
    const prepare = async () => (finish.abort(), {});
    const first = member({
      scan: dispatchOnce,
      scripts: { worker: 'say work.go "part two"' },
      supervisor: { prepare },
    });
    expect((await first.poll(9, { finish: finish.signal })).reason).toBe('stopped');
    const second = member();
    for (const file of CARRIED_FILES.filter((path) => first.box.exists(`app/${path}`))) {
      second.box.write(`app/${file}`, first.box.read(`app/${file}`));
    }
    await second.poll(1);
    expect(second.prompts).toEqual([expect.stringContaining('part two')]);
  });

  test.each([['finish'], ['stop-requested']])('%s cuts a cooldown short', async (how) => {
    const finish = new AbortController();
    const loop = member();
    loop.clock.onSleep = (_, signal) => {
      if (how === 'finish') finish.abort();
      else loop.box.write('app/.ralph/stop-requested', '');
      return waitFor('the alarm', () => signal.aborted);
    };
    expect((await loop.poll(9, { finish: finish.signal })).reason).toBe('stopped');
    expect(loop.scans).toHaveLength(1);
  });

  test('a run that ends at max_iterations keeps its dispatch for the next', async () => {
    const loop = member({
      scan: () => DISPATCH,
      loop: { max_iterations: 1 },
      supervisor: rescanAfter(),
    });
    expect((await loop.poll(2)).reason).toBe('max_iterations');
    await loop.poll(2);
    expect(loop.hats).toEqual(['worker', 'worker']);
  });

  test('a missing agent CLI is named, and concluded as no fault of the hat', async () => {
    const results = [];
    const loop = member({ scan: dispatchOnce, more: NO_CLI, supervisor: rescanAfter(results) });
    expect(await loop.poll(9)).toMatchObject({
      reason: 'agent_missing',
      message: expect.stringContaining("'no-such-agent'"),
    });
    expect(results).toMatchObject([{ kind: 'interrupted' }]);
  });
});

describe('agents that are held back', () => {
  test('a spent daily budget holds across restarts until the next UTC day, and the poll goes on', async () => {
    const loop = member({
      scan: dispatchOnce,
      loop: { cooldown_delay_seconds: 5 * 3600 },
      more: { cli: { backend: 'claude' } },
      scripts: { worker: '[ $n = 1 ] && say work.go "the rest"; cost 3' },
    });
    await loop.poll(3, { dailyBudgetUsd: 2 });
    await loop.poll(4, { dailyBudgetUsd: 2 });
    expect(loop.scans.slice(1).map(({ heldBack }) => heldBack)).toEqual(
      Array(3).fill('the daily budget of $2.00 is spent'),
    );
    expect(loop.clock.ms).toBe(Date.parse('2026-03-02T00:00:00Z'));
    expect(loop.prompts).toEqual([expect.any(String), expect.stringContaining('the rest')]);
  });

  test('a usage limit keeps the dispatch, and tells the code hat', async () => {
    const worker = '[ $n = 2 ] || { echo "Rate limit exceeded, try again in 2 minutes"; exit 1; }';
    const loop = member({ scan: dispatchOnce, scripts: { worker } });
    await loop.poll(4);
    const held = 'the model is at a usage limit; paused until 2026-03-01T09:02:00Z';
    expect(loop.scans.map(({ heldBack }) => heldBack)).toEqual([undefined, held, held, undefined]);
    expect(loop.hats).toEqual(['worker', 'worker']);
  });
});

describe('the human, for a member', () => {
  const sendOnce = (loop, ...message) => {
    loop.clock.onSleep = () => {
      loop.clock.onSleep = () => undefined;
      loop.human.send(...message);
    };
  };

  test('an open question costs nothing and stops no scan', async () => {
    const question = { events: [{ topic: 'human.interact', payload: 'Confirm?' }], idle: true };
    const loop = member({ scan: (number) => (number === 1 ? question : IDLE) });
    await loop.poll(200);
    expect([loop.human.asked, loop.hats]).toEqual([['Confirm?'], []]);
    expect(loop.topics).toContain('human.interact');
  });

  test('free text cuts the cooldown short and wakes Ralph', async () => {
    const loop = member();
    sendOnce(loop, 'human.response', 'Start with issue 4', { question: 'Confirm?' });
    await loop.poll(3);
    expect(loop.minutes()).toEqual([0, 0, 1]);
    expect(loop.prompts).toEqual([
      expect.stringMatching(/Start with issue 4\n +\(The question was: Confirm\?\)/),
    ]);
    expect(loop.prompts[0]).not.toContain('scanner');
  });

  test.each([
    ['a choice', ['human.response', 'Confirm', { isChoice: true }], {}],
    ['a timeout', ['human.timeout', 'No answer within 10m.'], {}],
    ['free text, while Ralph has no CLI,', ['human.guidance', 'Mind the tests'], NO_CLI],
  ])('%s costs no call, and reaches the next prompt', async (_, message, more) => {
    const backend = { command: '../bin/claude', prompt_mode: 'stdin' };
    const hats = { scanner: { triggers: ['board.*'] }, worker: { triggers: ['work.go'], backend } };
    const loop = member({
      scan: (number) => ([4, 5].includes(number) ? DISPATCH : IDLE),
      more: { hats, ...more },
    });
    sendOnce(loop, ...message);
    await loop.poll(6);
    expect(loop.hats).toEqual(['worker', 'worker']);
    expect(loop.prompts.map((prompt) => prompt.includes(message[1]))).toEqual([true, false]);
  });

  test.each([['acknowledged'], ['saved']])(
    'a message is handled once though the loop dies before it is %s',
    async (stage) => {
      const loop = member();
      await loop.poll(1);
      const before = loop.box.read('app/.ralph/loop-state.json');
      const { acknowledge } = loop.human;
      loop.human.send('human.guidance', 'Mind the tests');
      loop.human.acknowledge = () => Promise.reject(new Error('killed'));
      await expect(loop.poll(2)).rejects.toThrow('killed');
      if (stage === 'saved') loop.box.write('app/.ralph/loop-state.json', before);
      loop.human.acknowledge = acknowledge;
      await loop.poll(4);
      expect(loop.topics.filter((topic) => topic === 'human.guidance')).toHaveLength(1);
      expect([loop.hats, loop.human.messages]).toEqual([['ralph'], []]);
    },
  );
});

describe('the human, in a plain run', () => {
  const asking = {
    ralph: '[ $n = 1 ] && say human.interact "Which database?"; echo LOOP_COMPLETE',
  };

  test('the loop waits for the answer without paying', async () => {
    const loop = new LoopBench({ event_loop: { max_iterations: 2 } }, asking);
    loop.clock.onSleep = () =>
      loop.clock.ms - START > 5 * MINUTE && loop.human.send('human.response', 'Postgres');
    expect((await loop.run()).reason).toBe('completed');
    expect(loop.human.asked).toEqual(['Which database?']);
    expect(loop.prompts[1]).toContain('Postgres');
  });

  test('a hat that triggers on the answer gets it', async () => {
    const loop = new LoopBench({ hats: { clerk: { triggers: ['human.timeout'] } } }, asking);
    loop.clock.onSleep = () => loop.human.send('human.timeout', 'No answer.');
    await loop.run();
    expect(loop.hats).toEqual(['ralph', 'clerk', 'ralph']);
  });

  test('guidance that is appended during a cooldown ends it, and reaches the next prompt', async () => {
    const loop = new LoopBench(
      { event_loop: { cooldown_delay_seconds: 600 } },
      { ralph: '[ $n = 1 ] || echo LOOP_COMPLETE' },
    );
    loop.clock.onSleep = (_, signal) => {
      appendEvent(currentEventsFile(loop.workspace), {
        topic: 'human.guidance',
        payload: 'Use tabs',
      });
      return waitFor('the alarm', () => signal.aborted);
    };
    await loop.run();
    expect(loop.prompts[1]).toContain('Use tabs');
  });

  test('guidance that comes while Ralph closes is read before the run ends', async () => {
    const loop = new LoopBench(
      {},
      { ralph: '[ $n = 1 ] && say human.guidance "One more thing"; echo LOOP_COMPLETE' },
    );
    await loop.run();
    expect(loop.prompts).toEqual([expect.any(String), expect.stringContaining('One more thing')]);
  });
});
