import { FETCH, type Git } from './git.js';
import { HomeError } from './home-clone.js';

const NO_SUCH_REF = 2;

/**
 * Fetches a branch of a team's home into `origin/<branch>`, and returns its newest commit.
 * Undefined means that the home has no such branch. `commit` asks for that one instead.
 */
export async function fetchBranch(
  git: Git,
  url: string,
  branch: string,
  commit?: string,
): Promise<string | undefined> {
  const [wanted, tracking] = [`refs/heads/${branch}`, `refs/remotes/origin/${branch}`];
  const refspec = `+${commit ?? wanted}:${tracking}`;
  const fetched = await git.attempt([...FETCH, '--no-recurse-submodules', '--', url, refspec]);
  if (fetched.ok) return commit ?? git.run(['rev-parse', tracking]);
  const listed = await git.attempt(['ls-remote', '--exit-code', '--', url, wanted]);
  if (commit === undefined && listed.exitCode === NO_SUCH_REF) return undefined;
  throw new HomeError(`Cannot fetch from the team's home: ${git.explain(fetched)}`, fetched);
}
