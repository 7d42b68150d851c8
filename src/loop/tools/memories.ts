import { type Clock, utcStamp } from '../../support/clock.js';
import { UserError } from '../../support/errors.js';
import { normalizeText, oneLine } from '../../support/text.js';
import { AgentFile, checkEntry, daysAgo, freshId } from './agent-file.js';
import {
  EMPTY_MEMORIES,
  formatMemories,
  formatMemory,
  type Memory,
  type MemoryType,
  parseMemories,
  withMemory,
  withoutMemory,
} from './memory-format.js';

const BYTES_PER_TOKEN = 4;
// Room for the four section headings and the line that says what was left out.
const FRAME_BYTES = 120;

interface MemoryFilter {
  /** Part of the text or of a tag. */
  query?: string;
  types?: readonly string[];
  /** Any one of them. */
  tags?: readonly string[];
  /** Only the last so many days; 0 is all. */
  recent?: number;
}

/** What a member has learned, in `.ralph/agent/memories.md`. */
export class Memories {
  readonly file: AgentFile;

  constructor(
    workspaceDir: string,
    private readonly clock: Clock,
  ) {
    this.file = new AgentFile(workspaceDir, 'memories.md');
  }

  /** Oldest first. */
  async find({ query = '', types = [], tags = [], recent }: MemoryFilter = {}): Promise<Memory[]> {
    const since = recent ? utcStamp(daysAgo(this.clock, recent)).slice(0, 10) : '';
    const wanted = tags.map((tag) => tag.toLowerCase());
    const matches = (memory: Memory): boolean => {
      const own = memory.tags.map((tag) => tag.toLowerCase());
      return (
        [memory.content.toLowerCase(), ...own].some((text) => text.includes(query.toLowerCase())) &&
        (types.length === 0 || types.includes(memory.memory_type)) &&
        (wanted.length === 0 || own.some((tag) => wanted.includes(tag))) &&
        (memory.created === '' || memory.created >= since)
      );
    };
    // Within a section the newest comes first, which settles ties within one second.
    return parseMemories(await this.file.read())
      .filter(matches)
      .reverse()
      .sort((a, b) => writtenAt(a) - writtenAt(b));
  }

  async get(id: string): Promise<Memory> {
    return (await this.find()).find((memory) => memory.id === id) ?? notFound(id);
  }

  async add(content: string, type: MemoryType, tags: string[]): Promise<Memory> {
    checkEntry(content, 'memory');
    return this.file.update((text) => {
      const memory: Memory = {
        id: freshId('mem', this.clock, text),
        memory_type: type,
        content: normalizeText(content).trim(),
        tags: tags.map((tag) => oneLine(tag.replace(/[|<>]/g, ' '))).filter(Boolean),
        created: utcStamp(this.clock.now()).slice(0, 10),
      };
      return { text: withMemory(text, memory), result: memory };
    });
  }

  delete(id: string): Promise<void> {
    return this.file.update((text) => ({
      text: withoutMemory(text, id) ?? notFound(id),
      result: undefined,
    }));
  }

  init(force: boolean): Promise<void> {
    return this.file.update((text) => {
      if (text !== '' && !force) {
        throw new UserError(`${this.file.path} already exists. Pass --force to empty it.`);
      }
      return { text: EMPTY_MEMORIES, result: undefined };
    });
  }
}

/** The newest whole memories that fit in `budget` tokens; 0 is no limit. */
export function withinBudget(memories: Memory[], budget: number): Memory[] {
  if (budget === 0) return memories;
  let room = budget * BYTES_PER_TOKEN - FRAME_BYTES;
  const kept: Memory[] = [];
  for (const memory of memories.toReversed()) {
    const size = Buffer.byteLength(formatMemory(memory)) + 2;
    if (size > room) continue;
    room -= size;
    kept.push(memory);
  }
  return kept.reverse();
}

/** Memories as a prompt holds them. */
export function primeText(memories: Memory[], budget: number): string {
  const kept = withinBudget(memories, budget);
  const left = memories.length - kept.length;
  const note = left > 0 ? `(${left} more did not fit: ralph tools memory search)` : '';
  return [formatMemories(kept), note].filter(Boolean).join('\n\n');
}

/** A note without a date is a person's, so it is the last to be dropped. */
function writtenAt({ id, created }: Memory): number {
  const epoch = /^mem-(\d+)-/.exec(id)?.[1];
  return epoch ? Number(epoch) * 1000 : Date.parse(created) || Number.MAX_SAFE_INTEGER;
}

function notFound(id: string): never {
  throw new UserError(`Memory not found: ${oneLine(id)}. See 'ralph tools memory list'.`);
}
