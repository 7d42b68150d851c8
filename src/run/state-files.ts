import { join } from 'node:path';

/** What the loop keeps in a workspace, by path from its root. */
export const STATE_FOLDER = '.ralph';
export const EVENTS_MARKER = '.ralph/current-events';
export const RUN_STATE_FILE = '.ralph/loop-state.json';
export const REQUEST_FILE = '.ralph/request.json';
export const SPEND_FILE = '.ralph/spend.json';
export const HOLDER_FILE = '.ralph/holder.json';
export const AGENT_TREE_FILE = '.ralph/agent-process.jsonl';
export const PROMPT_FILE = '.ralph/prompt.md';
export const AGENT_FOLDER = '.ralph/agent';
export const ORIGINS_FILE = '.ralph/origins.json';
export const STOP_REQUEST_FILE = '.ralph/stop-requested';
/** In a job's folder: the script that a hat leaves, and the folder for its pictures. */
export const DEMO_FILE = '.ralph/demo';
export const DEMO_OUT = '.ralph/demo-out';

export function demoVariables(dir: string): Record<string, string> {
  return { BOTMINTER_DEMO: join(dir, DEMO_FILE), BOTMINTER_DEMO_OUT: join(dir, DEMO_OUT) };
}

/** What a successor on another machine needs to carry on. Any of them may be missing. */
export const CARRIED_FILES = [
  RUN_STATE_FILE,
  SPEND_FILE,
  ORIGINS_FILE,
  '.ralph/agent/scratchpad.md',
  '.ralph/agent/memories.md',
  '.ralph/agent/tasks.jsonl',
];
