import type { Issue } from '../../board/board.js';
import type { Context } from '../../support/context.js';
import { findPullRequest, openPullRequest, type PullRequest } from '../../support/github-pulls.js';
import { GitHub, GitHubError, repositoryAt } from '../../support/github.js';
import { oneLine } from '../../support/text.js';
import { issueBranch } from './branches.js';
import { withoutClosingKeywords } from './closing-keywords.js';
import type { ProjectRepo } from './project-repo.js';

/**
 * A project's pull requests, where it is on the GitHub server. Branches carry the work and pull
 * requests only show it, so a refusal is a warning and holds nothing up.
 */
export class PullRequests {
  private readonly github: GitHub;
  private readonly place: { owner: string; repo: string } | undefined;
  private lastWarning = '';

  constructor(
    private readonly ctx: Context,
    { project, token }: ProjectRepo,
  ) {
    this.github = new GitHub(ctx, token);
    this.place = repositoryAt(ctx.env, project.url);
  }

  get areOffered(): boolean {
    return this.place !== undefined;
  }

  find(issue: number, base: string): Promise<PullRequest | undefined> {
    const head = issueBranch(issue);
    return this.ask((place) => findPullRequest(this.github, { ...place, head, base }));
  }

  open(issue: Issue, base: string): Promise<PullRequest | undefined> {
    const head = issueBranch(issue.number);
    const body = `The work on ${issue.url ?? `issue ${issue.number}`}. Give your verdict on that issue, not here.`;
    // GitHub puts the title into the commit that a person merges it with.
    const title = withoutClosingKeywords(oneLine(issue.title));
    return this.ask((place) => openPullRequest(this.github, { ...place, head, base, title, body }));
  }

  /** A token that may bypass the rules would get its push through, so we ask first. */
  async isProtected(branch: string): Promise<boolean> {
    const found = await this.ask((place) =>
      this.github.cached<{ protected: boolean }>(
        'GET /repos/{owner}/{repo}/branches/{branch}',
        { ...place, branch },
        { to: `see whether ${branch} is protected`, permission: 'contents: read' },
      ),
    );
    return found?.protected ?? false;
  }

  private async ask<T>(
    request: (place: { owner: string; repo: string }) => Promise<T>,
  ): Promise<T | undefined> {
    try {
      return this.place && (await request(this.place));
    } catch (error) {
      if (!(error instanceof GitHubError)) throw error;
      if (error.message !== this.lastWarning) this.ctx.report.warn(error.message);
      this.lastWarning = error.message;
      return undefined;
    }
  }
}
