import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { withAnySignal } from '../support/signals.js';
import { listen } from './intake.js';
import type { Run } from './run.js';
import { STOP_REQUEST_FILE } from '../run/state-files.js';

const LOOK_EVERY_MS = 250;

export function isStopRequested({ workspace }: Run): boolean {
  return existsSync(join(workspace, STOP_REQUEST_FILE));
}

/** Waits on the run's clock. News from the human, a stop or the run's deadline ends the wait. */
export async function rest(run: Run, ms: number): Promise<void> {
  const { ctx, human, log, signal, finish } = run;
  // The next run polls at once, so a polled run keeps its cooldown whole.
  const until = Math.min(ctx.clock.now() + ms, run.poll ? Infinity : run.deadline);
  if (ms <= 0 || signal?.aborted || finish?.aborted) return;
  const alarm = new AbortController();
  const wake = (): void => alarm.abort();
  const stopListening = human.onMessage(wake);
  const watch = setInterval(() => {
    if (log.hasGrown || isStopRequested(run)) wake();
  }, LOOK_EVERY_MS);
  try {
    if (await listen(run)) return;
    // The clock may have been set back meanwhile.
    const left = Math.min(ms, Math.max(0, until - ctx.clock.now()));
    await withAnySignal([signal, finish, alarm.signal], (any) => ctx.clock.sleep(left, any));
  } finally {
    clearInterval(watch);
    stopListening();
  }
}
