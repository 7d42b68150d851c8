import { describe, expect, test } from '@jest/globals';
import { getEventListeners } from 'node:events';
import * as fs from 'node:fs';
import { appendEvent, currentEventsFile } from '../../src/loop/events/file.js';
import { CARRIED_FILES } from '../../src/run/state-files.js';
import { LoopBench, START } from '../helpers/loop.js';
import { waitFor } from '../helpers/sandbox.js';

const MINUTE = 60_000;

describe('a long run', () => {
  test('keeps its events files few and small, and leaves no listener behind', async () => {
    const ralph = `printf '{"topic":"more","payload":"%0600000d"}\\n' $n >>"$RALPH_EVENTS_FILE"`;
    const loop = new LoopBench(
      { event_loop: { max_iterations: 24, cooldown_delay_seconds: 1 } },
      { ralph },
    );
    const { signal } = new AbortController();
    await loop.run({ signal });
    const files = fs.readdirSync(loop.box.path('app/.ralph'));
    expect(files.filter((name) => name.startsWith('events-'))).toHaveLength(10);
    expect(fs.statSync(currentEventsFile(loop.workspace)).size).toBeLessThan(1_300_000);
    expect([loop.human.listeners.size, getEventListeners(signal, 'abort').length]).toEqual([0, 0]);
  });

  test('lets its hat end at `finish`, and its events reach a successor on another machine', async () => {
    const finish = new AbortController();
    const config = { event_loop: { starting_event: 'go' }, hats: { worker: { triggers: ['go'] } } };
    const first = new LoopBench(config, { worker: 'say go "part two"' });
    const observe = (_, result) => result && finish.abort();
    expect((await first.run({ finish: finish.signal, observe })).reason).toBe('stopped');

    const second = new LoopBench(config);
    for (const file of CARRIED_FILES.filter((path) => first.box.exists(`app/${path}`))) {
      second.box.write(`app/${file}`, first.box.read(`app/${file}`));
    }
    await second.run({ resume: true });
    expect(second.prompts[0]).toContain('part two');
  });

  test.each([['finish'], ['stop-requested']])('%s cuts a cooldown short', async (how) => {
    const finish = new AbortController();
    const loop = new LoopBench({ event_loop: { cooldown_delay_seconds: 60 } }, { ralph: 'true' });
    loop.clock.onSleep = (_, signal) => {
      if (how === 'finish') finish.abort();
      else loop.box.write('app/.ralph/stop-requested', '');
      return waitFor('the alarm', () => signal.aborted);
    };
    expect((await loop.run({ finish: finish.signal })).reason).toBe('stopped');
    expect(loop.hats).toHaveLength(1);
  });

  test.each([['acknowledged'], ['saved']])(
    'handles a message once though it dies before that is %s',
    async (stage) => {
      const loop = new LoopBench();
      await loop.run();
      const before = loop.box.read('app/.ralph/loop-state.json');
      const { acknowledge } = loop.human;
      loop.human.send('human.guidance', 'Mind the tests');
      loop.human.acknowledge = () => Promise.reject(new Error('killed'));
      await expect(loop.run({ resume: true })).rejects.toThrow('killed');
      if (stage === 'saved') loop.box.write('app/.ralph/loop-state.json', before);
      loop.human.acknowledge = acknowledge;
      await loop.run({ resume: true });
      expect(loop.topics.filter((topic) => topic === 'human.guidance')).toHaveLength(1);
      expect(loop.prompts[1].match(/Mind the tests/g)).toHaveLength(1);
      expect(loop.human.messages).toEqual([]);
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
