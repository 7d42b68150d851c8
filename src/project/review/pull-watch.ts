import type { Issue } from '../../board/board.js';
import { orRefusal, Refusal } from '../../hosts/forge.js';
import { jobsThat, standingCiWait } from '../../process/ci.js';
import type { Ci } from '../../process/facts.js';
import { historyOf } from '../../history/history.js';
import type { Review } from '../../process/next.js';
import { type Clock, steadyNow } from '../../support/clock.js';
import { TimedCache } from '../../support/timed-cache.js';
import { issueBranch, type Tip } from '../branches.js';
import type { Codebase } from '../codebase.js';
import { RECHECK_MS } from '../../workspace/pace.js';
import type { PullLookup } from './issue-pulls.js';
import { lookUpCi } from './look-up-ci.js';

/** A pull request's time is in whole seconds, so a change just after a read may not move it. */
const SETTLE_MS = 5000;

interface Watched {
  version: string | undefined;
  lookup: PullLookup;
  recheckAt: number;
  isDue?: boolean;
}

/**
 * Remembers the pull requests and the CI of the issues that wait at a gate. A scan makes one free
 * request for each project, and reads what has changed, and one other in case a change has not shown.
 */
export class PullWatch {
  private readonly pulls = new Map<number, Watched>();
  private readonly results: TimedCache<number, { commit: string; ci: Ci | undefined }>;
  private readonly activity = new Map<Codebase, Promise<Map<string, string> | Refusal>>();

  constructor(private readonly clock: Clock) {
    this.results = new TimedCache(clock, RECHECK_MS);
  }

  beginScan(waiting: Set<number>): void {
    this.activity.clear();
    for (const number of this.pulls.keys()) {
      if (!waiting.has(number)) this.forget(number);
    }
    const [oldest] = [...this.pulls.values()].sort((a, b) => a.recheckAt - b.recheckAt);
    if (oldest) oldest.isDue = oldest.recheckAt <= steadyNow(this.clock);
  }

  forget(issue: number): void {
    this.pulls.delete(issue);
    this.results.delete(issue);
  }

  async pullOf(code: Codebase, issue: Issue, base: Tip, tip: Tip | undefined): Promise<PullLookup> {
    const asked = this.activity.get(code) ?? orRefusal(code.pulls.forge.activity());
    this.activity.set(code, asked);
    const activity = await asked;
    const known = this.pulls.get(issue.number);
    const listed =
      activity instanceof Refusal ? undefined : activity.get(issueBranch(issue.number));
    const version = listed ?? known?.version;
    const isSame = known !== undefined && known.version === version;
    if (isSame && !known.isDue) return known.lookup;
    const lookup = await code.pulls.read(issue, base.branch, tip);
    const recheckAt = steadyNow(this.clock) + (isSame || !lookup.pull ? RECHECK_MS : SETTLE_MS);
    this.pulls.set(issue.number, { version, lookup, recheckAt });
    return lookup;
  }

  /** CI does not show in a pull request's time. It is read at each scan while the gate waits for it. */
  async ciOf(
    code: Codebase,
    { issue, asked }: Review,
    under: Parameters<typeof lookUpCi>[1],
  ): Promise<Ci | undefined> {
    const { commit } = under.tip;
    const known = this.results.get(issue.number);
    const isAtRest =
      known?.commit === commit &&
      asked?.commit === commit &&
      jobsThat(known.ci, 'running').length === 0 &&
      !standingCiWait(historyOf(issue));
    if (isAtRest) return known.ci;
    const ci = await lookUpCi(code, under);
    this.results.set(issue.number, { commit, ci });
    return ci;
  }
}
