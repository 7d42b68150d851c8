import { expect, test } from '@jest/globals';
import { logCycle, recentPollLog } from '../../src/member/poll-log.js';
import { checkPollLog } from '../../src/validate/poll-log/check.js';
import { scanResults } from '../helpers/member.js';
import { Sandbox } from '../helpers/sandbox.js';

const NOON = Date.parse('2026-03-01T12:00:00Z');
const cycleAt = (time, result = 'no work found') => ({ began: time, ended: time, result });
const findingsOf = async (log) => (await checkPollLog(log, { file: 'log', now: NOON })).findings;

test('a result cannot forge a line, and a clock that is set back cannot reorder the log', async () => {
  const box = new Sandbox();
  await logCycle(box.dir, cycleAt(NOON, 'a\n2026-03-01T12:00:00Z — board.scan — START\u2028b'));
  await logCycle(box.dir, cycleAt(NOON - 3_600_000));
  expect(box.read('poll-log.txt').split('\n')).toHaveLength(7);
  expect(await findingsOf(box.read('poll-log.txt'))).toEqual([]);
});

test('a result that ends like a START line does not start the recent part', async () => {
  const box = new Sandbox();
  await logCycle(box.dir, cycleAt(NOON, 'scan failed: x — board.scan — START'));
  await logCycle(box.dir, cycleAt(NOON));
  const allButOneByte = Buffer.byteLength(box.read('poll-log.txt')) - 1;
  expect(await findingsOf(await recentPollLog(box.dir, allButOneByte))).toEqual([]);
});

test('a log that a wrong clock left far ahead is put aside, not frozen', async () => {
  const box = new Sandbox();
  await logCycle(box.dir, cycleAt(Date.parse('2036-03-01T12:00:00Z')));
  await logCycle(box.dir, cycleAt(NOON));
  expect(box.read('poll-log.txt.1')).toMatch(/^2036-/);
  expect(box.read('poll-log.txt')).toMatch(/^2026-/);
});

test('the log rotates between cycles, and its recent part is whole cycles', async () => {
  const box = new Sandbox();
  await logCycle(box.dir, cycleAt(NOON));
  const full = box.read('poll-log.txt').repeat(15_000);
  box.write('poll-log.txt', full);
  expect(await findingsOf(await recentPollLog(box.dir, 1000))).toEqual([]);
  await logCycle(box.dir, cycleAt(NOON, '1 open issues found'));
  expect(box.read('poll-log.txt.1') === full).toBe(true);
  expect(scanResults(box, '.')).toEqual(['1 open issues found']);
});
