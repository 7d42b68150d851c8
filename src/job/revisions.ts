import { orRefusal, Refusal } from '../hosts/forge.js';
import type { WorkFacts } from '../process/facts.js';
import { historyOf } from '../history/history.js';
import type { GateCheck, Next, Review, Revision } from '../process/next.js';
import { nextFor } from '../process/plan.js';
import { CHECK_FAILED, ERROR } from '../process/process.js';
import { lastLookedAt } from '../process/request.js';
import { trustedThreads } from '../process/threads.js';
import { coveringParent } from '../process/view.js';
import { addsOf } from '../project/commit-log.js';
import { findMerge } from '../project/find-merge.js';
import { shortHash } from '../support/hash.js';
import { type Branches, targetOf, type Tip } from '../project/branches.js';
import type { Codebase } from '../project/codebase.js';
import type { Projects } from '../project/projects.js';
import { TimedCache } from '../support/timed-cache.js';
import { RECHECK_MS } from '../workspace/pace.js';
import type { BoardState } from './planner.js';
import { codeFacts, documentFacts, proofDue } from '../project/review/gather.js';
import { lookUpCi, withLogs } from '../project/review/look-up-ci.js';
import { PullWatch } from '../project/review/pull-watch.js';
import type { MemberSetup } from '../workspace/setup.js';

const FAILURE_KEPT_MS = 1000;

/** The code that a gate reviews. */
interface ReviewedCode {
  code: Codebase;
  branches: Branches;
  tip: Tip | undefined;
  base: Tip;
}

type CommitFacts = Pick<Revision, 'code' | 'target' | 'merged'>;

/** Looks up what the gates review: an issue's branch, pull request and CI, and its files at the home. */
export class Revisions {
  private blobs = { head: '', byPath: new Map<string, string | undefined>() };
  private readonly listings: TimedCache<Codebase, Promise<Branches>>;
  private readonly previews = new WeakMap<Review, { basis: unknown[]; next: Next }>();
  /** By issue and step, for one listing of the branches. */
  private readonly commits = new WeakMap<Branches, Map<string, CommitFacts>>();
  /** By issue: the check that its request waits for. Only a fresh look finds one. */
  private readonly dueChecks = new Map<number, GateCheck>();
  private readonly watch: PullWatch;

  constructor(
    private readonly setup: Pick<MemberSetup, 'ctx' | 'clone' | 'board'>,
    private readonly projects: Projects,
  ) {
    this.listings = new TimedCache(setup.ctx.clock, RECHECK_MS);
    this.watch = new PullWatch(setup.ctx.clock);
  }

  /** Comes before the previews of one view of the board. */
  async begin(head: string, reviews: Review[]): Promise<void> {
    this.watch.beginScan(new Set(reviews.map(({ issue }) => issue.number)));
    await this.preload(head, reviews);
    for (const code of new Set(reviews.flatMap((review) => this.codeUnder(review) ?? []))) {
      const own = reviews.filter((review) => this.codeUnder(review) === code);
      await this.watch.survey(code, own);
    }
  }

  /** Reads the files of many reviews in one call. */
  private async preload(head: string, reviews: Review[]): Promise<void> {
    if (this.blobs.head !== head) this.blobs = { head, byPath: new Map() };
    const { byPath } = this.blobs;
    const paths = reviews.flatMap(({ files }) => files).filter((path) => !byPath.has(path));
    if (paths.length === 0) return;
    const files = await this.setup.clone.objects.list(head, ...paths);
    for (const path of paths) byPath.set(path, undefined);
    for (const { path, blob } of files) byPath.set(path, blob);
  }

  /** What is probably next, from facts that may be a few minutes old. Nothing acts on it. */
  async previewFromCache(board: BoardState, review: Review): Promise<Next> {
    const { issue } = review;
    if (review.rival !== undefined) return this.behindRival(board, review);
    let place = await this.reviewedCode(board, review, { mayBeCached: true });
    const lookup = place && (await this.watch.pullOf(place.code, issue, place.base, place.tip));
    const { pull } = lookup ?? {};
    if (pull?.state === 'open' && pull.headCommit !== place?.tip?.commit) {
      place = await this.reviewedCode(board, review);
    }
    const check = this.dueChecks.get(issue.number);
    if (check && check.commit === place?.tip?.commit) return { ...check, issue };
    const tested = review.merges && pull?.state !== 'merged' && place?.tip;
    const ci =
      place && tested
        ? await this.watch.ciOf(place.code, review, { tip: tested, base: place.base, pull })
        : undefined;
    const basis = [board.head, place?.branches, lookup, ci];
    const known = this.previews.get(review);
    if (known?.basis.every((part, index) => part === basis[index])) return known.next;
    const revision = {
      ...(await this.files(board, review)),
      ...(place && (await this.knownCommit(review, place))),
    };
    const next = nextFor(board.view, issue, { ...revision, ...lookup, ci });
    this.previews.set(review, { basis, next });
    return next;
  }

  /** Re-reads the branch, pull request and CI, then decides. Only the holder of the issue's claim calls this. */
  async decideFresh(board: BoardState, review: Review): Promise<Next> {
    const { issue } = review;
    if (review.rival !== undefined) return this.behindRival(board, review);
    this.watch.forget(issue.number);
    this.dueChecks.delete(issue.number);
    await this.codeUnder(review)?.clearBranchName(issue, coveringParent(board.view, issue)?.number);
    const place = await this.reviewedCode(board, review);
    const revision = {
      ...(await this.files(board, review)),
      ...(place && (await commitUnder(review, place))),
      ...(place && (await this.onForge(review, place))),
    };
    const { pull, ci } = revision;
    let next = nextFor(board.view, issue, revision);
    if (isSentBack(next) && place && ci) {
      // If no log can be had, it goes to the person after all.
      revision.ci = await withLogs(place.code, ci);
      next = nextFor(board.view, issue, revision);
      if (isSentBack(next)) return next;
    }
    const note = next.type === 'step' ? next.step : undefined;
    const threads =
      note && place && pull && (await orRefusal(place.code.pulls.answeredThreads(issue, pull)));
    const isUnbound = next.type === 'merge' && next.commit !== undefined && !review.asked?.target;
    if (note?.type !== 'request' && !isUnbound) return next;
    const facts = await this.facts(board, review, place, revision.missing);
    if (threads && !(threads instanceof Refusal)) {
      facts.openThreads = trustedThreads(threads, issue, board.view.approvers).length;
    }
    const since = facts.since ? ', or with `--since-review`' : '';
    const hasDiff = place?.tip !== undefined || facts.documents.length > 0;
    const command = hasDiff ? `\`botminter board diff ${issue.number}\`${since}` : undefined;
    const link = [pull?.url, command].filter(Boolean).join(' or ');
    const head = review.files.length > 0 ? board.head : undefined;
    const isMergedByHost = review.merges && place && pull?.state === 'open';
    const rules =
      isMergedByHost && (await orRefusal(place.code.pulls.forge.rules(place.base.branch)));
    const hostReview = rules && !(rules instanceof Refusal) ? rules.review : undefined;
    const decided = nextFor(board.view, issue, { ...revision, facts, link, head, hostReview });
    if (decided.type === 'gate-check') this.dueChecks.set(issue.number, decided);
    const awaitsProof = note?.type === 'request' && decided.type !== 'gate-check';
    return (
      (awaitsProof && place ? proofDue(place.code, { ...place, issue }, facts.code) : undefined) ??
      decided
    );
  }

  private async behindRival({ view }: BoardState, { issue, project }: Review): Promise<Next> {
    const open = await this.projects.codeOf(project)?.pulls.rivalsOf(issue, view.approvers);
    const rivals = (open ?? []).flatMap(({ url, holds }) => (holds ? url : []));
    return nextFor(view, issue, { rivals });
  }

  /** A branch that has no pull request gets one here, before its first request. */
  private async onForge(
    { issue, merges, asked }: Review,
    { code, tip, base }: ReviewedCode,
  ): Promise<Pick<Revision, 'pull' | 'unread' | 'ci'>> {
    const { pulls, repo } = code;
    if (!pulls.forge.hasPulls) return {};
    let found = await pulls.read(issue, base.branch, tip);
    if (!found.pull && found.unread === undefined && tip && tip.commit !== asked?.commit) {
      await repo.fetch(tip, base);
      const opened =
        !(await repo.contains(base.commit, tip.commit)) && (await pulls.open(issue, base));
      if (opened) found = { pull: { ...opened, replies: [] } };
    }
    const pull = found.pull && (await pulls.retitle(issue, base, found.pull));
    const isTested = merges && tip && pull?.state !== 'merged';
    return { ...found, pull, ci: isTested ? await lookUpCi(code, { tip, base, pull }) : undefined };
  }

  private async facts(
    { view: { process }, head }: BoardState,
    { issue, at, files, merges }: Review,
    place: ReviewedCode | undefined,
    missing: string[] = [],
  ): Promise<WorkFacts> {
    const history = historyOf(issue);
    const seen = lastLookedAt(history, at);
    const hasChildren = history.some(
      ({ from = '' }) => process.statuses[from]?.auto === 'children-closed',
    );
    const children = merges && hasChildren ? await this.setup.board.children(issue.number) : [];
    const written = files.filter((path) => !missing.includes(path));
    return {
      children,
      ...(await documentFacts(this.setup, head, written, seen)),
      ...(place && (await codeFacts(place.code, { ...place, process, issue, children, seen }))),
    };
  }

  private async reviewedCode(
    { view }: BoardState,
    review: Review,
    { mayBeCached = false } = {},
  ): Promise<ReviewedCode | undefined> {
    const code = this.codeUnder(review);
    if (!code) return undefined;
    const branches = await this.branchesOf(code, mayBeCached);
    const base = targetOf(branches, coveringParent(view, review.issue)?.number);
    return { code, branches, base, tip: branches.of(review.issue.number) };
  }

  /** In `error` only a pull request can tell anything new. */
  private codeUnder({ at, code, project }: Review): Codebase | undefined {
    const found = code ? this.projects.codeOf(project) : undefined;
    return at !== ERROR || found?.pulls.forge.hasPulls ? found : undefined;
  }

  /** A failure is kept for a moment, so that many waiting issues make one attempt between them. */
  private branchesOf(code: Codebase, mayBeCached: boolean): Promise<Branches> {
    const { listings } = this;
    const known = mayBeCached && listings.get(code);
    if (known) return known;
    const listing = listings.set(code, code.repo.branches());
    listing.catch(() => {
      if (listings.get(code) === listing) void listings.set(code, listing, FAILURE_KEPT_MS);
    });
    return listing;
  }

  private async files({ head }: BoardState, review: Review): Promise<Revision> {
    await this.preload(head, [review]);
    const blobs = review.files.map((path) => this.blobs.byPath.get(path));
    return {
      files: blobs.length > 0 ? shortHash(blobs.join()) : undefined,
      missing: review.files.filter((_, index) => blobs[index] === undefined),
    };
  }

  /** Starts git only for a commit that was asked about, and once for each listing of the branches. */
  private async knownCommit(review: Review, place: ReviewedCode): Promise<CommitFacts> {
    const { branches, tip } = place;
    const { issue, asked } = review;
    if (tip && (asked?.commit !== tip.commit || !asked.target)) return { code: tip.commit };
    const known = this.commits.get(branches) ?? new Map<string, CommitFacts>();
    const key = `${issue.number} ${historyOf(issue).length}`;
    const facts = known.get(key) ?? (await commitUnder(review, place));
    this.commits.set(branches, known.set(key, facts));
    return facts;
  }
}

function isSentBack(next: Next): boolean {
  return next.type === 'step' && next.step.outcome === CHECK_FAILED;
}

/** A server may delete a branch once it is merged. That changes nothing of what was reviewed. */
async function commitUnder(
  { issue, at, asked, lastCommit }: Review,
  { code, tip, base }: ReviewedCode,
): Promise<CommitFacts> {
  const commit = tip?.commit ?? lastCommit;
  if (at === ERROR || commit === undefined) return {};
  const { repo } = code;
  const find = (): ReturnType<typeof findMerge> =>
    findMerge(code, { issue: issue.number, source: commit, byChanges: !tip }, base);
  if (!tip) {
    const merged = await find();
    return merged ? { code: commit, merged } : {};
  }
  const shown = asked?.commit === commit ? asked.target : undefined;
  let adds = shown?.base === base.commit ? shown.adds : undefined;
  if (!adds) {
    await repo.fetch(tip, base);
    adds = await addsOf(repo.git, commit, base.commit);
  }
  // A branch that was only reset to its base adds nothing either.
  const isIn =
    adds.length === 0 &&
    asked?.target?.adds.length &&
    (shown !== undefined || (await repo.contains(base.commit, asked.commit ?? '')));
  return {
    code: commit,
    target: { remote: shortHash(repo.project.url), branch: base.branch, base: base.commit, adds },
    merged: isIn ? await find() : undefined,
  };
}
