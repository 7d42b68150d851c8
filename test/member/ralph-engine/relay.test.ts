import { expect, test } from '@jest/globals';
import { parseLoopConfig } from '../../../src/loop/config/load.js';
import { appendEvent } from '../../../src/loop/events/file.js';
import { concludeAfterRalph, scanForRalph } from '../../../src/member/ralph-engine/relay.js';
import { Sandbox } from '../../helpers/sandbox.js';

const CONFIG = `
hats:
  scan: { triggers: [board.scan, board.rescan, outcome.*] }
  dev: { triggers: [work.dev] }`;

/** A workspace in which the scanner has just dispatched the hat `dev`, whose check is `check`. */
async function dispatched(check = 'true') {
  const box = new Sandbox();
  const file = box.path('.ralph/events-1.jsonl');
  box.write('.ralph/current-events', '.ralph/events-1.jsonl');
  const { config } = await parseLoopConfig(box.context(), CONFIG, 'ralph.yml');
  const results = [];
  const scanner = {
    prepare: async () => ({
      parts: [{ title: 'Issue', scope: 'board', text: 'The details' }],
      checks: [{ command: check, cwd: box.dir }],
    }),
    conclude: async (hat, result) => void results.push({ hat, ...result }),
  };
  const relay = { workspaceDir: box.dir, config, scannerHat: 'scan', scanner };
  const scan = (dispatch?, RALPH_EVENTS_FILE = file) =>
    scanForRalph(box.context({ env: { RALPH_EVENTS_FILE } }), {
      ...relay,
      cycle: async () => ({ summary: 'scanned', acted: false, dispatch }),
    });
  const lines = await scan({ event: { topic: 'work.dev', payload: 'Work on #1' }, issue: 1 });
  return {
    ...{ box, scan, lines, results },
    rows: () =>
      box
        .read(file)
        .trimEnd()
        .split('\n')
        .map((line) => JSON.parse(line)),
    emit: (topic) => appendEvent(file, { topic, payload: 'said' }),
    endIteration: () => appendEvent(file, { topic: 'iteration.summary', iteration: 1 }),
    endRalph: () => concludeAfterRalph(box.context(), relay),
  };
}

test('a dispatch carries its prompt, and the outcome reaches the scanner once', async () => {
  const { scan, lines, results, rows, emit, endIteration } = await dispatched();
  expect(lines).toEqual(['scanned', 'Queued work.dev.']);
  expect(rows()[0].payload).toMatch(/^Work on #1[^]*# Issue\n\nThe details/);
  endIteration();
  emit('outcome.done');
  endIteration();
  expect(await scan()).toEqual(['scanned', 'Queued board.rescan.']);
  await scan();
  expect(results).toEqual([
    { hat: 'dev', kind: 'succeeded', events: [{ topic: 'outcome.done', payload: 'said' }] },
  ]);
  const [one, other] = rows().slice(-2);
  expect(one.payload).not.toBe(other.payload);
});

test('a failed check comes back with its output, but a hat that is blocked is not checked', async () => {
  for (const [topic, expected] of [
    ['outcome.done', { kind: 'check-failed', output: 'broken' }],
    ['outcome.blocked', { kind: 'succeeded' }],
  ]) {
    const { scan, results, emit } = await dispatched('echo broken; false');
    emit(topic);
    await scan();
    expect(results).toMatchObject([expected]);
  }
});

test('a hat has failed only once its iteration has passed in silence', async () => {
  const { scan, results, emit, endIteration } = await dispatched();
  emit('board.rescan');
  endIteration();
  expect(await scan()).toEqual(['Queued work.dev already. Its hat has not finished.']);
  expect(results).toEqual([]);
  endIteration();
  await scan();
  expect(results).toMatchObject([{ kind: 'failed' }]);
});

test('when ralph ends, a finished hat counts and an unfinished one is interrupted', async () => {
  const [finished, unfinished] = [await dispatched(), await dispatched()];
  finished.emit('outcome.done');
  for (const run of [finished, finished, unfinished]) await run.endRalph();
  expect([...finished.results, ...unfinished.results].map(({ kind }) => kind)).toEqual([
    'succeeded',
    'interrupted',
  ]);
});

test("an earlier run's outcome is never taken for that of a later job", async () => {
  const { box, scan, results, emit } = await dispatched();
  emit('outcome.done');
  expect(await scan(undefined, box.path('.ralph/events-2.jsonl'))).toContain('scanned');
  expect(results).toEqual([]);
});
