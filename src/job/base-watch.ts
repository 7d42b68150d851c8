import type { BaseCheck, BaseResult } from '../process/next.js';
import { type Branches, targetOf } from '../project/branches.js';
import type { Projects } from '../project/projects.js';
import type { MemberSetup } from '../workspace/setup.js';
import type { JobFolder } from './job-context.js';
import { ProjectChecks, RED_FOR_MS } from './project-checks.js';
import { TimedCache } from '../support/timed-cache.js';

/** Watches the bases that issues have found red. */
export class BaseWatch {
  /** By issue: the branches as they were when its base last failed. */
  private readonly failures: TimedCache<number, string>;

  constructor(
    private readonly setup: MemberSetup,
    private readonly projects: Projects,
  ) {
    this.failures = new TimedCache(setup.ctx.clock, RED_FOR_MS);
  }

  /** Whether the base may pass by now. */
  async isDue(base: BaseCheck): Promise<boolean> {
    const last = this.failures.get(base.issue.number);
    if (last === undefined) return true;
    const branches = await this.projects.codeOf(base.project)?.repo.branches();
    return !branches || stateOf(branches, base) !== last;
  }

  /** Runs the checks on the base, unless their result is known. Undefined if that was cut short. */
  async check(
    base: BaseCheck,
    folder: JobFolder,
    signal: AbortSignal,
  ): Promise<BaseResult | undefined> {
    const { member, workspaceDir: workspace } = this.setup;
    const { number: issue } = base.issue;
    const code = this.projects.codeOf(base.project);
    this.failures.delete(issue);
    if (!code) return {};
    const { project } = code.repo;
    if (project.checks.length + project.setup.length === 0) return {};
    const branches = await code.repo.branches();
    const tip = await code.target(branches, base.parent);
    if (tip === 'raced') return undefined;
    const checks = new ProjectChecks(folder, code, { workspace, about: { member, issue }, signal });
    const result = await checks.checkBase({ start: tip, base: tip, main: branches.main });
    if (result.redBase) this.failures.set(issue, stateOf(branches, base));
    return signal.aborted ? undefined : result;
  }
}

function stateOf(branches: Branches, { parent }: BaseCheck): string {
  return `${branches.main.commit} ${targetOf(branches, parent).commit}`;
}
