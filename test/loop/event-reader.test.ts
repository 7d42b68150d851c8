import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { appendFileSync } from 'node:fs';
import { cursorAtEnd, FILE_START, READ_LIMITS, readEvents } from '../../src/loop/events/reader.js';
import { appendEvent, MAX_EVENT_BYTES } from '../../src/loop/events/file.js';
import { Sandbox } from '../helpers/sandbox.js';

const box = new Sandbox();
const SEEDED = { seed: 20260301, numRuns: 150 };
const line = (topic, payload) => JSON.stringify({ topic, payload });
const read = (text) => readEvents(box.write('events.jsonl', text), FILE_START);
const plain = (events) => events.map(({ topic, payload }) => ({ topic, payload }));

const event = fc.record({
  topic: fc.stringMatching(/^[a-z]{1,8}\.[a-z]{1,8}$/),
  payload: fc.string({ unit: 'binary' }),
});

test('no garbage and no half-written line costs another event', () => {
  const torn = fc.tuple(event, fc.nat()).map(([{ topic, payload }, at]) => {
    const whole = Buffer.from(line(topic, payload));
    return whole.subarray(0, at % whole.length);
  });
  const damage = fc.oneof(torn, fc.uint8Array());
  fc.assert(
    fc.property(fc.array(fc.tuple(damage, event, fc.boolean())), (steps) => {
      const file = box.write('events.jsonl', '');
      for (const [bytes, each, isRedirected] of steps) {
        appendFileSync(file, bytes);
        if (isRedirected) appendFileSync(file, `${line(each.topic, each.payload)}\n`);
        else appendEvent(file, each);
      }
      expect(plain(readEvents(file, FILE_START).events)).toEqual(
        plain(steps.map(([, each]) => each)),
      );
    }),
    SEEDED,
  );
});

test('a file that is read while it grows gives each event once', () => {
  fc.assert(
    fc.property(fc.array(event), fc.integer({ min: 5, max: 200 }), (events, step) => {
      const bytes = Buffer.from(
        events.map(({ topic, payload }) => `${line(topic, payload)}\r\n`).join(''),
      );
      const file = box.write('events.jsonl', '');
      const found = [];
      let cursor = FILE_START;
      for (let at = 0; at < bytes.length; at += step) {
        appendFileSync(file, bytes.subarray(at, at + step));
        const reading = readEvents(file, cursor, false);
        found.push(...reading.problems, ...plain(reading.events));
        cursor = reading.cursor;
      }
      expect(found).toEqual(plain(events));
    }),
    SEEDED,
  );
});

test('a payload is any JSON; a BOM, blank lines and a missing last line end do no harm', () => {
  const { events, problems } = read(
    `\uFEFF${line('a', { n: 1 })}\n\n${line('b', null)}\n${line('c', 7)}`,
  );
  expect([events.map(({ payload }) => payload), problems]).toEqual([['{"n":1}', '', '7'], []]);
});

test.each([
  ['{"payload":"x"}', 'has no "topic"'],
  ['{"topic":"two words"}', 'has no "topic"'],
  ['null', 'has no "topic"'],
  ['build.done', 'is not whole JSON'],
  [line('big', 'x'.repeat(MAX_EVENT_BYTES)), `is over ${MAX_EVENT_BYTES} bytes`],
])('refuses line %#, and reads on', (bad, problem) => {
  expect(read(`${bad}\n${line('next')}\n`)).toMatchObject({
    events: [{ topic: 'next' }],
    problems: [expect.stringContaining(problem)],
  });
});

test.each([
  ['lines', `${line('a')}\n`.repeat(READ_LIMITS.lines + 1)],
  ['bytes', `${line('a')}\n${'x'.repeat(READ_LIMITS.bytes)}`],
])('too many %s are skipped, with a report', (_, text) => {
  const { events, problems, cursor } = read(text);
  expect(events.length).toBeLessThanOrEqual(READ_LIMITS.lines);
  expect([events[0].topic, problems]).toEqual([
    'a',
    [expect.stringContaining('the rest was skipped')],
  ]);
  expect(cursor).toEqual(cursorAtEnd(box.path('events.jsonl')));
});
