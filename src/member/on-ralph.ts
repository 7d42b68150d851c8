import type { Context } from '../support/context.js';
import { Poller } from './poller.js';
import { concludeAfterRalph } from './ralph-engine/relay.js';
import { superviseRalph } from './ralph-engine/supervise.js';
import type { RunningMember } from './shift/running-member.js';
import { keepClaims } from './claims/keep-claims.js';

/** Keeps a member on ralph-orchestrator until it ends or its config changes. */
export async function runOnRalph(ctx: Context, running: RunningMember): Promise<void> {
  const { workspace, config, settings, clone } = running.sync;
  if (settings.memberConfig.daily_budget_usd !== undefined) {
    ctx.report.warn('ralph reports no cost, so daily_budget_usd is not kept on its engine.');
  }
  const stopKeeping = keepClaims({ clone, teamConfig: settings.teamConfig });
  const isUnchanged = running.unchanged();
  const catchUpEveryMs = Math.max(config.event_loop.cooldown_delay_seconds, 5) * 1000;
  let caughtUpAt = ctx.clock.now();
  try {
    const ownReason = await superviseRalph(ctx, {
      workspace,
      config,
      scannerHat: settings.memberConfig.scanner,
      signal: running.now.signal,
      afterRun: () => concludeLastHat(ctx, running),
      proceed: async () => {
        if (Math.abs(ctx.clock.now() - caughtUpAt) >= catchUpEveryMs) {
          caughtUpAt = ctx.clock.now();
          // A hat may be at work in team-repo/, so only `board scan` syncs.
          await running.catchUp({ sync: false });
        }
        return isUnchanged() && running.mayGoOn();
      },
    });
    if (ownReason !== undefined)
      running.finish(ownReason === 'completed' ? 'completed' : 'stopped');
  } finally {
    await stopKeeping();
  }
}

/** No scan follows the last hat of a run, so its work is pushed and concluded here. */
async function concludeLastHat(ctx: Context, member: RunningMember): Promise<void> {
  const { sync, now } = member;
  const poller = Poller.unattended(ctx, sync);
  try {
    const scanner = await poller.scanner();
    await concludeAfterRalph(ctx, {
      workspaceDir: sync.workspace.dir,
      config: sync.config,
      scannerHat: sync.settings.memberConfig.scanner,
      scanner: { conclude: async (hat, result) => scanner.conclude?.(hat, member.judged(result)) },
      signal: now.signal,
    });
  } finally {
    await poller.close();
  }
}
