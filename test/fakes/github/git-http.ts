import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';

const GIT_URL = /^\/([^/]+\/[^/]+?)(?:\.git)?(\/(?:info\/refs|git-\w+-pack))(?:\?(.*))?$/;

// `git http-backend` would be one more process for each request.
const BACKEND = join(execFileSync('git', ['--exec-path']).toString().trim(), 'git-http-backend');

/** What a fetch is first told under protocol 2. It names no ref, so one answer does for all. */
let capabilities;
const asksCapabilities = ({ url, headers }) =>
  url.endsWith('?service=git-upload-pack') && headers['git-protocol'] === 'version=2';

const PUSHED_REF = /([\da-f]{40}) [\da-f]{40} (refs\/[^\0]+?)(?=\0|[\da-f]{44} |0000$|$)/g;

const CLOSING = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)/gi;

const WORKFLOW_TIMEOUT =
  'Unable to determine if workflow can be created or updated due to timeout; `workflows` scope may be required.';

// GitHub's own checks of a push, in its words.
const UPDATE_HOOK = `#!/bin/sh
case " $PROTECTED " in *" \${1#refs/heads/} "*)
  echo "error: GH006: Protected branch update failed for $1."; exit 1;;
esac
case " $SIGNED " in *" \${1#refs/heads/} "*)
  for commit in $(git rev-list "$2..$3"); do
    git -c gpg.ssh.allowedSignersFile="$SIGNERS" log -1 --format='%G? %GS %ce' $commit | grep -q '^G \\(.*\\) \\1$' ||
      { echo "error: GH013: Repository rule violations found for $1. Commits must have verified signatures."; exit 1; }
  done;;
esac
[ -z "$WORKFLOW_REFUSAL" ] && exit 0
# It is the files that count, not who changed them: each must be on some branch as it is.
case $1 in refs/heads/*) ;; *) exit 0 ;; esac
files() { git ls-tree -r "$1" -- .github/workflows 2>/dev/null; }
[ -n "$(files "$3")" ] || exit 0
known=$(for tip in $(git for-each-ref --format='%(objectname)' refs/heads); do files "$tip"; done)
file=$(files "$3" | grep -vxF "\${known:-none}" | head -n 1 | cut -f 2)
[ -z "$file" ] || { printf "$WORKFLOW_REFUSAL\\n" "$file"; exit 1; }
`;

/**
 * Serves every repo through the real `git http-backend`, from bare repos under `root`. A repo may
 * have `defaultBranch` and a list of `protectedBranches`. Under a rule for signatures, each must be its committer's
 * by git's file `allowedSigners`. The fake gains `cloneUrl(fullName)`,
 * `gitDir(fullName)`, `git(fullName, ...args)`, `gitRequests` and `pushes`; a repo with a `gitFault`
 * answers with that status, and one with `workflowTimeouts` turns that many pushes down. git calls that reach the fake must not be synchronous, as it answers
 * from the test's own process.
 */
export const gitOverHttp = (root) => (github) => {
  const env = {
    PATH: process.env.PATH,
    HOME: root,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
  };
  mkdirSync(join(root, 'hooks'), { recursive: true });
  writeFileSync(join(root, 'hooks/update'), UPDATE_HOOK, { mode: 0o755 });
  writeFileSync(
    join(root, '.gitconfig'),
    `[core]\nfsync = none\ncompression = 0\nhooksPath = "${join(root, 'hooks')}"\n[http]\nreceivepack = true\n` +
      '[receive]\nautogc = false\nunpackLimit = 20\n[uploadpack]\nallowAnySHA1InWant = true\n' +
      '[pack]\nwindow = 0\nthreads = 1\n[user]\nname = GitHub\nemail = noreply@example.com\n',
  );

  github.gitRequests = [];
  github.pushes = [];
  github.cloneUrl = (fullName) => `${github.url}/${fullName}.git`;
  github.gitDir = (fullName) => {
    const dir = join(root, `${fullName}.git`);
    const branch = github.repos.get(fullName).defaultBranch ?? 'main';
    if (!existsSync(dir)) {
      execFileSync('git', ['init', '-q', '--bare', '--template=', '-b', branch, dir], { env });
    }
    return dir;
  };
  github.git = (fullName, ...args) =>
    execFileSync('git', args, { cwd: github.gitDir(fullName), env, stdio: 'pipe' })
      .toString()
      .trimEnd();

  const tipOf = ({ fullName, defaultBranch = 'main' }) =>
    github.git(fullName, 'for-each-ref', '--format=%(objectname)', `refs/heads/${defaultBranch}`);
  const hasIssues = ({ fullName }) => github.issuesOf?.(fullName).issues.size > 0;

  /** Closes the issues that a keyword names in `text`, or in the default branch's commits since `before`. */
  github.closeMentioned = (repo, before, text = '') => {
    const tip = hasIssues(repo) ? tipOf(repo) : before;
    if (tip === before) return;
    const messages = github.git(
      repo.fullName,
      'log',
      '--format=%B',
      before ? `${before}..${tip}` : tip,
    );
    const store = github.issuesOf(repo.fullName);
    for (const [, number] of `${text}\n${messages}`.matchAll(CLOSING)) {
      if (store.issues.has(Number(number))) store.edit(number, { state: 'closed' });
    }
  };

  github.raw(GIT_URL, (req, res) => {
    const [, fullName, path, query = ''] = GIT_URL.exec(req.url);
    const repo = github.repos.get(fullName);
    const token = github.tokenOf(req.headers.authorization);
    const isPush = req.url.includes('git-receive-pack');
    github.gitRequests.push({ fullName, isPush, login: token?.login });
    const [status, message] = refusalOf(github, req, { repo, token, isPush }) ?? [];
    if (status) {
      const challenge = status === 401 && { 'www-authenticate': 'Basic realm="GitHub"' };
      return res.writeHead(status, { 'content-type': 'text/plain', ...challenge }).end(message);
    }
    if (req.method === 'POST' && isPush && repo.workflowTimeouts > 0) {
      repo.workflowTimeouts--;
      return void rejectPush(req, res, WORKFLOW_TIMEOUT);
    }
    github.gitDir(fullName);
    if (capabilities && asksCapabilities(req)) return relay(capabilities, res);
    const onPush = (oldTips) => {
      github.pushes.push({ fullName, refs: [...oldTips.keys()], login: token.login });
      const before = oldTips.get(`refs/heads/${repo.defaultBranch ?? 'main'}`);
      if (before) github.closeMentioned(repo, before.replace(/^0+$/, ''));
    };
    runBackend(req, res, onPush, {
      ...env,
      PATH_INFO: `/${fullName}.git${path}`,
      QUERY_STRING: query,
      PROTECTED: (repo.protectedBranches ?? []).join(' '),
      SIGNED: Object.keys(repo.rules ?? {})
        .filter((branch) => repo.rules[branch].some(({ type }) => type === 'required_signatures'))
        .join(' '),
      SIGNERS: repo.allowedSigners ?? '/dev/null',
      WORKFLOW_REFUSAL: isPush ? workflowRefusal(github, token) : '',
    });
  });
};

function refusalOf(github, req, { repo, token, isPush }) {
  if (repo?.gitFault) return [repo.gitFault, 'Try again later.'];
  const sent = req.headersDistinct.authorization ?? [];
  if (sent.length > 1) return [400, 'Duplicate header: "Authorization"'];
  const mayRead = repo && github.allows(token, repo, 'contents:read');
  if (!token && (sent.length > 0 || isPush || !mayRead)) return [401, 'Invalid username or token.'];
  if (!mayRead) return [404, 'Repository not found.'];
  if (isPush && !github.allows(token, repo, 'contents:write')) {
    return [403, `Permission to ${repo.fullName}.git denied to ${token.login}.`];
  }
}

/** No hook can set the words that git prints in brackets, so this answers in git's protocol. */
async function rejectPush(req, res, reason) {
  const line = (text) => (text.length + 4).toString(16).padStart(4, '0') + text;
  const refs = (await buffer(req))
    .toString('latin1')
    .matchAll(/ [\da-f]{40} (refs\/[\w/.-]+?)(?=\0|[\da-f]{44} |0000PACK)/g);
  const report = ['unpack ok\n', ...[...refs].map(([, ref]) => `ng ${ref} ${reason}\n`)];
  res.writeHead(200, { 'content-type': 'application/x-git-receive-pack-result' });
  res.end(`${line(`\x01${report.map(line).join('')}0000`)}0000`);
}

function workflowRefusal(github, token) {
  if (github.grants(token, 'workflows:write')) return '';
  const [who, lack] = token.isApp
    ? ['GitHub App', '`workflows` permission']
    : ['Personal Access Token', '`workflow` scope'];
  return `refusing to allow a ${who} to create or update workflow \`%s\` without ${lack}`;
}

function runBackend(req, res, onPush, env) {
  const backend = spawn(BACKEND, {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: {
      ...env,
      REQUEST_METHOD: req.method,
      CONTENT_TYPE: req.headers['content-type'],
      HTTP_CONTENT_ENCODING: req.headers['content-encoding'],
      GIT_PROTOCOL: req.headers['git-protocol'],
    },
  });
  req.on('error', () => backend.stdin.end()).pipe(backend.stdin.on('error', () => undefined));
  const [sent, chunks] = [[], []];
  if (req.url.endsWith('/git-receive-pack')) req.on('data', (chunk) => sent.push(chunk));
  backend.stdout.on('data', (chunk) => chunks.push(chunk));
  backend.on('close', (code) => {
    const [commands] = Buffer.concat(sent).toString('latin1').split('0000PACK');
    const oldTips = new Map([...commands.matchAll(PUSHED_REF)].map(([, tip, ref]) => [ref, tip]));
    if (oldTips.size > 0) onPush(oldTips);
    const answer = Buffer.concat(chunks);
    if (code === 0 && asksCapabilities(req) && answer.includes('version 2')) capabilities = answer;
    relay(answer, res);
  });
}

/** Sends what the backend has printed. */
function relay(answer, res) {
  const split = answer.indexOf('\r\n\r\n');
  const lines = answer.toString('latin1', 0, split).split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((l) => l.split(': ')));
  if (split < 0) res.writeHead(500).end();
  else res.writeHead(parseInt(Status), headers).end(answer.subarray(split + 4));
}
