import type { Context } from '../support/context.js';
import { writeAtomic } from '../support/files.js';
import { withAnySignal } from '../support/signals.js';
import { oneLine } from '../support/text.js';
import type { Backend } from './backend.js';
import { CLAUDE_TASK_TOOLS, CLAUDE_TODO_TOOL, MAX_ARGUMENT_BYTES } from './backend-table.js';
import { ClaudeStream } from './claude-stream.js';
import type { Usage } from './record.js';
import { END_OF_RALPH_ITERATION, LAST_WORDS, type Refusal, refusalIn } from './refusal.js';
import { runWatched, type WatchedEnd, type WatchedRun } from './watched-run.js';

/** What one agent process starts with. */
export interface AgentStart extends Pick<
  WatchedRun,
  'cwd' | 'env' | 'signal' | 'timeoutMs' | 'silenceMs'
> {
  backend: Backend;
  prompt: string;
  /** Where the prompt is put for a backend that needs a file, or if it is too big for argv. */
  promptFile: string;
  disallowedTools: string[];
}

interface AgentRun extends AgentStart, Pick<WatchedRun, 'track' | 'onLine' | 'launcher'> {
  /** What is left to spend, for a backend that can keep to it. */
  budgetUsd: number | undefined;
  /** Told what the agent has cost so far, whenever that changes. */
  onUsage: (usage: Usage) => void;
}

export interface AgentEnd {
  /** Why it did not succeed. */
  failure?: string;
  refusal?: Refusal;
  /** It stopped at `budgetUsd`. */
  isOutOfBudget?: boolean;
  /** The last line of its answer. */
  lastLine: string;
}

/** Runs one fresh agent process on a prompt. */
export async function runAgent(ctx: Context, run: AgentRun): Promise<AgentEnd> {
  const { command, args, stream, headlessEnv } = run.backend;
  if (stream === 'ralph') return runThroughRalph(ctx, run, { ...run, command, args });
  const { args: promptArgs, input } = await deliverPrompt(run);
  if (stream === 'claude') return runClaude(ctx, run, { ...run, command, args, input });
  const end = await runWatched(ctx.report, {
    ...run,
    command,
    args: [...args, ...promptArgs],
    env: { ...headlessEnv, ...run.env },
    input,
  });
  return explain(ctx, run, end, undefined);
}

async function runClaude(ctx: Context, run: AgentRun, watched: WatchedRun): Promise<AgentEnd> {
  const stream = new ClaudeStream();
  const hopeless = new AbortController();
  const translate = (line: string): { text?: string; isDone: boolean } => {
    const { usage } = stream;
    const text = stream.read(line);
    if (stream.usage !== usage) run.onUsage(stream.usage);
    // Claude Code would retry a bad key for minutes. One retry lets it refresh an expired login.
    if (stream.retries.filter((status) => status === 401).length > 1) hopeless.abort();
    return { text, isDone: stream.result !== undefined };
  };
  const args = [...watched.args, ...claudeLimits(run)];
  const end = await withAnySignal([run.signal, hopeless.signal], (signal) =>
    runWatched(ctx.report, { ...watched, args, translate, signal }),
  );

  const { result } = stream;
  if (!result) return explain(ctx, run, end, stream.retries.at(-1));
  const denied = new Set(result.permission_denials.map(({ tool_name }) => oneLine(tool_name)));
  if (denied.size > 0) {
    ctx.report.warn(
      `Claude Code was denied ${[...denied].join(', ')}. To allow a tool, add --allowedTools=NAME to the backend's args.`,
    );
  }
  if (!result.is_error)
    return { lastLine: result.result.trim().split('\n').at(-1) || end.lastLine };
  const failed = {
    ...end,
    failure: 'failed',
    exitCode: 1,
    tail: [result.result || result.subtype],
  };
  const isOutOfBudget = isAllowanceLowest(run) && result.subtype === 'error_max_budget_usd';
  return { ...explain(ctx, run, failed, result.api_error_status), isOutOfBudget };
}

/** ralph ends at its limit of one iteration, and does not say how its agent did. */
async function runThroughRalph(
  ctx: Context,
  run: AgentRun,
  watched: WatchedRun,
): Promise<AgentEnd> {
  const end = await runWatched(ctx.report, watched);
  const last = end.tail.findLastIndex((line) => END_OF_RALPH_ITERATION.test(line));
  if (last < 0 || end.exitCode === undefined) return explain(ctx, run, end, undefined);
  const agents = { ...end, tail: end.tail.slice(0, last), failure: 'saw its agent end' };
  const explained = explain(ctx, run, agents, undefined);
  return explained.refusal ? explained : { lastLine: agents.tail.at(-1) ?? '' };
}

function claudeLimits(run: AgentRun): string[] {
  // The loop keeps the task list, since Claude Code's own would be gone with the process.
  const tools = [CLAUDE_TODO_TOOL, ...CLAUDE_TASK_TOOLS, ...run.disallowedTools];
  return [
    `--disallowedTools=${tools.join(',')}`,
    ...(isAllowanceLowest(run) ? [`--max-budget-usd=${String(run.budgetUsd)}`] : []),
  ];
}

/** The user may have given a limit in the backend's args. Of two such flags, the last counts. */
function isAllowanceLowest({ budgetUsd, backend }: AgentRun): boolean {
  const own = /--max-budget-usd[= ]([\d.]+)/.exec(backend.args.join(' '))?.[1];
  return budgetUsd !== undefined && budgetUsd < Number(own ?? Infinity);
}

function explain(
  ctx: Context,
  run: AgentRun,
  end: WatchedEnd,
  status: number | undefined,
): AgentEnd {
  const { failure, lastLine } = end;
  if (failure === undefined) return { lastLine };
  // An agent that echoes its prompt has not said those words itself.
  const said = end.tail.filter((line) => line.trim() !== '' && !run.prompt.includes(`\n${line}\n`));
  const lastWords = said.slice(-LAST_WORDS);
  const quote = lastWords.length > 0 ? `: ${oneLine(lastWords.at(-1) ?? '')}` : '';
  // A provider that refuses makes its CLI exit. The words of an agent that was ended are its work.
  const parting = end.exitCode === undefined ? '' : lastWords.join('\n');
  return {
    failure: `${run.backend.command} ${failure}${quote}`,
    refusal: refusalIn(parting, status, ctx.clock.now()),
    lastLine,
  };
}

async function deliverPrompt(run: AgentRun): Promise<{ args: string[]; input?: string }> {
  const { backend, prompt, promptFile } = run;
  if (backend.promptMode === 'stdin') return { args: [], input: prompt };
  const flag = backend.promptFlag ? [backend.promptFlag] : [];
  const fitsArgv = Buffer.byteLength(prompt) <= MAX_ARGUMENT_BYTES && !prompt.includes('\0');
  if (backend.promptMode === 'arg' && fitsArgv) return { args: [...flag, prompt] };
  await writeAtomic(promptFile, prompt, { fsync: false });
  const pointer = `Your instructions are in ${promptFile} - read that whole file and follow them.`;
  return { args: [...flag, backend.promptMode === 'file' ? promptFile : pointer] };
}
