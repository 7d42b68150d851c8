import { backendsOf } from '../loop/backends.js';
import type { LoopConfig } from '../loop/config/schema.js';
import { decideSandbox } from '../member/confinement.js';
import { ownKeys } from '../run/sandbox/fitness.js';
import type { Context } from '../support/context.js';
import type { MemberConfig } from '../team/member-config.js';
import { sandboxOf } from '../team/sandbox-config.js';
import type { Team } from '../team/team.js';
import { type Diagnosis, failed, ok, warning } from './check.js';

/** Decides as a launch would, which starts a real sandbox. */
export async function checkSandbox(
  ctx: Context,
  team: Team,
  { own, loop }: { own: MemberConfig; loop: LoopConfig },
): Promise<Diagnosis> {
  const config = sandboxOf(team.config);
  const decision = await decideSandbox(ctx, config, { ...own, loop });
  if ('problem' in decision) {
    return config.mode === 'required'
      ? failed(`It is required, so the member will not start. ${decision.problem}`)
      : warning(`Its agents are not confined. ${decision.problem}`);
  }
  const canaries =
    config.network === 'open'
      ? " or botminter's process"
      : ", botminter's process or a port of this machine";
  const proof = `Confined, with the network '${config.network}'. A command in the sandbox could not reach a canary file${canaries}.`;
  const held = new Set((await backendsOf(ctx, loop, [own.scanner])).flatMap(ownKeys));
  if (held.size === 0) return ok(proof);
  return warning(
    `${proof} But its agents hold ${[...held].join(', ')} themselves, as the gateway has no route for that.`,
  );
}
