// A push runs CI's own files with the repo's secrets, so a hat's change to them waits for an approver.
import type { Git } from '../support/git/git.js';
import type { BranchBase } from './branches.js';
import type { ProjectRepo } from './project-repo.js';
import { commitLike, differences, messagesOf } from './trees.js';

const HOSTS = ['.github', '.gitea', '.forgejo'];
const CI_FILE = new RegExp(
  [
    // Also a link or a submodule in the place of such a folder.
    String.raw`^\.(github|gitea|forgejo)($|/(workflows|actions)($|/))`,
    String.raw`(^|/)(action\.ya?ml|Jenkinsfile[^/]*|[^/]*\.gitlab-ci\.ya?ml)$`,
    String.raw`^\.(gitlab/ci|circleci|buildkite|woodpecker|semaphore|teamcity|tekton|builds|azure-pipelines)($|/)`,
    String.raw`^\.?(travis|cirrus|drone|woodpecker|appveyor|buildkite|bitrise|codemagic|cloudbuild|buildspec|(azure|bitbucket)-pipelines[\w.-]*)\.(ya?ml|json|star|jsonnet)$`,
    String.raw`^\.build\.yml$`,
  ].join('|'),
  'i',
);
/** How a workflow names a local action, and GitLab a file that it includes. */
const LOCAL_PATH = String.raw`(uses["']?:[[:space:]]*["']?\./|local:[[:space:]]*["']?)[^]"',}#[:space:]]+`;

export function isCiFile(path: string): boolean {
  return CI_FILE.test(path);
}

/** The CI files that `work` has in a version which neither its branch nor a base has. */
export async function ciChanges(
  repo: ProjectRepo,
  from: BranchBase,
  work: string,
): Promise<string[]> {
  const { git } = repo;
  const [start = '', ...bases] = knownOf(from);
  const isCi = await ciFilesOf(git, [work, start, ...bases]);
  const changedFrom = async (other: string): Promise<string[]> =>
    (await differences(git, other, work)).map(({ path }) => path).filter(isCi);
  let paths = await changedFrom(start);
  for (const base of paths.length > 0 ? bases : []) {
    // A version that git itself makes of two agreed ones is agreed too.
    for (const agreed of [base, (await repo.mergeTree(start, base)).tree]) {
      const others = await changedFrom(agreed);
      paths = paths.filter((path) => others.includes(path));
    }
  }
  return paths;
}

/**
 * An approver sees where CI's files end up. If a commit on the way has them in yet another version,
 * the work becomes one commit, so that nothing unseen is pushed.
 */
export async function withoutCiDetours(
  repo: ProjectRepo,
  from: BranchBase,
  work: string,
): Promise<string> {
  const { git } = repo;
  const known = knownOf(from);
  const isCi = await ciFilesOf(git, [work, ...known]);
  const flags = ['-z', '--raw', '-c', '--root', '--no-abbrev', '--no-renames', '--format='];
  const log = await git.run(['log', ...flags, '--no-show-signature', work, '--not', ...known]);
  const versions = new Set(
    [...log.matchAll(/:[:\w ]* (\w{40,}) [A-Z]+\0([^\0]+)/g)].flatMap(([, blob = '', path = '']) =>
      isCi(path) && /[^0]/.test(blob) ? `${blob}\t${path}` : [],
    ),
  );
  for (const commit of [work, ...known]) {
    if (versions.size === 0) break;
    for (const entry of (await git.run(['ls-tree', '-r', '-z', commit])).split('\0')) {
      versions.delete(entry.replace(/^\d+ \w+ /, ''));
    }
  }
  if (versions.size === 0) return work;
  const parents = [from.start.commit];
  for (const base of known.slice(1)) {
    const { stdout: taken } = await git.attempt(['merge-base', work, base]);
    const isNew = taken && (await git.run(['rev-list', '-1', taken, '--not', ...parents]));
    if (isNew) parents.push(taken);
  }
  const message = await messagesOf(git, work, known);
  return commitLike(git, work, { tree: `${work}^{tree}`, parents, message });
}

/** The start first. */
function knownOf({ start, base, main = base, unmerged = [] }: BranchBase): string[] {
  return [...new Set([start, base, main, ...unmerged].map(({ commit }) => commit))];
}

/** Also tells the local actions and included files that the workflows of these commits name. */
async function ciFilesOf(git: Git, commits: string[]): Promise<(path: string) => boolean> {
  const places = [...HOSTS, '.gitlab', '.gitlab-ci.yml', ':(glob)**/action.y*ml'];
  const flags = ['-hoIE', '--no-color', '--no-line-number', '--no-column', '-e', LOCAL_PATH];
  const { stdout } = await git.attempt(['grep', ...flags, ...commits, '--', ...places]);
  const named = stdout
    .split('\n')
    .map((line) => line.replace(/^.*?:\s*["']?\.?\/*|\/+$/g, ''))
    .filter(Boolean);
  return (path) => isCiFile(path) || named.some((name) => `${path}/`.startsWith(`${name}/`));
}
