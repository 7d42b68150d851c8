import pLimit from 'p-limit';
import type { Issue } from '../board/board.js';
import { readClaims } from '../job/claim-record.js';
import type { HeldClaim } from '../job/held-claim.js';
import { budgetLeft, type Family, rootOf, withinBudget } from '../process/issue-budget.js';
import type { Job, PlannedStep, Wait } from '../process/next.js';
import { kindOf } from '../process/process.js';
import type { View } from '../process/view.js';
import type { Allowance } from '../run/budget.js';
import { utcStamp } from '../support/clock.js';
import { own } from '../support/own.js';
import { slotsAt } from '../team/team-state.js';
import type { MemberSetup } from '../workspace/setup.js';

/**
 * Holds a member's jobs to `issue_budget_usd`. Costs are read from the board, and the shares of the
 * hats at work from their claims, so both are every member's.
 */
export class IssueBudgets {
  /** By issue: the shares that it waits for. */
  private readonly waits = new Map<number, string[]>();
  /** Two slots that asked at once could each make the other withdraw, again and again. */
  private readonly inTurn = pLimit(1);

  constructor(private readonly setup: MemberSetup) {}

  /** Keeps a job from being claimed again until a share that it waits for is given up or lowered. */
  pauseReason({ issue }: Job): string | undefined {
    return this.waits.has(issue.number)
      ? "hats at work hold the rest of an issue's budget"
      : undefined;
  }

  /** It costs nothing while no job waits. */
  async endWaits(): Promise<void> {
    if (this.waits.size === 0) return;
    const held = sharesIn(await readClaims(this.setup.clone));
    for (const [issue, shares] of this.waits) {
      if (!shares.every((share) => held.includes(share))) this.waits.delete(issue);
    }
  }

  /** The job with the share that it is to ask for, or what happens in its place. */
  async plan(
    { view, head }: { view: View; head: string },
    job: Job,
  ): Promise<Job | PlannedStep | Wait> {
    const { clone, teamConfig } = this.setup;
    if (teamConfig.issue_budget_usd === Infinity) return job;
    const family = await this.familyOf(view, job);
    const workable = family.issues.filter(
      ({ number }) => view.open.has(number) && !view.children.has(number),
    ).length;
    const atOnce = workable > 1 ? Math.min(workable, await slotsAt(clone, head)) : 1;
    const next = withinBudget(view, job, family, atOnce);
    if (next.type === 'wait') this.waits.set(job.issue.number, sharesIn(family.claims));
    return next;
  }

  /** Says in its claim that a job's agent starts, and from then on what it costs. False if it must not start. */
  async begin(
    view: View,
    job: Job,
    claim: HeldClaim,
    allowance: Allowance,
    id: string,
  ): Promise<boolean> {
    const { ctx } = this.setup;
    const start = utcStamp(ctx.clock.now());
    const run = { id, kind: 'agent', hat: job.hat, start, isConfined: !!ctx.sandbox } as const;
    allowance.onCost = (usd, hasEnded) => {
      const cost = usd > 0 ? { usd, isExact: false } : undefined;
      claim.note({ run: { ...run, cost }, ...(hasEnded && { shareUsd: undefined }) });
    };
    claim.note({ run });
    if (job.budgetUsd !== undefined) {
      allowance.cap(job.budgetUsd);
      claim.note({ shareUsd: allowance.usd });
      if (view.children.has(rootOf(view, job.issue).number)) {
        return this.inTurn(() => this.reserve(view, job, claim, allowance));
      }
    }
    // A home that is away just now does not hold a lone hat back: the claim has a timeout to live.
    return claim.renew({ isRunning: true }).catch(() => true);
  }

  /**
   * Shows the share to all, and only then looks at theirs. So of two members that ask at once, at
   * least one sees the other's share, and takes no more than that leaves.
   */
  private async reserve(
    view: View,
    job: Job,
    claim: HeldClaim,
    allowance: Allowance,
  ): Promise<boolean> {
    if (!(await claim.renew({ isRunning: true }))) return false;
    const asked = allowance.usd ?? 0;
    const { freeUsd } = budgetLeft(await this.familyOf(view, job));
    // With much less than it has asked for, a hat would only be cut short.
    const isGranted = freeUsd >= asked / 2;
    if (isGranted) allowance.cap(freeUsd);
    claim.note(isGranted ? { shareUsd: allowance.usd } : { shareUsd: undefined, isRunning: false });
    await claim.pushRunningFlag();
    return isGranted;
  }

  /** The claims are read first, so that a hat which ends meanwhile is counted in one or the other. */
  private async familyOf(view: View, job: Job): Promise<Family> {
    const { board, teamConfig } = this.setup;
    const listed = rootOf(view, job.issue);
    const isShared = view.children.has(listed.number);
    const claims = isShared ? await readClaims(this.setup.clone) : [];
    const isOwn = listed.number === job.issue.number;
    const root = isOwn ? job.issue : ((await board.issue(listed.number)) ?? listed);
    const issues = new Map([[root.number, root]]);
    for (const issue of issues.values()) {
      if (!view.children.has(issue.number) && !filesChildren(view, issue)) continue;
      for (const child of await board.children(issue.number)) {
        if (!issues.has(child.number)) issues.set(child.number, child);
      }
    }
    // A list can lag behind the issue in hand.
    if (!issues.has(job.issue.number)) issues.set(job.issue.number, job.issue);
    return {
      root,
      budgetUsd: teamConfig.issue_budget_usd,
      issues: [...issues.values()],
      claims: claims.filter(({ issue }) => issue !== job.issue.number && issues.has(issue)),
    };
  }
}

function sharesIn(claims: Family['claims']): string[] {
  return claims.flatMap(({ run, shareUsd }) =>
    run && shareUsd !== undefined ? `${run.id} ${shareUsd}` : [],
  );
}

function filesChildren({ process, routes }: View, issue: Issue): boolean {
  const edges = routes.get(kindOf(process, issue))?.edges ?? [];
  return edges.some(({ from }) => own(process.statuses, from)?.children.length);
}
