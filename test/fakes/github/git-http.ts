import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const GIT_URL = /^\/([^/]+\/[^/]+?)(?:\.git)?(\/(?:info\/refs|git-\w+-pack))(?:\?(.*))?$/;

// GitHub's own checks of a push, in its words.
const UPDATE_HOOK = `#!/bin/sh
case " $PROTECTED " in *" \${1#refs/heads/} "*)
  echo "error: GH006: Protected branch update failed for $1."; exit 1;;
esac
[ -z "$WORKFLOW_REFUSAL" ] && exit 0
file=$(git log --format= --name-only "$3" --not --all -- .github/workflows 2>/dev/null | head -n 1)
[ -z "$file" ] || { printf "$WORKFLOW_REFUSAL\\n" "$file"; exit 1; }
`;

/**
 * Serves every repo through the real `git http-backend`, from bare repos under `root`. A repo may
 * have `defaultBranch` and a list of `protectedBranches`. The fake gains `cloneUrl(fullName)`,
 * `gitDir(fullName)`, `git(fullName, ...args)` and `gitRequests`. git calls that reach the fake
 * must not be synchronous, as it answers from the test's own process.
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
    `[core]\nhooksPath = "${join(root, 'hooks')}"\n[http]\nreceivepack = true\n` +
      '[receive]\nautogc = false\nunpackLimit = 20\n[uploadpack]\nallowAnySHA1InWant = true\n' +
      '[pack]\nwindow = 0\ncompression = 0\n[user]\nname = GitHub\nemail = noreply@example.com\n',
  );

  github.gitRequests = [];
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
    github.gitDir(fullName);
    runBackend(req, res, {
      ...env,
      PATH_INFO: `/${fullName}.git${path}`,
      QUERY_STRING: query,
      PROTECTED: (repo.protectedBranches ?? []).join(' '),
      WORKFLOW_REFUSAL: isPush ? workflowRefusal(github, token) : '',
    });
  });
};

function refusalOf(github, req, { repo, token, isPush }) {
  const sent = req.headersDistinct.authorization ?? [];
  if (sent.length > 1) return [400, 'Duplicate header: "Authorization"'];
  const mayRead = repo && github.allows(token, repo, 'contents:read');
  if (!token && (sent.length > 0 || isPush || !mayRead)) return [401, 'Invalid username or token.'];
  if (!mayRead) return [404, 'Repository not found.'];
  if (isPush && !github.allows(token, repo, 'contents:write')) {
    return [403, `Permission to ${repo.fullName}.git denied to ${token.login}.`];
  }
}

function workflowRefusal(github, token) {
  if (github.grants(token, 'workflows:write')) return '';
  const [who, lack] = token.isApp
    ? ['GitHub App', '`workflows` permission']
    : ['Personal Access Token', '`workflow` scope'];
  return `refusing to allow a ${who} to create or update workflow \`%s\` without ${lack}`;
}

function runBackend(req, res, env) {
  const backend = spawn('git', ['http-backend'], {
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
  const chunks = [];
  backend.stdout.on('data', (chunk) => chunks.push(chunk));
  backend.on('close', () => {
    const answer = Buffer.concat(chunks);
    const split = answer.indexOf('\r\n\r\n');
    const lines = answer.toString('latin1', 0, split).split('\r\n');
    const { Status = '200', ...headers } = Object.fromEntries(lines.map((l) => l.split(': ')));
    if (split < 0) res.writeHead(500).end();
    else res.writeHead(parseInt(Status), headers).end(answer.subarray(split + 4));
  });
}
