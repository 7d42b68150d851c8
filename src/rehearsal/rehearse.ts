import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import * as z from 'zod';
import type { Clock } from '../support/clock.js';
import { type Context, muted } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { readText } from '../support/files.js';
import { parseYaml } from '../support/yaml.js';
import type { RehearsalResult } from './result.js';
import { rehearseLoop, type RehearsalSetup } from './rehearse-loop.js';

const anyScenario = z.looseObject(
  { profile: z.unknown().optional() },
  { error: 'A scenario is a map with a name and iterations.' },
);

export interface Rehearsal extends RehearsalResult {
  file: string;
  passed: boolean;
  /** Why the scenario could not be run. */
  error?: string;
  /** The folder that it ran in, if that was kept. */
  kept?: string;
}

interface RehearseOptions {
  signal: AbortSignal;
  /** Leave the folder in place, with each prompt in it. */
  keep?: boolean;
  /** Pass on what the loop and the agent print. */
  verbose?: boolean;
}

/** Plays one scenario in a folder of its own. A scenario that is unusable fails; it does not throw. */
export async function rehearse(
  ctx: Context,
  file: string,
  { signal, keep, verbose }: RehearseOptions,
): Promise<Rehearsal> {
  const dir = await realpath(await mkdtemp(join(ctx.env.TMPDIR || tmpdir(), 'rehearsal-')));
  const place = { file, kept: keep ? dir : undefined };
  const report = verbose ? ctx.report : muted(ctx.report, 'info', 'warn', 'output');
  try {
    const text = (await readText(file)) ?? '';
    const outcome = await play({ ...ctx, report }, { file, text, dir, signal });
    return { ...place, ...outcome, passed: outcome.mismatches.length === 0 };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { ...place, name: file, hats: [], mismatches: [], passed: false, error: error.message };
  } finally {
    if (!keep) await rm(dir, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function play(ctx: Context, setup: RehearsalSetup): Promise<RehearsalResult> {
  const { profile } = parseYaml(setup.text, anyScenario, setup.file);
  if (profile === undefined)
    return rehearseLoop({ ...ctx, clock: skippingClock(ctx.clock) }, setup);
  const { rehearseTeam } = await import('./team/rehearse-team.js');
  return rehearseTeam(ctx, setup);
}

/** A clock on which cooldowns and backoffs pass at once. */
function skippingClock(clock: Clock): Clock {
  let skipped = 0;
  return {
    now: () => clock.now() + skipped,
    sleep: async (ms, signal) => {
      await setImmediate();
      if (!signal?.aborted) skipped += ms;
    },
  };
}
