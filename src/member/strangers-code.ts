import { OwnFolder } from '../job/own-folder.js';
import { StrangersFolder } from '../job/strangers-folder.js';
import { admittedCommits } from '../process/branch-review.js';
import type { Job, Next } from '../process/next.js';
import { Projects } from '../project/projects.js';
import type { Context } from '../support/context.js';
import { UserError } from '../support/errors.js';
import type { TeamSync } from '../workspace/team-sync.js';
import { MemberSandbox } from './confinement.js';
import type { HatJob } from './held-job.js';
import type { Services } from './services.js';

const ONLY_CONFINED = "A stranger's or a fork's code runs only in the sandbox.";
const NOT_BY_HAND = `${ONLY_CONFINED} Launch a member for it.`;

/** Confines the jobs that run a stranger's code, also in a member whose other jobs are not confined. */
export class StrangersCode {
  private sandbox: MemberSandbox | undefined;

  constructor(
    private readonly ctx: Context,
    private readonly sync: TeamSync,
    private readonly isShift: boolean,
  ) {}

  /** Call it before `pauseReason`. The machine is tried only once there is such a job. */
  async prepareFor(agenda: readonly Next[]): Promise<void> {
    if (!this.isShift || this.ctx.sandbox || !agenda.some(mayRunIt)) return;
    if (this.sandbox) return this.sandbox.refresh();
    const sandbox = new MemberSandbox(this.ctx, this.sync, { isForced: true });
    await sandbox.decide({ hasAgents: true });
    if (sandbox.problem !== undefined) this.ctx.report.warn(`${ONLY_CONFINED} ${sandbox.problem}`);
    this.sandbox = sandbox;
  }

  pauseReason(job: Job): string | undefined {
    if (!mayRunIt(job)) return undefined;
    if (!this.isShift) return NOT_BY_HAND;
    const problem = this.ctx.sandbox ? undefined : this.sandbox?.problem;
    return problem && `${ONLY_CONFINED} ${problem}`;
  }

  /** What a job is to run with. Throws if it must be confined and cannot be. */
  async confine(services: Services, given: HatJob): Promise<[Services, HatJob]> {
    const { job } = given.progress.work;
    if (!job.reviewed?.isStrangers) return [services, given];
    await this.prepareFor([job]);
    const ctx = this.sandbox?.applyTo(services.setup.ctx) ?? services.setup.ctx;
    const { sandbox } = ctx;
    if (!sandbox || sandbox.problem !== undefined || !(given.folder instanceof OwnFolder))
      throw new UserError(this.pauseReason(job) ?? ONLY_CONFINED);
    const setup = { ...services.setup, ctx };
    const folder = new StrangersFolder({ ...ctx, sandbox }, this.sync, given.folder.number);
    const projects = this.sandbox ? new Projects(setup) : services.projects;
    return [
      { ...services, setup, projects },
      { ...given, folder },
    ];
  }
}

function mayRunIt(next: Next): boolean {
  return next.type === 'job' && admittedCommits(next.issue).length > 0;
}
