import { rm } from 'node:fs/promises';
import { join, relative, resolve } from 'node:path';
import type { Context } from '../support/context.js';
import { exists, writeAtomic } from '../support/files.js';
import { EventLog } from './events/log.js';
import { readNews } from './intake.js';
import { endOrphansAloud } from '../run/orphans.js';
import { ProgressWatch } from './progress.js';
import { LOOP, publish } from './routing.js';
import type { LoopOptions, Run } from './run.js';
import { newRunState, readRunState, type RunState, stateSaver } from './run-state.js';
import { noteCutShort } from './route-result.js';
import { Ledger } from '../run/spend.js';
import { RUN_STATE_FILE, STATE_FOLDER, STOP_REQUEST_FILE } from '../run/state-files.js';
import { hatFor, TASK_START } from './topics.js';

/** Clears away what a crash left, and begins a new run or takes up the last one. */
export async function openRun(ctx: Context, options: LoopOptions): Promise<Run> {
  const { workspace, resume } = options;
  await endOrphansAloud(ctx, workspace);
  await prepareStateFolder(workspace);
  const saved = resume ? await readRunState(workspace) : undefined;
  if (resume && !saved && (await exists(join(workspace, RUN_STATE_FILE)))) {
    ctx.report.warn(`${RUN_STATE_FILE} is damaged, so the loop starts from its first event.`);
  }
  const run = await assemble(ctx, options, saved ?? newRunState());
  if (saved) await takeUp(run);
  else await begin(run);
  await run.save();
  await run.log.announce();
  return run;
}

async function assemble(ctx: Context, options: LoopOptions, state: RunState): Promise<Run> {
  const { config, workspace, supervisor } = options;
  const { starting_event: topic, max_runtime_seconds } = config.event_loop;
  const codeHats = new Map(Object.entries(supervisor?.codeHats ?? {}));
  const isPolled = topic !== undefined && codeHats.has(hatFor(config, topic));
  return {
    ...options,
    ctx,
    state,
    codeHats,
    poll: isPolled ? { topic, payload: '' } : undefined,
    save: stateSaver(workspace, state),
    log: new EventLog(workspace, ctx.clock, state),
    ledger: await Ledger.open(workspace, ctx.clock),
    progress: new ProgressWatch(workspace),
    deadline: ctx.clock.now() + Math.max(max_runtime_seconds, isPolled ? 1 : 0) * 1000,
    failures: { all: 0, byHat: new Map() },
  };
}

async function begin(run: Run): Promise<void> {
  const { config, workspace, resume } = run;
  if (!resume) {
    run.ledger.startRun();
    await clearScratchpad(workspace, config.core.scratchpad.path);
  }
  await run.log.startFile();
  await publish(run, [{ topic: config.event_loop.starting_event ?? TASK_START, payload: '' }]);
}

async function takeUp(run: Run): Promise<void> {
  const { state, config, poll } = run;
  // The crashed agent's events passed no check, so its hat runs again and hears of them.
  if (state.wearing !== undefined)
    noteCutShort(run, state.wearing, (await readNews(run, true)).events);
  const isSpent = state.iteration >= config.event_loop.max_iterations;
  if (isSpent && state.ended === 'max_iterations') state.iteration = 0;
  if (poll && state.ended?.startsWith('max_')) state.activations.clear();
  state.wearing = undefined;
  state.ended = undefined;
  run.log.record({ topic: 'loop.resume', payload: '' }, LOOP);
}

/** An old plan would mislead a new run. A file outside `.ralph/` is the user's, and stays. */
async function clearScratchpad(workspace: string, path: string): Promise<void> {
  const file = resolve(workspace, path);
  if (relative(workspace, file).startsWith(`${STATE_FOLDER}/`)) await rm(file, { force: true });
}

async function prepareStateFolder(workspace: string): Promise<void> {
  await rm(join(workspace, STOP_REQUEST_FILE), { force: true });
  const ignoreFile = join(workspace, STATE_FOLDER, '.gitignore');
  if (await exists(ignoreFile)) return;
  // Keeps the loop's own files out of an agent's `git add -A`.
  const rules = ['/*', '!/agent/', '!/specs/', '!/tasks/'];
  await writeAtomic(ignoreFile, `${rules.join('\n')}\n`, { fsync: false });
}
