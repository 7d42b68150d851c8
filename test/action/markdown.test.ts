import { expect, test } from '@jest/globals';
import * as fc from 'fast-check';
import { parsers } from 'prettier/plugins/markdown';
import { gapChart } from '../../src/action/gap-chart.js';
import { codeBlock, link, list, md, render, table } from '../../src/action/markdown.js';

const PIECES = [
  ...['<img src=x>', '</details>', '[a](b)', '![a](b)', 'https://example.com', '&amp;', '<!--'],
  ...['**', '_', '`', '```', '~~', '|', '\\', '\n', '\r', '# ', '- ', '1. ', '> ', '---', ' ', 'a'],
];
const hostile = fc.array(fc.constantFrom(...PIECES), { minLength: 1 }).map((p) => `${p.join('')}z`);

// A Markdown parser that is not ours says what a reader would see.
const nodesOf = (node) => [node, ...(node.children ?? []).flatMap(nodesOf)];
const structureOf = async (text) =>
  nodesOf(await parsers.markdown.parse(text, {}))
    .map(({ type }) => type)
    .filter((type) => type !== 'text');

const page = (text) =>
  render([
    md`### ${text}`,
    md`${text}`,
    list([text]),
    table(['A', 'B'], [[text, 1]]),
    link(text, `https://example.com/${text}`),
    codeBlock('diff', text),
    md`The end.`,
  ]);

test('no text changes the structure of a summary', async () => {
  const plain = await structureOf(page('plain'));
  await fc.assert(
    fc.asyncProperty(hostile, async (text) => expect(await structureOf(page(text))).toEqual(plain)),
    { seed: 3, numRuns: 100 },
  );
});

test('long lists and texts are cut, and say so', () => {
  const { markup } = list(Array(250).fill('x'.repeat(5000)));
  expect(markup.length).toBeLessThan(70_000);
  expect(markup).toMatch(/…\n\n…and 150 more\.$/);
});

test('the chart has a bar for each gap', () => {
  const gaps = [60_000, 61_400, 900_000].map((ms, index) => ({ at: index * 60_000, ms }));
  expect(render(gapChart(gaps))).toMatch(/^```mermaid\nxychart-beta\n[^]*bar \[60, 61, 900\]\n```/);
  expect(gapChart([])).toEqual([]);
});
