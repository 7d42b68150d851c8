import { expect, test } from '@jest/globals';
import { parseMemories, withMemory } from '../../../src/loop/tools/memory-format.js';
import { MERGED_FILES } from '../../../src/loop/tools/merge-agent-files.js';

const memory = (id, content, tags) => ({
  id: `mem-1772355600-000${id}`,
  memory_type: 'pattern',
  content,
  tags,
  created: '2026-03-01',
});

test("a change to a memory's tags survives beside another job's new memory", () => {
  const base = withMemory('', memory(1, 'Use pnpm', ['old']));
  const ours = withMemory('', memory(1, 'Use pnpm', ['new']));
  const theirs = withMemory(base, memory(2, 'Run the linter', []));
  const merged = parseMemories(MERGED_FILES['memories.md']({ base, ours, theirs }));
  expect(merged.map(({ content, tags }) => [content, ...tags]).sort()).toEqual([
    ['Run the linter'],
    ['Use pnpm', 'new'],
  ]);
});
