import { type GitHub, hasStatus } from './github.js';

/** Two branches of one repo. */
interface Branches {
  owner: string;
  repo: string;
  head: string;
  base: string;
}

export interface PullRequest {
  number: number;
  url: string;
  state: 'open' | 'merged' | 'closed';
  headSha: string;
}

interface PullJson {
  number: number;
  html_url: string;
  state: 'open' | 'closed';
  merged_at: string | null;
  head: { sha: string };
}

/** The open pull request between two branches, or else the newest one. */
export async function findPullRequest(
  github: GitHub,
  { owner, repo, head, base }: Branches,
): Promise<PullRequest | undefined> {
  const pulls = await github.cached<PullJson[]>(
    'GET /repos/{owner}/{repo}/pulls',
    { owner, repo, head: `${owner}:${head}`, base, state: 'all' },
    { to: `read the pull requests of ${owner}/${repo}`, permission: 'pull-requests: read' },
  );
  const pull = pulls.find(({ state }) => state === 'open') ?? pulls[0];
  return pull && pullRequestOf(pull);
}

/** Safe to repeat: returns the pull request that is already open, if there is one. */
export async function openPullRequest(
  github: GitHub,
  { title, body, ...branches }: Branches & { title: string; body: string },
): Promise<PullRequest> {
  const known = await findPullRequest(github, branches);
  if (known?.state === 'open') return known;
  const need = {
    to: `open a pull request in ${branches.owner}/${branches.repo}`,
    permission:
      "pull-requests: write (GITHUB_TOKEN also needs 'Allow GitHub Actions to create and approve " +
      "pull requests' under Settings > Actions)",
  };
  try {
    const route = 'POST /repos/{owner}/{repo}/pulls';
    return pullRequestOf(await github.rest<PullJson>(route, { ...branches, title, body }, need));
  } catch (error) {
    // Somebody else may have opened it meanwhile.
    const rival = hasStatus(error, 422) ? await findPullRequest(github, branches) : undefined;
    if (rival?.state === 'open') return rival;
    throw error;
  }
}

function pullRequestOf(pull: PullJson): PullRequest {
  const state = pull.merged_at ? 'merged' : pull.state;
  return { number: pull.number, url: pull.html_url, state, headSha: pull.head.sha };
}
