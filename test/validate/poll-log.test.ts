import { Readable } from 'node:stream';
import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { checkPollLog } from '../../src/validate/poll-log/check.js';
import { Sandbox } from '../helpers/sandbox.js';
import { cycle, cycles, line, T0 } from './poll-logs.js';

const MINUTE = 60_000;
const CLEAN = cycles(0, 60, 180);

const check = (source, options = {}) => checkPollLog(source, { file: 'log', now: T0, ...options });
const faults = async (source, options?) =>
  (await check(source, options)).findings.map(({ line, message }) => `${line}: ${message}`);

function inChunks(bytes, size) {
  const count = Math.ceil(bytes.length / size);
  return Readable.from(
    Array.from({ length: count }, (_, i) => bytes.subarray(i * size, (i + 1) * size)),
  );
}

test('a clean log gives its figures', async () => {
  expect(await check(CLEAN)).toEqual({
    findings: [],
    cycles: 3,
    failingMs: 0,
    spanMs: 3 * MINUTE,
    lastScan: T0 + 3 * MINUTE,
    lastResult: 'no work found',
    longestGapMs: 2 * MINUTE,
    gaps: [
      { at: T0 + MINUTE, ms: MINUTE },
      { at: T0 + 3 * MINUTE, ms: 2 * MINUTE },
    ],
  });
});

test.each([
  ['hyphens', CLEAN.replaceAll('—', '-')],
  ['double hyphens', CLEAN.replaceAll('—', '--')],
  ['en dashes without spaces', CLEAN.replaceAll(' — ', '–')],
  ['an offset', CLEAN.replaceAll('T09', 'T11').replaceAll('Z', '+02:00')],
  ['an offset without a colon', CLEAN.replaceAll('T09', 'T04').replaceAll('Z', '-0500')],
  ['fractions', CLEAN.replaceAll('Z', '.000000Z')],
  ['a space and UTC', CLEAN.replaceAll('T09', ' 09').replaceAll('Z', ' UTC')],
  ['no zone', CLEAN.replaceAll('Z', '')],
  ['CRLF and a BOM', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['blank lines and indents', CLEAN.replaceAll('\n', ' \n\n  ')],
  ['a bare END and no last line end', CLEAN.replaceAll(' (going idle)', '').trimEnd()],
  ['UTF-16', Buffer.from(`\uFEFF${CLEAN}`, 'utf16le')],
  ['Windows-1252', Buffer.from(CLEAN.replaceAll('—', '\x97'), 'latin1')],
])('a log with %s reads the same', async (_, log) => {
  expect(await check(inChunks(Buffer.from(log), 7))).toEqual(await check(CLEAN));
});

test('a last cycle that is under way passes, wherever it has got to', async () => {
  const next = Buffer.from(cycle(240));
  for (let length = 0; length < next.indexOf('END') + 3; length++) {
    const log = Buffer.concat([Buffer.from(CLEAN), next.subarray(0, length)]);
    expect([length, await check(Readable.from([log]))]).toMatchObject([
      length,
      { findings: [], cycles: 3 },
    ]);
  }
});

test.each([
  ['no scan', '\n', /^1: The log has no scan/],
  ['a missing result', line(0, 'START') + line(0, 'END') + cycle(60), /^2: Expected a result line/],
  [
    'a missing END',
    line(0, 'START') + line(0, 'x') + cycle(60),
    /^3: Expected END but found START/,
  ],
  ['a missing START', cycle(0) + line(60, 'x') + line(60, 'END'), /^4: Expected START/],
  ['two results', cycle(0).replace('\n', `\n${line(0, 'started again')}`), /^3: Expected END/],
  ['a stray line', `${cycle(0)}\nDone!\n${cycle(60)}`, /^5: Not a poll-log line/],
  ['a stray last line', `${cycle(0)}3 cycles`, /^4: Not a poll-log line/],
  ['30 February', CLEAN.replace('03-01', '02-30'), /^1: There is no such date/],
  ['hour 25', CLEAN.replace('T09', 'T25'), /^1: There is no such date/],
  ['time going back', cycles(60, 0), /^4: Time goes back by 1m/],
  ['an endless line', `${cycle(0)}${'x'.repeat(500_000)}\n`, /^4: The line is over 65536/],
])('%s is one finding, with its line', async (_, log, finding) => {
  expect(await faults(inChunks(Buffer.from(log), 65_536))).toEqual([
    expect.stringMatching(finding),
  ]);
});

describe('timing', () => {
  const work = cycle(0, 'dispatched #3 to designer');
  const pauses = [{ from: T0 + 10_000, to: T0 + 60 * MINUTE }];
  const gaps = { minGapMs: 30_000, maxGapMs: 2 * MINUTE };

  test.each([
    ['limits that are just met', cycles(0, 30, 150), { limits: { ...gaps, minSpanMs: 150_000 } }],
    ['a scan right after a dispatch', work + cycle(1), { limits: gaps }],
    ['a scan right after a move', cycle(0, '#3 moved to done') + cycle(1), { limits: gaps }],
    ['a scan an hour after a dispatch', work + cycle(3720), { limits: gaps }],
    ['a pause between shifts', cycles(0, 3660), { limits: gaps, pauses }],
    ['a shift that ends in mid-scan', line(0, 'START') + cycle(3600), { pauses }],
    ['a hat still at work', work, { limits: { maxAgeMs: MINUTE }, now: T0 + 61 * MINUTE }],
  ])('allows %s', async (_, log, options) => {
    expect(await faults(log, options)).toEqual([]);
  });

  test.each([
    [CLEAN, { limits: { minSpanMs: 5 * MINUTE } }, '9: The log spans 3m; the least allowed is 5m.'],
    [
      cycles(0, 29),
      { limits: gaps },
      '4: A gap of 29s before this cycle; the least allowed is 30s.',
    ],
    [
      cycles(0, 121),
      { limits: gaps },
      '4: A gap of 2m 1s before this cycle; the most allowed is 2m.',
    ],
    [line(0, 'START') + line(600, 'x'), { limits: gaps }, '2: A gap of 10m within this cycle'],
    [work + cycle(500), { limits: { ...gaps, workMs: 5 * MINUTE } }, 'the most allowed is 7m.'],
    [work + cycles(60, 600), { limits: gaps }, '7: A gap of 9m'],
    [cycles(0, 7200), { limits: gaps, pauses }, '4: A gap of 2h'],
    [
      cycle(0),
      { limits: { maxAgeMs: MINUTE }, now: T0 + 2 * MINUTE },
      '3: The last scan is 2m old',
    ],
    [cycle(3600), { limits: { maxAgeMs: MINUTE } }, '3: The last scan is 1h in the future'],
  ])('refuses case %#', async (log, options, finding) => {
    expect(await faults(log, options)).toEqual([expect.stringContaining(finding)]);
  });
});

test('findings and gap samples stay few, and the longest gap stays among them', async () => {
  const starts = Array.from({ length: 1000 }, (_, index) => index * 60 + (index > 333 ? 900 : 0));
  const { findings, gaps } = await check(cycles(...starts), { limits: { minGapMs: 2 * MINUTE } });
  expect([findings.length, findings.at(-1).message]).toEqual([
    101,
    '898 more findings are not shown.',
  ]);
  expect(gaps.length).toBeLessThanOrEqual(60);
  expect(gaps.filter(({ ms }) => ms !== MINUTE)).toEqual([
    { at: T0 + starts[334] * 1000, ms: 960_000 },
  ]);
});

describe('for any log', () => {
  const waits = fc.array(fc.nat(5000), { minLength: 2, maxLength: 12 });
  const logOf = (list, time = 0) => list.map((wait) => cycle((time += wait))).join('');
  const holds = (...args) => fc.assert(fc.asyncProperty(...args), { seed: 2, numRuns: 100 });

  test('the figures are right, however the bytes are cut and the lines end', () =>
    holds(
      waits,
      fc.integer({ min: 1, max: 300 }),
      fc.constantFrom('\n', '\r\n', '\r'),
      async (list, size, end) => {
        const bytes = Buffer.from(`${logOf(list)}oops\n`.replaceAll('\n', end));
        expect(await check(inChunks(bytes, size))).toMatchObject({
          findings: [{ line: list.length * 3 + 1 }],
          cycles: list.length,
          spanMs: list.slice(1).reduce((sum, wait) => sum + wait) * 1000,
          longestGapMs: Math.max(...list.slice(1)) * 1000,
        });
      },
    ));

  test('a line that is lost is found where it was', () =>
    holds(waits, fc.nat(), async (list, pick) => {
      const lines = logOf(list).trimEnd().split('\n');
      const lost = pick % (lines.length - 1);
      const report = await check(lines.toSpliced(lost, 1).join('\n'));
      expect(report).toMatchObject({ findings: [{ line: lost + 1 }], cycles: list.length - 1 });
    }));

  test('noise is refused and never throws', () =>
    holds(fc.uint8Array({ maxLength: 400 }), async (bytes) => {
      expect((await check(Readable.from([bytes]))).findings).not.toEqual([]);
    }));
});

test('validate --poll-log reads the rotated half too, and exits by what it finds', async () => {
  const box = new Sandbox();
  box.write('poll-log.txt.1', cycles(0, 60, 120));
  box.write('poll-log.txt', cycles(180, 300));
  const run = (...args) => box.run(['validate', '--poll-log', ...args]);
  expect(
    await run('poll-log.txt', '--min-span', '5m', '--min-gap=1m', '--max-gap=2m'),
  ).toMatchObject({
    code: 0,
    stdout:
      'poll-log.txt is valid: 5 cycles over 5m, longest gap 2m, last scan 2026-03-01T09:05:00Z.\n',
  });
  const { code, stdout } = await run('poll-log.txt', '--max-gap', '90s', '--json');
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { ok: false, findings: [{ file: 'poll-log.txt', line: 4 }] },
  ]);
  expect(await run('poll-log.txt', '--max-age', '5')).toMatchObject({ code: 2 });
  expect(await run('gone.txt')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('not a file'),
  });
});
