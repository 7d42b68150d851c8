import { copyFile, mkdir, writeFile } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';
import * as z from 'zod';
import { utcStamp } from '../support/clock.js';
import type { Context } from '../support/context.js';
import { readText } from '../support/files.js';
import { shellQuote } from '../support/shell.js';

const MAX_PROMPT_BYTES = 64 * 1024 * 1024;

const relativePathSchema = z
  .string()
  .refine(
    (path) => path !== '' && !isAbsolute(path) && !path.split('/').includes('..'),
    'Use a path inside the workspace.',
  );

/** One text or a list of them. */
export const textsSchema = z
  .union([z.array(z.string()), z.string().transform((text) => [text])])
  .default([]);

/** The text of each file, by its path. */
export const filesSchema = z.record(relativePathSchema, z.string()).default({});

/** Texts that a file must hold, or false for one that must not exist. */
export const expectedFilesSchema = z
  .record(relativePathSchema, z.union([z.literal(false), textsSchema]))
  .default({});

const eventSchema = z.union([
  z.strictObject({
    topic: z.string().min(1),
    payload: z.json().optional(),
    ts: z.string().optional(),
  }),
  z.strictObject({ raw: z.string().describe('A line to write as it is, such as a broken one.') }),
]);

/** What the scripted agent does in one iteration, in this order: writes, run, output, exit. */
export const stepSchema = z.strictObject({
  hat: z.string().regex(/^\S+$/, "Name a hat, or 'ralph'."),
  when: z.string().regex(/^.+$/, 'Use one line.').optional(),
  repeat: z.boolean().default(false),
  writes: z
    .strictObject({
      scratchpad: z.string().optional(),
      files: filesSchema,
      events: z.array(eventSchema).default([]),
    })
    .prefault({}),
  run: z.string().optional(),
  output: z.string().optional(),
  exit_code: z.int().min(0).max(255).default(0),
  prompt_contains: textsSchema,
  prompt_lacks: textsSchema,
});

export type ScriptedRun = z.infer<typeof stepSchema>;

/** One start of the agent. `step` is the index of the step that it played, if it had one. */
export interface AgentCall {
  hat: string;
  prompt: string;
  step?: number;
}

export interface ScriptedAgent {
  /** The `cli` key of a ralph.yml that uses this agent. */
  cli: { backend: 'custom'; command: string; args: string[]; prompt_mode: 'stdin' };
  calls(): Promise<AgentCall[]>;
}

/** Sets up, in a new folder outside any workspace, an agent process that plays `steps`. */
export async function scriptAgent(
  ctx: Context,
  dir: string,
  steps: ScriptedRun[],
  scratchpad = '.ralph/agent/scratchpad.md',
): Promise<ScriptedAgent> {
  const script = join(dir, 'agent.sh');
  await mkdir(join(dir, 'calls'), { recursive: true });
  await copyFile(join(ctx.tool.skeletons, 'shims', 'scripted-agent.sh'), script);
  for (const [index, step] of steps.entries()) {
    const stepDir = join(dir, 'steps', String(index).padStart(6, '0'));
    const { hat, when, repeat } = step;
    const play = playOf(step, scratchpad, utcStamp(ctx.clock.now()));
    const files = { hat, when, repeat: repeat ? '' : undefined, play };
    await mkdir(stepDir, { recursive: true });
    for (const [name, text] of Object.entries(files)) {
      if (text !== undefined) await writeFile(join(stepDir, name), `${text}\n`);
    }
  }
  return {
    cli: { backend: 'custom', command: '/bin/sh', args: [script], prompt_mode: 'stdin' },
    calls: () => readCalls(join(dir, 'calls')),
  };
}

/** The step as shell commands, which end the agent at the first that fails. */
function playOf(
  { writes, run, output, exit_code }: ScriptedRun,
  scratchpad: string,
  ts: string,
): string {
  const files = Object.entries(writes.files);
  if (writes.scratchpad !== undefined) files.push([scratchpad, writes.scratchpad]);
  const lines = writes.events.map((event) =>
    'raw' in event ? event.raw : JSON.stringify({ ...event, ts: event.ts ?? ts }),
  );
  return [
    'set -e',
    ...files.flatMap(([path, text]) => [
      `mkdir -p -- ${shellQuote(dirname(path))}`,
      `printf %s ${shellQuote(text)} >${shellQuote(path)}`,
    ]),
    ...lines.map((line) => `printf '%s\\n' ${shellQuote(line)} >>"$RALPH_EVENTS_FILE"`),
    ...(run === undefined ? [] : [`(eval ${shellQuote(run)})`]),
    ...(output === undefined ? [] : [`printf '%s\\n' ${shellQuote(output)}`]),
    `exit ${exit_code}`,
  ].join('\n');
}

async function readCalls(dir: string): Promise<AgentCall[]> {
  const calls: AgentCall[] = [];
  for (;;) {
    const [hat, prompt = '', step] = await Promise.all(
      ['hat', 'prompt', 'step'].map((kind) =>
        readText(join(dir, `${calls.length + 1}.${kind}`), MAX_PROMPT_BYTES),
      ),
    );
    if (hat === undefined) return calls;
    calls.push({ hat, prompt, step: step === undefined ? undefined : Number(step) });
  }
}
