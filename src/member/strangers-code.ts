import { OwnFolder } from '../job/own-folder.js';
import { StrangersFolder } from '../job/strangers-folder.js';
import { backendsOf } from '../loop/backends.js';
import type { LoopConfig } from '../loop/config/schema.js';
import { RALPH } from '../loop/topics.js';
import { meetsStrangersCode } from '../process/branch-review.js';
import type { Job, Next } from '../process/next.js';
import { Projects } from '../project/projects.js';
import { checkEnvironment } from '../run/environment.js';
import { guardedKeys } from '../run/sandbox/providers.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import { secretsOfVariable } from '../support/secret-values.js';
import { listed } from '../support/text.js';
import type { TeamSync } from '../workspace/team-sync.js';
import { MemberSandbox } from './confinement.js';
import type { HatJob } from './held-job.js';
import type { Services } from './services.js';

const ONLY_CONFINED = "A stranger's or a fork's code runs only in the sandbox.";
const NOT_BY_HAND = `${ONLY_CONFINED} Launch a member for it.`;

/** Confines the jobs that run a stranger's code, also in a member whose other jobs are not confined. */
export class StrangersCode {
  private sandbox: MemberSandbox | undefined;
  /** By hat: the variables in which its jobs get a secret. */
  private readonly secrets = new Map<string, string[]>();

  constructor(
    private readonly ctx: Context,
    private readonly sync: TeamSync,
    private readonly isShift: boolean,
  ) {}

  /** Call it before `pauseReason`. The machine is tried only once there is such a job. */
  async prepareFor(agenda: readonly Next[]): Promise<void> {
    const jobs = agenda.filter((next) => next.type === 'job').filter(meetsStrangersCode);
    if (!this.isShift || jobs.length === 0) return;
    for (const { hat } of jobs)
      this.secrets.set(hat, await secretsFor(this.ctx, this.sync.config, hat));
    if (this.ctx.sandbox) return;
    if (this.sandbox) return this.sandbox.refresh();
    const sandbox = new MemberSandbox(this.ctx, this.sync, { isForced: true });
    await sandbox.decide({ hasAgents: true });
    if (sandbox.problem !== undefined) this.ctx.report.warn(`${ONLY_CONFINED} ${sandbox.problem}`);
    this.sandbox = sandbox;
  }

  pauseReason(job: Job): string | undefined {
    if (!meetsStrangersCode(job)) return undefined;
    if (!this.isShift) return NOT_BY_HAND;
    const secrets = this.secrets.get(job.hat) ?? [];
    if (secrets.length > 0) {
      return `A stranger's or a fork's code could read ${listed(secrets)}, which \`env\` in this member's ralph.yml hands on. Hire a member without that, or push the commit to a branch of your own and have that reviewed.`;
    }
    const problem = this.ctx.sandbox ? undefined : this.sandbox?.problem;
    return problem && `${ONLY_CONFINED} ${problem}`;
  }

  /** What a job is to run with. Throws if it must be confined and cannot be. */
  async confine(services: Services, given: HatJob): Promise<[Services, HatJob]> {
    const { job } = given.progress.work;
    if (!meetsStrangersCode(job)) return [services, given];
    await this.prepareFor([job]);
    const ctx = this.sandbox?.applyTo(services.setup.ctx) ?? services.setup.ctx;
    const { sandbox } = ctx;
    const reason = this.pauseReason(job);
    // What has run already is still delivered, also by a scan outside a shift.
    if (
      (given.start && reason) ||
      !sandbox ||
      sandbox.problem !== undefined ||
      !(given.folder instanceof OwnFolder)
    )
      throw new UserError(reason ?? ONLY_CONFINED);
    const setup = { ...services.setup, ctx };
    const folder = new StrangersFolder({ ...ctx, sandbox }, this.sync, given.folder.number);
    const projects = this.sandbox ? new Projects(setup) : services.projects;
    return [
      { ...services, setup, projects },
      { ...given, folder },
    ];
  }
}

/** The sandbox keeps out all secrets but those that a config names. What is written out there is in the team repo anyway. */
async function secretsFor(ctx: Context, config: LoopConfig, hat: string): Promise<string[]> {
  const others = [RALPH, ...Object.keys(config.hats)].filter((each) => each !== hat);
  const ofAgents = (await backendsOf(ctx, config, others)).flatMap(({ name, env, named }) => {
    const guarded = guardedKeys(name, env);
    return Object.entries(env).filter(([key]) => named.includes(key) && !guarded.includes(key));
  });
  const ofChecks = Object.entries(checkEnvironment(ctx.env, config.cli.env)).filter(([key]) =>
    Object.hasOwn(config.cli.env ?? {}, key),
  );
  const written = JSON.stringify(config);
  const given = [...ofAgents, ...ofChecks].filter(([key, value]) =>
    secretsOfVariable(key, value, true).some((secret) => !written.includes(secret)),
  );
  return [...new Set(given.map(([key]) => key))];
}
