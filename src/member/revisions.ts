import type { Next, Review, Revision } from '../process/next.js';
import { nextFor } from '../process/plan.js';
import { repositoryAt } from '../support/github.js';
import { shortHash } from '../support/hash.js';
import { githubServer } from '../support/secrets.js';
import type { MemberSetup } from './setup.js';
import type { Codebase } from './code/codebase.js';
import type { BoardState } from './planner.js';
import { type Branches, issueBranch } from './code/branches.js';
import type { Projects } from './code/projects.js';

/** How often a member looks at a project for an issue that only waits. */
export const RECHECK_MS = 5 * 60_000;
const FAILURE_KEPT_MS = 1000;

interface Listing {
  at: number;
  branches: Promise<Branches>;
  hasFailed?: boolean;
}

/** Looks up what the gates review: the tip of an issue's branch, and its files at the home. */
export class Revisions {
  private blobs = { head: '', byPath: new Map<string, string | undefined>() };
  private readonly listings = new Map<Codebase, Listing>();
  private readonly glances = new WeakMap<Review, { basis: unknown[]; next: Next }>();

  constructor(
    private readonly setup: MemberSetup,
    private readonly projects: Projects,
  ) {}

  /** Reads the files of many reviews in one call. */
  async preload(head: string, reviews: Review[]): Promise<void> {
    if (this.blobs.head !== head) this.blobs = { head, byPath: new Map() };
    const { byPath } = this.blobs;
    const paths = reviews.flatMap(({ files }) => files).filter((path) => !byPath.has(path));
    if (paths.length === 0) return;
    const files = await this.setup.clone.objects.list(head, ...paths);
    for (const path of paths) byPath.set(path, undefined);
    for (const { path, blob } of files) byPath.set(path, blob);
  }

  /** What is probably next, from branches that may be a few minutes old. Nothing acts on it. */
  async glance(board: BoardState, review: Review): Promise<Next> {
    const code = this.codeUnder(review);
    const branches = code && (await this.branchesOf(code, RECHECK_MS));
    const basis = [board.head, branches];
    const known = this.glances.get(review);
    if (known?.basis.every((part, index) => part === basis[index])) return known.next;
    const next = nextFor(board.view, review.issue, await this.revision(board, review, branches));
    this.glances.set(review, { basis, next });
    return next;
  }

  /** What is next, from the revision as it is now. */
  async resolve(board: BoardState, review: Review): Promise<Next> {
    const code = this.codeUnder(review);
    const branches = code && (await this.branchesOf(code, 0));
    const revision = await this.revision(board, review, branches);
    const isNews = revision.code !== review.asked;
    const link =
      code && branches?.of(review.issue.number) && isNews
        ? await this.linkToCode(code, review, branches.main.branch)
        : this.linkToFile(
            board.head,
            review.files.find((path) => !revision.missing?.includes(path)),
          );
    return nextFor(board.view, review.issue, { ...revision, link });
  }

  private codeUnder({ code, project }: Review): Codebase | undefined {
    return code ? this.projects.codeOf(project) : undefined;
  }

  /** A failure is kept for a moment, so that many waiting issues make one attempt between them. */
  private branchesOf(code: Codebase, maxAgeMs: number): Promise<Branches> {
    const { clock } = this.setup.ctx;
    const known = this.listings.get(code);
    const limit = Math.min(maxAgeMs, known?.hasFailed ? FAILURE_KEPT_MS : Infinity);
    if (known && Math.abs(clock.now() - known.at) < limit) return known.branches;
    const listing: Listing = { at: clock.now(), branches: code.repo.branches() };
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

  private async linkToCode(code: Codebase, { issue }: Review, main: string): Promise<string> {
    const pull = await code.pulls.open(issue, main);
    const diff = `git diff origin/${main}...origin/${issueBranch(issue.number)}`;
    return pull?.url ?? `\`git fetch && ${diff}\` in a clone of ${code.repo.project.name}`;
  }

  private linkToFile(head: string, path: string | undefined): string | undefined {
    const { ctx, clone } = this.setup;
    const place = repositoryAt(ctx.env, clone.home.url);
    if (!place || path === undefined) return undefined;
    return `${githubServer(ctx.env)}/${place.owner}/${place.repo}/blob/${head}/${encodeURI(path)}`;
  }
}
