import { orRefusal, Refusal } from '../hosts/forge.js';
import type { Evidence } from '../process/facts.js';
import { historyOf } from '../history/history.js';
import type { Next, Review, Revision } from '../process/next.js';
import { nextFor } from '../process/plan.js';
import { CHECK_FAILED, ERROR } from '../process/process.js';
import { lastLookedAt } from '../process/request.js';
import { trustedThreads } from '../process/threads.js';
import { coveringParent } from '../process/view.js';
import { shortHash } from '../support/hash.js';
import { type Branches, targetOf, type Tip } from '../project/branches.js';
import type { Codebase } from '../project/codebase.js';
import type { Projects } from '../project/projects.js';
import { RECHECK_MS } from '../workspace/pace.js';
import type { BoardState } from './planner.js';
import { codeEvidence, documentEvidence } from '../project/review/gather.js';
import { lookUpCi, withLogs } from '../project/review/look-up-ci.js';
import { PullWatch } from '../project/review/pull-watch.js';
import type { MemberSetup } from '../workspace/setup.js';

const FAILURE_KEPT_MS = 1000;

interface CachedBranches {
  at: number;
  branches: Promise<Branches>;
  hasFailed?: boolean;
}

/** The code that a gate reviews. */
interface ReviewedCode {
  code: Codebase;
  branches: Branches;
  tip: Tip | undefined;
  base: Tip;
}

/** Looks up what the gates review: an issue's branch, pull request and CI, and its files at the home. */
export class Revisions {
  private blobs = { head: '', byPath: new Map<string, string | undefined>() };
  private readonly listings = new Map<Codebase, CachedBranches>();
  private readonly glances = new WeakMap<Review, { basis: unknown[]; next: Next }>();
  private readonly watch: PullWatch;

  constructor(
    private readonly setup: MemberSetup,
    private readonly projects: Projects,
  ) {
    this.watch = new PullWatch(setup.ctx.clock);
  }

  /** Comes before the glances at one view of the board. */
  async begin(head: string, reviews: Review[]): Promise<void> {
    this.watch.beginScan(new Set(reviews.map(({ issue }) => issue.number)));
    await this.preload(head, reviews);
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
  async glance(board: BoardState, review: Review): Promise<Next> {
    const { issue } = review;
    let place = await this.reviewedCode(board, review, RECHECK_MS);
    const lookup = place && (await this.watch.pullOf(place.code, issue, place.base, place.tip));
    const { pull } = lookup ?? {};
    if (pull?.state === 'open' && pull.headCommit !== place?.tip?.commit) {
      place = await this.reviewedCode(board, review, 0);
    }
    const tested = review.merges && pull?.state !== 'merged' && place?.tip;
    const ci =
      place && tested
        ? await this.watch.ciOf(place.code, review, { tip: tested, base: place.base, pull })
        : undefined;
    const basis = [board.head, place?.branches, lookup, ci];
    const known = this.glances.get(review);
    if (known?.basis.every((part, index) => part === basis[index])) return known.next;
    const revision = await this.revision(board, review, place?.branches);
    const next = nextFor(board.view, issue, { ...revision, ...lookup, ci });
    this.glances.set(review, { basis, next });
    return next;
  }

  /** What is next, from all as it is now. Only the holder of the issue's claim calls this. */
  async resolve(board: BoardState, review: Review): Promise<Next> {
    const { issue } = review;
    this.watch.forget(issue.number);
    const place = await this.reviewedCode(board, review, 0);
    const revision = {
      ...(await this.revision(board, review, place?.branches)),
      ...(place && (await this.onForge(review, place))),
    };
    const next = nextFor(board.view, issue, revision);
    const note = next.type === 'step' ? next.change.comments[0]?.note : undefined;
    const { pull, ci } = revision;
    if (note?.outcome === CHECK_FAILED && place && ci) {
      return nextFor(board.view, issue, { ...revision, ci: await withLogs(place.code, ci) });
    }
    const threads =
      note && place && pull && (await orRefusal(place.code.pulls.answeredThreads(issue, pull)));
    if (note?.type !== 'request') return next;
    const evidence = await this.evidence(board, review, place, revision.missing);
    if (threads && !(threads instanceof Refusal)) {
      evidence.openThreads = trustedThreads(threads, issue, board.view.approvers).length;
    }
    const since = evidence.since ? ', or with `--since-review`' : '';
    const hasDiff = place?.tip !== undefined || evidence.documents.length > 0;
    const command = hasDiff ? `\`botminter board diff ${issue.number}\`${since}` : undefined;
    const link = [pull?.url, command].filter(Boolean).join(' or ');
    const head = review.files.length > 0 ? board.head : undefined;
    return nextFor(board.view, issue, { ...revision, evidence, link, head });
  }

  /** A branch that has no pull request gets one here, before its first request. */
  private async onForge(
    { issue, merges, asked }: Review,
    { code, tip, base }: ReviewedCode,
  ): Promise<Pick<Revision, 'pull' | 'unread' | 'ci'>> {
    const { pulls, repo } = code;
    if (!pulls.forge.hasPulls) return {};
    let found = await pulls.read(issue, base.branch, tip);
    if (!found.pull && found.unread === undefined && tip && tip.commit !== asked) {
      await repo.fetch(tip, base);
      const opened =
        !(await repo.contains(base.commit, tip.commit)) && (await pulls.open(issue, base.branch));
      if (opened) found = { pull: { ...opened, replies: [] } };
    }
    const { pull } = found;
    const isTested = merges && tip && pull?.state !== 'merged';
    return { ...found, ci: isTested ? await lookUpCi(code, { tip, base, pull }) : undefined };
  }

  private async evidence(
    { view: { process }, head }: BoardState,
    { issue, at, files, merges }: Review,
    place: ReviewedCode | undefined,
    missing: string[] = [],
  ): Promise<Evidence> {
    const history = historyOf(issue);
    const seen = lastLookedAt(history, at);
    const hasChildren = history.some(
      ({ from = '' }) => process.statuses[from]?.auto === 'children-closed',
    );
    const children = merges && hasChildren ? await this.setup.board.children(issue.number) : [];
    const written = files.filter((path) => !missing.includes(path));
    return {
      children,
      ...(await documentEvidence(this.setup, head, written, seen)),
      ...(place && (await codeEvidence(place.code, { ...place, process, issue, children, seen }))),
    };
  }

  private async reviewedCode(
    { view }: BoardState,
    review: Review,
    maxAgeMs: number,
  ): Promise<ReviewedCode | undefined> {
    const code = this.codeUnder(review);
    if (!code) return undefined;
    const branches = await this.branchesOf(code, maxAgeMs);
    const base = targetOf(branches, coveringParent(view, review.issue)?.number);
    return { code, branches, base, tip: branches.of(review.issue.number) };
  }

  /** In `error` only a pull request can tell anything new. */
  private codeUnder({ at, code, project }: Review): Codebase | undefined {
    const found = code ? this.projects.codeOf(project) : undefined;
    return at !== ERROR || found?.pulls.forge.hasPulls ? found : undefined;
  }

  /** A failure is kept for a moment, so that many waiting issues make one attempt between them. */
  private branchesOf(code: Codebase, maxAgeMs: number): Promise<Branches> {
    const { clock } = this.setup.ctx;
    const known = this.listings.get(code);
    const limit = Math.min(maxAgeMs, known?.hasFailed ? FAILURE_KEPT_MS : Infinity);
    if (known && Math.abs(clock.now() - known.at) < limit) return known.branches;
    const listing: CachedBranches = { at: clock.now(), branches: code.repo.branches() };
    listing.branches.catch(() => Object.assign(listing, { at: clock.now(), hasFailed: true }));
    this.listings.set(code, listing);
    return listing.branches;
  }

  private async revision(
    { head }: BoardState,
    review: Review,
    branches: Branches | undefined,
  ): Promise<Revision> {
    await this.preload(head, [review]);
    const blobs = review.files.map((path) => this.blobs.byPath.get(path));
    return {
      files: blobs.length > 0 ? shortHash(blobs.join()) : undefined,
      missing: review.files.filter((_, index) => blobs[index] === undefined),
      code: branches && (await this.commitUnder(review, branches)),
    };
  }

  /** A server may delete a branch once it is merged. That changes nothing of what was reviewed. */
  private async commitUnder(review: Review, branches: Branches): Promise<string | undefined> {
    const { issue, asked } = review;
    const tip = branches.of(issue.number);
    if (tip || asked === undefined) return tip?.commit;
    const isMerged = await this.codeUnder(review)?.hasMerged(issue.number, asked, branches.main);
    return isMerged ? asked : undefined;
  }
}
