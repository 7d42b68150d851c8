import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Memories, primeText } from '../../../src/loop/tools/memories.js';
import { parseMemories, withMemory } from '../../../src/loop/tools/memory-format.js';
import { Sandbox } from '../../helpers/sandbox.js';

const FILE = '.ralph/agent/memories.md';
const DAY = 86_400_000;

function open(text?) {
  const box = new Sandbox();
  if (text !== undefined) box.write(FILE, text);
  const clock = { time: Date.parse('2026-03-01T09:00:00Z'), now: () => clock.time };
  return { box, clock, memories: new Memories(box.dir, clock) };
}

const contents = (memories) => memories.map((memory) => memory.content);

test("a memory is written in ralph's format, under its section", async () => {
  const { box, memories } = open();
  const { id } = await memories.add('Two\nlines', 'fix', ['db', 'ci']);
  expect(id).toMatch(/^mem-1772355600-[0-9a-f]{4}$/);
  expect(box.read(FILE)).toBe(
    '# Memories\n\n## Patterns\n\n## Decisions\n\n## Fixes\n\n' +
      `### ${id}\n> Two\n> lines\n<!-- tags: db, ci | created: 2026-03-01 -->\n\n## Context\n`,
  );
});

test('no text can forge a second memory, a section or a tag', () => {
  const piece = fc.constantFrom(
    ...['\n', '> ', '## Fixes', '### mem-1-abcd', '<!-- tags: x | created: 2020-01-01 -->'],
    ...['-->', '$&', '\u2028', ' ', '回'],
  );
  const text = fc.array(fc.oneof(piece, fc.string())).map((parts) => `a${parts.join('')}z`);
  fc.assert(
    fc.property(text, (content) => {
      const created = '2026-03-01';
      const memory = { id: 'mem-2-0000', memory_type: 'decision', content, tags: ['t'], created };
      expect(parseMemories(withMemory('', memory))).toEqual([memory]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a tag cannot end its comment early', async () => {
  const { memories } = open();
  const added = await memories.add('x', 'fix', ['a|b', 'c -->\n## Context']);
  expect(await memories.find()).toEqual([added]);
});

describe('a file that a person has edited', () => {
  const edited = [
    '\uFEFF# Memories',
    '<!-- keep this file short -->',
    '## fixes',
    '###   Flaky DNS',
    '>retry twice',
    '<!--tags: net-->',
    '',
    '### mem-100-00aa',
    'not quoted',
    '## Team habits',
    '- We deploy on Mondays',
  ].join('\r\n');

  test('is read whole', async () => {
    expect(await open(edited).memories.find()).toMatchObject([
      { id: 'mem-100-00aa', memory_type: 'fix', content: 'not quoted' },
      { id: 'line-11', memory_type: 'context', content: '- We deploy on Mondays' },
      { id: 'Flaky DNS', memory_type: 'fix', content: 'retry twice', tags: ['net'] },
    ]);
  });

  test('keeps its other lines through an add and a delete', async () => {
    const { box, memories } = open(edited);
    await memories.delete((await memories.add('new', 'fix', [])).id);
    expect(box.read(FILE)).toBe(`${edited.slice(1).replaceAll('\r', '')}\n`);
  });
});

test('memories are found by text, type, tag and age', async () => {
  const { clock, memories } = open();
  await memories.add('Use UTC', 'decision', ['Time']);
  clock.time += 10 * DAY;
  await memories.add('Restart the pool', 'fix', ['db']);
  expect(contents(await memories.find({ query: 'utc' }))).toEqual(['Use UTC']);
  expect(contents(await memories.find({ query: 'DB' }))).toEqual(['Restart the pool']);
  expect(contents(await memories.find({ tags: ['time', 'none'] }))).toEqual(['Use UTC']);
  expect(contents(await memories.find({ types: ['fix'] }))).toEqual(['Restart the pool']);
  expect(contents(await memories.find({ recent: 3 }))).toEqual(['Restart the pool']);
});

test('a budget keeps the newest whole memories, whatever their type', async () => {
  const { clock, memories } = open();
  for (const [index, type] of ['pattern', 'decision', 'fix', 'context', 'context'].entries()) {
    clock.time += 1000;
    await memories.add(`${index}${'回'.repeat(50)}`, type, []);
  }
  const text = primeText(await memories.find(), 150);
  expect(Buffer.byteLength(text)).toBeLessThanOrEqual(150 * 4);
  expect(text.match(/\d(?=回{50}\n)/g)).toEqual(['3', '4']);
  expect(text).toContain('3 more did not fit');
});

test("calls at once lose nothing, also beside ralph's lock file", async () => {
  const { box, memories } = open();
  box.write(`${FILE}.lock`, '');
  const texts = Array.from({ length: 12 }, (_, index) => `note ${index}`);
  await Promise.all(texts.map((text) => memories.add(text, 'pattern', [])));
  const found = await memories.find();
  expect(contents(found).sort()).toEqual(texts.sort());
  expect(new Set(found.map(({ id }) => id)).size).toBe(12);
});

test('a refusal leaves the file as it was', async () => {
  const { box, memories } = open('## Context\nMine\n');
  await expect(memories.add(' \n', 'fix', [])).rejects.toThrow('The memory is empty');
  await expect(memories.add('x'.repeat(32_001), 'fix', [])).rejects.toThrow('Shorten it');
  await expect(memories.delete('mem-1-0000')).rejects.toThrow('Memory not found: mem-1-0000');
  await expect(memories.init(false)).rejects.toThrow('Pass --force');
  expect(box.read(FILE)).toBe('## Context\nMine\n');
});
