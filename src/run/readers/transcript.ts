import { claudeReader } from './claude.js';
import { codexReader } from './codex.js';
import { copilotReader } from './copilot.js';
import { type AgentEvent, asOutput, type Reader } from './event.js';
import { geminiReader } from './gemini.js';
import { opencodeReader } from './opencode.js';
import { piReader } from './pi.js';

const READERS = new Map([
  ['claude', claudeReader],
  ['codex', codexReader],
  ['gemini', geminiReader],
  ['copilot', copilotReader],
  ['opencode', opencodeReader],
  ['pi', piReader],
]);

/** A reader for one run of a backend. Any other command's lines are plain output. */
export function transcriptReader(backend: string | undefined): Reader {
  return READERS.get(backend ?? '')?.() ?? asOutput;
}

export function readTranscript(backend: string | undefined, log: string): AgentEvent[] {
  const read = transcriptReader(backend);
  return log === '' ? [] : log.replace(/\n$/, '').split('\n').flatMap(read);
}
