import { parseJson } from '../../support/json.js';
import { type Memory, parseMemories, withMemory, withoutMemory } from './memory-format.js';

/** Two texts that have each moved on from `base`. Merging `ours` twice changes nothing. */
interface Versions {
  base: string;
  ours: string;
  theirs: string;
}

/** How each file in `.ralph/agent/` takes the changes of agents that worked side by side. */
export const MERGED_FILES: Record<string, (versions: Versions) => string> = {
  'memories.md': mergeMemories,
  'tasks.jsonl': mergeTasks,
  'scratchpad.md': mergeLines,
};

function mergeMemories({ base, ours, theirs }: Versions): string {
  const [before, after] = [parseMemories(base), parseMemories(ours)];
  // A note that was typed by hand has only its line number for an id, so the rest is compared.
  const twin = (among: Memory[], memory: Memory): Memory | undefined =>
    among.find((other) => gistOf(other) === gistOf(memory));
  let text = theirs;
  for (const memory of before.filter((old) => !twin(after, old))) {
    const there = twin(parseMemories(text), memory);
    if (there) text = withoutMemory(text, there.id) ?? text;
  }
  for (const memory of after.filter((fresh) => !twin(before, fresh)).reverse()) {
    if (!twin(parseMemories(text), memory)) text = withMemory(text, memory);
  }
  return text;
}

function gistOf({ memory_type, tags, content }: Memory): string {
  return JSON.stringify([memory_type, tags, content]);
}

/** Where both have changed one task, ours wins. */
function mergeTasks({ base, ours, theirs }: Versions): string {
  const idOf = (line: string): unknown => (Object(parseJson(line)) as { id?: unknown }).id ?? line;
  const merged = new Map(linesOf(theirs).map((line) => [idOf(line), line]));
  const before = new Set(linesOf(base));
  for (const line of linesOf(ours)) if (!before.has(line)) merged.set(idOf(line), line);
  return [...merged.values(), ''].join('\n');
}

function mergeLines({ base, ours, theirs }: Versions): string {
  const known = new Set([...linesOf(base), ...linesOf(theirs)]);
  return [theirs.trimEnd(), ...linesOf(ours).filter((line) => !known.has(line)), ''].join('\n');
}

function linesOf(text: string): string[] {
  return text.split('\n').filter((line) => line.trim() !== '');
}
