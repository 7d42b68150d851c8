import { dirname } from 'node:path';
import { backendsOf } from '../loop/backends.js';
import type { LoopConfig } from '../loop/config/schema.js';
import type { Backend } from '../run/backend.js';
import { whyUnfit } from '../run/sandbox/fitness.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import type { MemberConfig } from '../team/member-config.js';
import { SANDBOX_IS_OFF, type SandboxConfig, sandboxOf } from '../team/sandbox-config.js';
import { readLocalRecord } from './shift/record.js';
import type { TeamSync } from '../workspace/team-sync.js';
import { privatePath } from '../workspace/workspace.js';

type Decision = { bwrap: string } | { problem: string };

/** Whether a member can be confined here. If not, why, and how to change that. */
export async function decideSandbox(
  ctx: Context,
  config: SandboxConfig,
  { loop, engine, scanner }: { loop: LoopConfig } & Pick<MemberConfig, 'engine' | 'scanner'>,
): Promise<Decision> {
  if (config.mode === 'off') return { problem: SANDBOX_IS_OFF };
  if (engine === 'ralph') {
    return { problem: "The ralph engine is not confined. Set 'engine: builtin' in member.yml." };
  }
  const backends = await backendsOf(ctx, loop, [scanner]);
  const problem =
    config.mode === 'auto'
      ? backends.map((each) => whyUnfit(each, false)).find(Boolean)
      : undefined;
  return problem === undefined ? probe(ctx, config, backends) : { problem };
}

/** The context of a shift, which stays confined or not to its end. Throws if it must be and cannot. */
export async function confineShift(
  ctx: Context,
  sync: TeamSync,
  engine: MemberConfig['engine'],
): Promise<Context> {
  const { state, config: loop, workspace } = sync;
  const config = sandboxOf(state.teamConfig);
  const decision = await decideSandbox(ctx, config, { ...state.memberConfig, loop, engine });
  if (config.mode === 'required' || 'bwrap' in decision) {
    const confined = confineOrThrow(ctx, sync, decision);
    ctx.report.info(
      `${workspace.member}'s agents are confined, with the network '${config.network}'.`,
    );
    return confined;
  }
  ctx.report.info(`${workspace.member}'s agents are not confined. ${decision.problem}`);
  return ctx;
}

/** The context of a scan outside a shift. It starts no agent, but takes back and checks the work of the last one's. */
export async function confineScan(ctx: Context, sync: TeamSync): Promise<Context> {
  const config = sandboxOf(sync.state.teamConfig);
  const last = (await readLocalRecord(sync.workspace.dir))?.shifts.at(-1);
  const isDue = config.mode === 'required' || (config.mode === 'auto' && last?.isConfined);
  return isDue ? confineOrThrow(ctx, sync, await probe(ctx, config)) : ctx;
}

async function probe(ctx: Context, config: SandboxConfig, backends?: Backend[]): Promise<Decision> {
  return (await import('../run/sandbox/probe.js')).probeSandbox(ctx, config, backends);
}

function confineOrThrow(ctx: Context, sync: TeamSync, decision: Decision): Context {
  const { member, dir, home } = sync.workspace;
  if ('problem' in decision) {
    throw new UserError(
      `${member} must be confined, as botminter.yml says, and cannot be. ${decision.problem}`,
    );
  }
  const sandbox = {
    bwrap: decision.bwrap,
    stateDir: privatePath(dir, 'homes'),
    hidden: [dirname(dir), ...(home.isRemote ? [] : [home.url])],
    rules: () => sandboxOf(sync.state.teamConfig),
  };
  return { ...ctx, sandbox };
}
