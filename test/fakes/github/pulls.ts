import { HttpError } from './server.js';

/**
 * Pull requests between branches of one repo, kept in `repo.pulls`; needs `gitOverHttp`. A repo
 * with `actionsMayOpenPulls: false` has GitHub's default setting. The fake gains
 * `mergePull(fullName, number, { squash })`, which is a person pressing the button.
 */
export function pulls(github) {
  const tipOf = (repo, branch) =>
    github.git(repo.fullName, 'for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);

  const jsonOf = (repo, pull) => {
    if (pull.state === 'open') pull.headSha = tipOf(repo, pull.head) || pull.headSha;
    return {
      ...pull,
      html_url: `${github.url}/${repo.fullName}/pull/${pull.number}`,
      head: { ref: pull.head, sha: pull.headSha },
      base: { ref: pull.base },
    };
  };

  github.route('GET /repos/{owner}/{repo}/branches/{name*}', 'contents:read', (request) => {
    const { repo, params } = request;
    if (!tipOf(repo, params.name)) throw new HttpError(404, 'Branch not found');
    return { name: params.name, protected: (repo.protectedBranches ?? []).includes(params.name) };
  });

  github.route('GET /repos/{owner}/{repo}/pulls', 'pull_requests:read', ({ repo, query }) => {
    const { state = 'open', head, base } = query;
    return (repo.pulls ?? [])
      .filter((pull) => state === 'all' || pull.state === state)
      .filter((pull) => !head?.includes(':') || head === `${repo.owner}:${pull.head}`)
      .filter((pull) => !base || base === pull.base)
      .map((pull) => jsonOf(repo, pull))
      .reverse();
  });

  github.route('POST /repos/{owner}/{repo}/pulls', 'pull_requests:write', (request) => {
    const { repo, token } = request;
    const { title, body, head, base } = request.body;
    if (token.login === 'github-actions[bot]' && repo.actionsMayOpenPulls === false) {
      throw new HttpError(
        403,
        'GitHub Actions is not permitted to create or approve pull requests.',
      );
    }
    if (!title || !tipOf(repo, head) || !tipOf(repo, base)) {
      throw new HttpError(422, 'Validation Failed');
    }
    if (github.git(repo.fullName, 'rev-list', '--count', `${base}..${head}`) === '0') {
      throw new HttpError(422, `Validation Failed: No commits between ${base} and ${head}`);
    }
    repo.pulls ??= [];
    if (repo.pulls.some((p) => p.state === 'open' && p.head === head && p.base === base)) {
      throw new HttpError(422, `Validation Failed: A pull request already exists for ${head}.`);
    }
    const number = ++repo.lastNumber;
    repo.pulls.push({ number, title, body, head, base, state: 'open', merged_at: null });
    return jsonOf(repo, repo.pulls.at(-1));
  });

  github.mergePull = (fullName, number, { squash = false } = {}) => {
    const git = (...args) => github.git(fullName, ...args);
    const repo = github.repos.get(fullName);
    const pull = repo.pulls.find((each) => each.number === number);
    const headSha = tipOf(repo, pull.head);
    const tree = git('merge-tree', '--write-tree', pull.base, headSha);
    const parents = ['-p', pull.base, ...(squash ? [] : ['-p', headSha])];
    const commit = git('commit-tree', tree, ...parents, '-m', `${pull.title} (#${number})`);
    git('update-ref', `refs/heads/${pull.base}`, commit);
    Object.assign(pull, { state: 'closed', merged_at: github.now(), headSha });
    return commit;
  };
}
