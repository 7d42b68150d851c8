import { join } from 'node:path';
import { type Forge, orRefusal } from '../hosts/forge.js';
import { probeTelegram } from '../human/telegram/probe.js';
import { backendsOf, probeAgents } from '../loop/backends.js';
import type { LoopConfig } from '../loop/config/schema.js';
import { holderOf } from '../loop/workspace-lock.js';
import { budgetNotice } from '../member/budget-notice.js';
import { decideSandbox, nothingStarts, RALPH_NEEDS_NO_SANDBOX } from '../member/confinement.js';
import { proveSigning } from '../project/signing.js';
import { ownKeys } from '../run/sandbox/keys.js';
import { limitsOf } from '../run/sandbox/limits.js';
import type { Context } from '../support/context.js';
import { MEMBER_CONFIG_FILE, PROCESS_FILE } from '../support/file-names.js';
import { exists, readText } from '../support/files.js';
import type { MemberConfig } from '../team/member-config.js';
import { SANDBOX_IS_OFF, sandboxOf } from '../team/sandbox-config.js';
import { listMembers, type Team } from '../team/team.js';
import { refuseLeftover } from '../workspace/ensure.js';
import { loadMemberLoop } from '../workspace/team-sync.js';
import { requireRalph } from '../loop/ralph-engine/ralph-process.js';
import { memberConfigOf } from '../team/team-state.js';
import { readRecord, TEAM_REPO, workspaceDirOf } from '../workspace/workspace.js';
import { check, type DoctorCheck, failed, ok, type Diagnosis, warning } from './check.js';

interface Configs {
  own: MemberConfig;
  loop: LoopConfig;
  warnings: string[];
}

/** A member's member.yml and ralph.yml, as they are in the checkout. */
export async function readConfigs(ctx: Context, team: Team, member: string): Promise<Configs> {
  const dir = join(team.dir, 'team', member);
  const own = memberConfigOf(member, await readText(join(dir, MEMBER_CONFIG_FILE)));
  const { config, warnings } = await loadMemberLoop(ctx, dir);
  return { own, loop: config, warnings };
}

/** Throws if a branch takes only signed commits, and a member cannot make them. */
export async function proveSigners(
  ctx: Context,
  team: Team,
  target: { forge: Forge; branch: string },
): Promise<void> {
  if ((await orRefusal(target.forge.needsSignatures(target.branch))) !== true) return;
  for (const member of await listMembers(team)) {
    const { own: memberConfig } = await readConfigs(ctx, team, member);
    await proveSigning({ ctx, member, memberConfig, teamConfig: team.config }, target);
  }
}

export async function diagnoseMember(
  ctx: Context,
  team: Team,
  member: string,
): Promise<DoctorCheck[]> {
  const dir = join(team.dir, 'team', member);
  const workspace = workspaceDirOf(team, member);
  let found: Configs | undefined;
  const checks = [
    await check(member, 'config', async () => {
      found = await readConfigs(ctx, team, member);
      const { own, warnings } = found;
      return warnings[0]
        ? warning(warnings[0])
        : ok(`Role ${own.role}${own.paused ? ', paused' : ''}.`);
    }),
    await check(member, 'workspace', () => checkWorkspace(ctx, team, member)),
  ];
  if (!found) return checks;
  const configs = found;
  checks.push(await check(member, 'agent', () => checkAgent(ctx, team, dir, configs)));
  checks.push(await check(member, 'sandbox', () => checkSandbox(ctx, team, configs)));
  checks.push(await check(member, 'budgets', () => checkBudgets(ctx, team, configs)));
  if (configs.own.signing_key !== undefined) {
    const signer = { ctx, member, memberConfig: configs.own, teamConfig: team.config };
    const probe = async (): Promise<Diagnosis> =>
      ok(`Signs as ${String(await proveSigning(signer))}, whose account must have that key.`);
    checks.push(await check(member, 'signing', probe));
  }
  if (configs.own.engine === 'ralph') {
    checks.push(await check(member, 'ralph', async () => ok(await requireRalph(ctx))));
  }
  checks.push(
    await check(member, 'Telegram', async () => {
      const probe = await probeTelegram(ctx, workspace, configs.loop.RObot);
      return probe.ok || !probe.hasToken ? ok(probe.detail) : failed(probe.detail);
    }),
  );
  return checks;
}

async function checkWorkspace(ctx: Context, team: Team, member: string): Promise<Diagnosis> {
  const dir = workspaceDirOf(team, member);
  if (!(await exists(dir))) return ok("None on this machine yet; 'launch' makes it.");
  const record = await readRecord(dir);
  if (record?.member !== member) {
    return failed(`${dir} is not this member's workspace. Move it away.`);
  }
  await refuseLeftover(ctx, team, record);
  if (!(await exists(join(dir, TEAM_REPO, '.git')))) {
    return failed(`${dir} has lost its ${TEAM_REPO}/. Run 'botminter create-workspace ${member}'.`);
  }
  const holder = await holderOf(dir);
  return ok(holder ? `In use by process ${holder.pid}.` : 'Ready.');
}

async function checkAgent(
  ctx: Context,
  team: Team,
  dir: string,
  { own, loop }: Configs,
): Promise<Diagnosis> {
  const isBuiltin = own.engine === 'builtin';
  const problems = await probeAgents(ctx, loop, {
    except: isBuiltin ? [own.scanner] : [],
    workspace: dir,
  });
  if (problems.length === 0) return ok('Its CLI and credential are there.');
  const detail = problems.map(({ message }) => message).join(' ');
  const onlyWatches = isBuiltin && !(await exists(join(team.dir, PROCESS_FILE)));
  if (onlyWatches) return warning(`${detail} Polling works without it.`);
  // A credential may be in a keychain, where we do not look.
  return problems.some(({ kind }) => kind === 'cli') ? failed(detail) : warning(detail);
}

async function checkBudgets(ctx: Context, team: Team, { own, loop }: Configs): Promise<Diagnosis> {
  const agents = { ...own, loop, isConfined: sandboxOf(team.config).mode !== 'off' };
  const { text, isWarning } = await budgetNotice(ctx, { ...team.config, ...own }, agents);
  return isWarning ? warning(text) : ok(text);
}

/** Decides as a launch would, which starts a real sandbox. */
async function checkSandbox(ctx: Context, team: Team, { own, loop }: Configs): Promise<Diagnosis> {
  const config = sandboxOf(team.config);
  if (config.mode === 'off') return warning(`Its agents are not confined. ${SANDBOX_IS_OFF}`);
  const hasProcess = await exists(join(team.dir, PROCESS_FILE));
  if (own.engine === 'ralph' && !hasProcess) return failed(RALPH_NEEDS_NO_SANDBOX);
  const decision = await decideSandbox(ctx, config, { ...own, loop });
  if ('problem' in decision) {
    const detail = nothingStarts(decision.problem, config, true);
    return hasProcess ? failed(detail) : warning(`${detail} Polling works without it.`);
  }
  const canaries =
    config.network === 'open'
      ? " or botminter's process"
      : ", botminter's process or a port of this machine";
  const limits = Object.entries(limitsOf(config)).map(([key, mb]) => `${key} ${mb}`);
  const proof = `Confined, with the network '${config.network}'. A command in the sandbox could not reach a canary file${canaries}. A run's limits: ${limits.join(', ')}.`;
  const held = new Set((await backendsOf(ctx, loop, [own.scanner])).flatMap(ownKeys));
  if (held.size === 0) return ok(proof);
  return warning(
    `${proof} But its agents hold ${[...held].join(', ')} themselves, as the gateway has no route for that.`,
  );
}
