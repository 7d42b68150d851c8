import type { Context, Environment } from '../support/context.js';
import { oneLine } from '../support/text.js';
import { FailingLines } from './failing-lines.js';
import { trackerFor } from './orphans.js';
import type { RunRecord } from './record.js';
import { Recorder, type RunPlace } from './recorder.js';
import { runWatched } from './watched-run.js';

/** A shell command that must exit with 0. */
export interface Check {
  kind: 'check' | 'setup';
  command: string;
  cwd: string;
  env: Environment;
  timeoutMs: number;
}

export interface CheckFailure {
  reason: string;
  /** The lines that say what failed and the end of what it printed, with secrets masked. */
  output: string;
  /** The id of its run, whose log has all of it. */
  log?: string;
}

export interface CheckPlace extends RunPlace {
  signal?: AbortSignal | undefined;
  /** Gets the record of each command that has run. */
  records?: RunRecord[];
}

/** Runs commands in turn, up to the first that fails. */
export async function runChecks(
  ctx: Context,
  checks: readonly Check[],
  place: CheckPlace,
): Promise<CheckFailure | undefined> {
  const { signal, records } = place;
  for (const { kind, command, ...limits } of checks) {
    ctx.report.info(`${kind === 'check' ? 'Checking' : 'Setting up'}: ${oneLine(command)}`);
    const recorder = new Recorder(ctx, place, { kind, command }, limits.env);
    const failing = new FailingLines();
    const { failure, tail } = await runWatched(ctx.report, {
      ...limits,
      command: '/bin/sh',
      args: ['-c', command],
      signal,
      track: trackerFor(place.workspace),
      onLine: (line) => {
        recorder.log(line);
        failing.take(line);
      },
    });
    const ending = failure === undefined ? 'succeeded' : signal?.aborted ? 'stopped' : 'failed';
    const record = await recorder.close({ ending, reason: failure });
    records?.push(record);
    if (failure === undefined) continue;
    const output = failing.before(tail, recorder.mask);
    const what = kind === 'check' ? 'check' : 'setup command';
    return { reason: `The ${what} \`${oneLine(command)}\` ${failure}.`, output, log: record.id };
  }
  return undefined;
}
