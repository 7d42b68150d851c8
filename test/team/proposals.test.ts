import { expect, test } from '@jest/globals';
import { proposeCommands } from '../../src/team/adopt/propose.js';
import { Sandbox } from '../helpers/sandbox.js';

const box = new Sandbox();
const IGNORES = { '.gitignore': 'node_modules/\r\n/target\r\n**/.venv\r\n' };
const pkg = (scripts, more = {}) => JSON.stringify({ scripts, ...more });
let repos = 0;

async function proposedFor(files, branch = 'trunk') {
  const repo = `repo ${++repos}`;
  box.git('.', 'init', '-qb', branch, repo);
  box.commit(repo, { ...IGNORES, ...files });
  const ctx = box.context();
  const proposals = await proposeCommands(ctx, box.path(repo));
  const all = (key) => proposals.flatMap((proposal) => proposal[key]);
  return { setup: all('setup'), checks: all('checks'), warnings: ctx.lines };
}

test.each([
  [
    'npm',
    {
      'package.json': pkg({ test: 'jest', lint: 'eslint .', start: 'x' }),
      'package-lock.json': '',
    },
    ['npm ci'],
    ['npm run lint', 'npm test'],
  ],
  [
    'npm with no lockfile, saved on Windows, whose test runs the linter',
    { 'package.json': `\uFEFF${pkg({ test: 'npm run -s lint && tap', lint: 'xo' })}\r\n` },
    ['npm install --no-package-lock'],
    ['npm test'],
  ],
  [
    'scripts that watch or rewrite',
    { 'package.json': pkg({ test: 'jest --watchAll', lint: 'eslint --fix .', build: 'tsc' }) },
    ['npm install --no-package-lock'],
    ['npm run build'],
  ],
  [
    'pnpm, beside a stale lockfile',
    {
      'package.json': pkg({ test: 'vitest run' }, { packageManager: 'pnpm@9.0.0' }),
      'pnpm-lock.yaml': '',
      'package-lock.json': '',
    },
    ['pnpm install --frozen-lockfile'],
    ['pnpm test'],
  ],
  [
    'yarn',
    { 'package.json': pkg({ test: 'react-scripts test' }), 'yarn.lock': '' },
    ['yarn install --frozen-lockfile'],
    ['CI=true yarn test'],
  ],
  [
    'uv',
    { 'pyproject.toml': '[dependency-groups]\ndev = ["pytest>=8"]\n', 'uv.lock': '' },
    ['uv sync --locked'],
    ['uv run --locked pytest'],
  ],
  [
    'uv, with pytest in an extra whose name stays one word',
    { 'pyproject.toml': '[project.optional-dependencies]\n"a; b" = [\'pytest\']\n', 'uv.lock': '' },
    ["uv sync --locked --extra 'a; b'"],
    ["uv run --locked --extra 'a; b' pytest"],
  ],
  [
    'uv, with tests and no pytest',
    { 'pyproject.toml': '[project]\nname = "a"\n', 'uv.lock': '', 'tests/test_a.py': '' },
    ['uv sync --locked'],
    ['uv run --locked --with pytest pytest'],
  ],
  [
    'pytest, with a package',
    { 'pyproject.toml': '[project.optional-dependencies]\ntest = ["pytest"]\n' },
    ['python3 -m venv .venv', ".venv/bin/pip install -e '.[test]' pytest"],
    ['.venv/bin/python -m pytest'],
  ],
  [
    'pytest, with requirements',
    { 'requirements.txt': 'flask\n', 'docs/requirements.txt': '', 'app_test.py': '' },
    ['python3 -m venv .venv', '.venv/bin/pip install -r requirements.txt pytest'],
    ['.venv/bin/python -m pytest'],
  ],
  [
    'go and cargo together',
    { 'go.mod': '', 'Cargo.toml': '', 'Cargo.lock': '' },
    ['go mod download', 'cargo fetch --locked'],
    ['go vet ./...', 'go test ./...', 'cargo test --workspace --locked'],
  ],
])('proposes commands for %s', async (_, files, setup, checks) => {
  expect(await proposedFor(files)).toEqual({ setup, checks, warnings: [] });
});

test.each([
  [{ 'package.json': pkg({ test: 'echo "Error: no test specified" && exit 1' }) }, /no checks/],
  [{ 'web/package.json': pkg({ test: 'jest' }) }, /no checks/],
  [{ 'package.json': '{ "scripts": ' }, /package\.json cannot be read/],
  [{ 'package.json': pkg({ test: 'jest' }).padEnd(2 ** 20 + 1) }, /over the limit of 1 MiB/],
  [{ 'pyproject.toml': '[project' }, /pyproject\.toml cannot be read/],
])('proposes no check, and says why (%#)', async (files, cause) => {
  const { checks, warnings } = await proposedFor(files);
  expect([checks, warnings[0]]).toEqual([[], expect.stringMatching(cause)]);
});

test('a broken manifest leaves the other toolchains, and unignored output is named', async () => {
  const files = { 'package.json': '[', 'Cargo.toml': '', '.gitignore': '# target\n' };
  expect(await proposedFor(files)).toMatchObject({
    checks: ['cargo test --workspace'],
    warnings: [expect.stringContaining('package.json'), expect.stringContaining('name target/')],
  });
});

test('an empty repo has nothing to propose, and one whose HEAD names no branch has its main', async () => {
  box.git('.', 'init', '-q', '--bare', '-b', 'master', 'bare.git');
  expect(await proposeCommands(box.context(), box.path('bare.git'))).toEqual([]);
  await proposedFor({ 'go.mod': '' }, 'main');
  box.git(`repo ${repos}`, 'push', '-q', box.path('bare.git'), 'main');
  expect(await proposeCommands(box.context(), box.path('bare.git'))).toMatchObject([
    { tool: 'go' },
  ]);
});
