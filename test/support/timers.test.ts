import { expect, test } from '@jest/globals';
import { RetryTimer } from '../../src/support/backoff.js';
import { TimedCache } from '../../src/support/timed-cache.js';

const HOUR = 3_600_000;

function testClock() {
  const clock = { time: 1000 * HOUR, now: () => clock.time };
  return clock;
}

test('an entry lasts its own time, or else that of its cache', () => {
  const clock = testClock();
  const cache = new TimedCache(clock, 2 * HOUR);
  cache.set('long', 1);
  cache.set('short', 2, HOUR);
  clock.time += HOUR;
  cache.set('late', 3);
  expect(['long', 'short', 'late'].map((key) => cache.get(key))).toEqual([1, undefined, 3]);
  clock.time += HOUR;
  expect(['long', 'late'].map((key) => cache.get(key))).toEqual([undefined, 3]);
});

test('a wait doubles up to its limit, after the free tries, and starts anew after a success', () => {
  const clock = testClock();
  const timer = new RetryTimer(clock, 5000, 1);
  expect([1, 2, 3, 4, 5].map(() => timer.fail(1000))).toEqual([0, 1000, 2000, 4000, 5000]);
  clock.time += 3000;
  expect([timer.leftMs, timer.failingForMs]).toEqual([2000, 3000]);
  timer.reset();
  expect([timer.leftMs > 0, timer.failingForMs, timer.fail(1000)]).toEqual([false, 0, 0]);
});

test('a clock that is set back makes nothing last longer, and ends nothing', () => {
  const clock = testClock();
  const [cache, timer] = [new TimedCache(clock, HOUR), new RetryTimer(clock, HOUR)];
  cache.set('key', 'value');
  timer.fail(HOUR);
  clock.time -= 100 * HOUR;
  expect([cache.get('key'), timer.leftMs > 0]).toEqual(['value', true]);
  clock.time += HOUR;
  expect([cache.get('key'), timer.leftMs > 0]).toEqual([undefined, false]);
});
