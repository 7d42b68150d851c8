import type { Issue } from '../board/board.js';
import { DEFAULT_HAT_TIMEOUT_SECONDS } from '../loop/config/schema.js';
import type { Job } from '../process/next.js';
import { isClosingSettled } from '../process/pull-request.js';
import type { Check } from '../run/checks.js';
import { checkEnvironment } from '../run/environment.js';
import { UserError } from '../support/errors.js';
import { pushRefusalIn } from '../hosts/push-refusal.js';
import { oneLine } from '../support/text.js';
import type { MemberSetup } from '../workspace/setup.js';
import { IssuePulls } from './review/issue-pulls.js';
import { withBlockersCode } from './blockers-code.js';
import { CheckResults } from './check-results.js';
import type { Checkout } from './checkout.js';
import { citation } from './closing-keywords.js';
import { type HandBack, handBack } from './hand-back.js';
import { type BranchBase, type Branches, issueBranch, targetOf, type Tip } from './branches.js';
import { mergeKeepingBoth } from './keep-both.js';
import { ProjectHosts } from './project-hosts.js';
import { type Project, ProjectRepo, type RepoSetup } from './project-repo.js';
import { hatCanFix } from './push-refusal.js';
import { Rescue } from './rescue.js';
import { findSquash } from './squash.js';
import { takeIn } from './take-in.js';

export const MAX_RACES = 10;

export const CODE_FOLDER = 'code';

/** Relative to a job's folder. */
export function codeFolder(project: string): string {
  return `${CODE_FOLDER}/${project}`;
}

/** Why work is not on its issue's branch, and where it is. */
interface Undelivered {
  reason: string;
  /** Another hat would meet the same. */
  needsPerson?: boolean;
}

/** A project's code, from the start of a hat until its work is on the server. */
export class Codebase {
  readonly repo: ProjectRepo;
  readonly pulls: IssuePulls;
  readonly results: CheckResults;
  readonly hosts: ProjectHosts;
  readonly rescue: Rescue;

  constructor(
    private readonly setup: RepoSetup & Pick<MemberSetup, 'teamConfig'>,
    project: Project,
  ) {
    this.repo = new ProjectRepo(setup, project);
    this.pulls = new IssuePulls(this.repo, setup.teamConfig);
    this.results = new CheckResults(this.repo);
    this.hosts = new ProjectHosts(this.repo);
    this.rescue = new Rescue(this.repo);
  }

  /** The project's checks or its setup. They have one environment, after a hat and at a merge. */
  commands(kind: Check['kind'], { dir: cwd, reach }: Checkout): Check[] {
    const {
      checks,
      setup,
      check_timeout_seconds = DEFAULT_HAT_TIMEOUT_SECONDS,
    } = this.repo.project;
    const env = checkEnvironment(this.setup.ctx.env, this.setup.config.cli.env);
    const timeoutMs = check_timeout_seconds * 1000;
    return (kind === 'check' ? checks : setup).map((command) => ({
      kind,
      command,
      cwd,
      env,
      timeoutMs,
      reach,
    }));
  }

  /**
   * Fetches the commits that a job starts from, which hold the code of its blockers. A hat that
   * writes starts with its base merged in, unless that conflicts.
   */
  async branchBase({ issue: { number }, parent, blockers = [], ...job }: Job): Promise<BranchBase> {
    const { repo } = this;
    const writes = job.code === 'write';
    for (let races = 0; races < MAX_RACES; races++) {
      const branches = await repo.branches();
      const { main } = branches;
      const own = branches.of(number);
      const sources = blockers.map((each) => ({ ...each, tip: targetOf(branches, each.into) }));
      const pushed = branches.rescuedOf(number);
      const tips = [main, targetOf(branches, parent), ...(own ? [own] : [])];
      await repo.fetch(...tips, ...pushed, ...sources.map(({ tip }) => tip));
      const base =
        writes || job.checks ? await this.target(branches, parent) : targetOf(branches, parent);
      if (base === 'raced') continue;
      const tip = own ?? { branch: issueBranch(number), commit: base.commit };
      const incoming = { commit: base.commit, name: base.branch, main };
      const taken = writes ? await takeIn(repo, tip, incoming) : { tip };
      if (taken === 'raced') continue;
      const from = { start: taken.tip, base, main, conflicts: taken.conflicts };
      const found = await withBlockersCode(repo, parent, from, sources);
      if (found === 'raced') continue;
      return { ...found, rescued: [...pushed, ...(await this.rescue.restore(number))] };
    }
    throw new UserError(`${issueBranch(number)} keeps changing. It is tried again.`);
  }

  /** The branch that an issue goes into. An epic's takes the default branch in first, unless that conflicts. */
  async target(branches: Branches, epic: number | undefined): Promise<Tip | 'raced'> {
    const { main } = branches;
    const tip = targetOf(branches, epic);
    await this.repo.fetch(main, tip);
    const taken = await takeIn(this.repo, tip, { commit: main.commit, name: main.branch, main });
    return taken === 'raced' ? taken : taken.tip;
  }

  /** Brings all that a hat did to its checkout into the member's own clone. */
  async collect(checkout: Checkout, { issue, hat }: Job, from: BranchBase): Promise<HandBack> {
    const { start } = from;
    const message = `${oneLine(issue.title)}\n\nThe work of ${hat}.\n\n${citation(issue)}`;
    // The checkout borrows its objects, which a clone that was deleted meanwhile must get again.
    await this.repo.fetch(start, from.base);
    return handBack(this.repo, checkout, from, message);
  }

  /** Puts a hat's work on its issue's branch. Returns why not, if it cannot go there. */
  async deliver(
    issue: Issue,
    { start, base }: BranchBase,
    work: string,
  ): Promise<Undelivered | undefined> {
    const objection = await this.rescue.whyNotPushed(work);
    if (objection) {
      const place = await this.rescue.save(issue.number, work);
      return { reason: `${objection}. The work is kept on ${place}` };
    }
    for (let races = 0, commit = work; races < MAX_RACES; races++) {
      const pushed = await this.repo.push(commit, start.branch);
      if (pushed.kind === 'refused' && pushed.isJammed) {
        const place = await this.rescue.save(issue.number, work);
        throw new UserError(
          `The project's server cannot move ${start.branch}: ${pushed.reason}. Put that right there, and the push is tried again. The work is kept on ${place}.`,
        );
      }
      if (pushed.kind === 'refused') {
        const updated =
          pushRefusalIn(pushed.reason) === 'workflows' && (await this.withMain(commit, start));
        if (updated) {
          commit = updated;
          continue;
        }
        const needsPerson = !hatCanFix(pushed.reason);
        // A rule may hold for the issue's branch alone, and this machine may be gone by the reply.
        const refusal = needsPerson ? undefined : pushed.reason;
        const place = await this.rescue.save(issue.number, work, refusal);
        const reason = `The server refused the push: ${pushed.reason}. The work is kept on ${place}`;
        return { reason, needsPerson };
      }
      const theirs = pushed.kind === 'behind' && (await this.fetchBranch(issue.number));
      if (pushed.kind === 'pushed' || (theirs && (await this.repo.contains(theirs, work)))) {
        await this.rescue.dropWithin(issue.number, work);
        await this.show(issue, base);
        return undefined;
      }
      if (!theirs) continue;
      const { tree, conflicts } = await this.repo.mergeTree(theirs, commit);
      if (conflicts) {
        const place = await this.rescue.save(issue.number, work);
        return {
          reason: `Somebody pushed to ${start.branch} meanwhile, and ${conflicts.join(', ')} conflict. The work is kept on ${place}`,
        };
      }
      commit = await this.repo.commitTree(tree, [theirs, commit], `Merge work on ${start.branch}`);
    }
    throw new UserError(`${start.branch} keeps changing. The push is tried again.`);
  }

  /** Whether `commit` has reached `target`, also by a pull request that was squashed. */
  async hasMerged(issue: number, commit: string, target: Tip): Promise<boolean> {
    await this.repo.fetch(target);
    if (await this.repo.contains(target.commit, commit)) return true;
    if (await findSquash(this.repo, commit, target.commit)) return true;
    const pull = await this.pulls.find(issue, target.branch);
    return pull?.state === 'merged' && pull.headCommit === commit;
  }

  /** The commit of `target` that merged `commit`. A fast-forward or a rebase leaves none. */
  async findMerge(commit: string, target: Tip): Promise<string | undefined> {
    const flags = ['--first-parent', '--merges', '--parents'];
    const merges = await this.repo.git.attempt(['rev-list', ...flags, target.commit, `^${commit}`]);
    const merge = merges.stdout.split('\n').find((line) => line.endsWith(` ${commit}`));
    return merge?.split(' ')[0] ?? findSquash(this.repo, commit, target.commit);
  }

  /**
   * A token that may not change workflows may push only those that a branch has, which the default
   * branch's old ones no longer are. Undefined if merging that branch in cannot help.
   */
  private async withMain(commit: string, { branch }: Tip): Promise<string | undefined> {
    const { repo } = this;
    const { main } = await repo.branches();
    await repo.fetch(main);
    if (await repo.contains(commit, main.commit)) return undefined;
    const { tree, conflicts } = await mergeKeepingBoth(repo, [main.commit, commit], main.commit);
    if (conflicts) return undefined;
    return repo.commitTree(tree, [commit, main.commit], `Merge ${main.branch} into ${branch}`);
  }

  private async fetchBranch(issue: number): Promise<string | undefined> {
    const tip = (await this.repo.branches()).of(issue);
    if (tip) await this.repo.fetch(tip);
    return tip?.commit;
  }

  /** The work is safe by now, and the gate opens a pull request that is missing. So this only warns. */
  private async show(issue: Issue, base: Tip): Promise<void> {
    if (!this.pulls.forge.hasPulls) return;
    try {
      const pull = await this.pulls.find(issue.number, base.branch);
      // Whoever has closed it is asked first.
      if (pull?.state === 'open' || (pull?.state === 'closed' && !isClosingSettled(issue, pull)))
        return;
      // A pull request needs its base. If the epic's branch is there already, this changes nothing.
      const isEpic = issue.parent !== undefined && base.branch === issueBranch(issue.parent);
      if (isEpic) await this.repo.push(base.commit, base.branch);
      await this.pulls.open(issue, base.branch);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      this.setup.ctx.report.warn(error.message);
    }
  }
}
