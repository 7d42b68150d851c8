import { UsageError } from '../support/errors.js';
import { PINNED_TOOL } from '../support/installation.js';
import { shellQuote } from '../support/shell.js';
import { oneLine } from '../support/text.js';
import { type AdoptOptions, describeAdoption, isAdopting } from '../team/adopt/adoption.js';
import { type InitOptions, initTeam } from '../team/init.js';
import type { Door } from './door.js';

export type InitFlags = Partial<InitOptions> & AdoptOptions & { json?: boolean };

/** `argument` is the `project=NAME` that just's users write. */
export async function runInit(
  door: Door,
  argument: string | undefined,
  flags: InitFlags,
): Promise<void> {
  const given = { ...flags, project: projectIn(argument, flags.project) };
  if (isAdopting(given)) return runAdopt(door, given);
  const team = await initTeam(door.ctx, await complete(door, given));
  if (flags.json) door.printJson(team);
  else door.print(`${team.message}\n${team.budgets}`);
  if (!flags.json && process.stdout.isTTY && team.roles.length > 0) {
    const tool = await toolName(door);
    const hires = team.roles.map((role) => `${tool} add-member ${role}`);
    door.print(['Next:', `cd ${shellQuote(team.dir)}`, ...hires].join('\n  '));
  }
}

async function runAdopt(door: Door, flags: InitFlags): Promise<void> {
  const { adoptRepo } = await import('../team/adopt/adopt-repo.js');
  const team = await adoptRepo(door.ctx, flags);
  if (flags.json) {
    door.printJson(team);
    return;
  }
  door.print([team.message, ...describeAdoption(team.adoption), team.budgets].join('\n'));
  const { member, adoption, dir } = team;
  const hasChecks = adoption.project?.proposals.some(({ checks }) => checks.length > 0) ?? false;
  const isProved = hasChecks && member !== undefined && (await offerProof(door, dir));
  const steps = [
    ...(member === undefined ? team.roles.map((role) => `add-member ${role}`) : []),
    ...(isProved ? [] : [hasChecks ? 'doctor --checks' : 'doctor']),
    ...(member === undefined ? [] : [`launch ${member}`]),
  ];
  const tool = await toolName(door);
  const lines = steps.map((step) => `${tool} ${step}`);
  door.print(['Next:', `cd ${shellQuote(dir)}`, ...lines].join('\n  '));
}

/** Runs `doctor --checks` if the user wants that. True if it then finds no fault. */
async function offerProof(door: Door, dir: string): Promise<boolean> {
  if (!isInteractive(door) || !(await (await import('./init-questions.js')).askToProve()))
    return false;
  const { diagnose } = await import('../inspect/doctor.js');
  const checks = await diagnose({ ...door.ctx, cwd: dir }, { runsChecks: true });
  door.print((await import('./inspect-views.js')).formatChecks(checks));
  return checks.every(({ state }) => state !== 'failed');
}

function isInteractive({ ctx }: Door): boolean {
  return process.stdin.isTTY && process.stdout.isTTY && !ctx.env.CI;
}

/** How this user can run botminter in a team repo. */
async function toolName({ ctx }: Door): Promise<string> {
  const { default: which } = await import('which');
  const found = ['botminter', 'just'].find((name) =>
    which.sync(name, { nothrow: true, path: ctx.env.PATH ?? '' }),
  );
  return found ?? `node ${PINNED_TOOL}/dist/cli.js`;
}

function projectIn(argument: string | undefined, flag: string | undefined): string | undefined {
  if (argument === undefined) return flag;
  const name = /^project=(.*)$/s.exec(argument)?.[1];
  if (name === undefined) {
    throw new UsageError(
      `Unexpected argument '${oneLine(argument)}'. Write --repo=PATH --profile=NAME [project=NAME].`,
    );
  }
  if (flag !== undefined && flag !== name) {
    throw new UsageError("Two projects are named. Keep one, and add the other with 'add-project'.");
  }
  return name;
}

async function complete(door: Door, given: InitFlags): Promise<InitOptions> {
  const { repo, profile } = given;
  if (repo !== undefined && profile !== undefined) return { ...given, repo, profile };
  const hasNoArguments = Object.values<unknown>({ ...given }).every((value) => value === undefined);
  if (hasNoArguments && isInteractive(door)) {
    const { askForTeam } = await import('./init-questions.js');
    return askForTeam(door.ctx);
  }
  throw new UsageError(
    `${repo === undefined ? '--repo' : '--profile'} is missing. Run 'botminter init --repo=PATH --profile=NAME'; 'botminter profiles' lists the names.`,
  );
}
