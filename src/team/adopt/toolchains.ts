import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import { messageOf, UserError } from '../../support/errors.js';
import { shellQuote } from '../../support/shell.js';
import { oneLine, truncate } from '../../support/text.js';
import type { ProjectFiles } from './project-files.js';

/** The commands for one toolchain that a project uses. */
export interface Proposal {
  tool: string;
  /** The file that shows which tool the project uses. */
  because: string;
  setup: string[];
  checks: string[];
  /** A folder that these commands fill, and that git has to ignore. */
  output?: string | undefined;
}

type Toolchain = (files: ProjectFiles) => Proposal | undefined | Promise<Proposal | undefined>;

/** Each looks at the project's root only. A project may use several. */
export const TOOLCHAINS: Toolchain[] = [node, python, go, cargo];

const NODE_LOCKFILES = [
  ['pnpm', 'pnpm-lock.yaml'],
  ['yarn', 'yarn.lock'],
  ['bun', 'bun.lock'],
  ['bun', 'bun.lockb'],
  ['npm', 'package-lock.json'],
  ['npm', 'npm-shrinkwrap.json'],
] as const;
const CHECK_SCRIPTS = ['lint', 'typecheck', 'type-check', 'build', 'test'];
/** A check has to end, must be able to pass, and may not rewrite the code. */
const UNFIT_SCRIPT = /no test specified|--(?:watch(?:All)?|fix|write)(?![\w=-])|\bvitest watch\b/;

const packageSchema = z.object({
  packageManager: z.string().catch(''),
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
});

async function node(files: ProjectFiles): Promise<Proposal | undefined> {
  if (!files.paths.has('package.json')) return undefined;
  const { packageManager, scripts } = await parsed(
    files,
    'package.json',
    JSON.parse,
    packageSchema,
  );
  const locks = NODE_LOCKFILES.filter(([, file]) => files.paths.has(file));
  const tool = /^(npm|pnpm|yarn|bun)@/.exec(packageManager)?.[1] ?? locks[0]?.[0] ?? 'npm';
  const lockfile = locks.find(([name]) => name === tool)?.[1];
  const fit = CHECK_SCRIPTS.filter((name) => scripts[name] && !UNFIT_SCRIPT.test(scripts[name]));
  const runByTest = fit.includes('test') ? `${scripts.pretest ?? ''} ${scripts.test ?? ''}` : '';
  const isRunByTest = (name: string): boolean =>
    new RegExp(`\\b(?:run|pnpm|yarn) (?:-\\S+ )*${name}(?![\\w:-])`).test(runByTest);
  // Without CI, this one waits for changes for ever.
  const prefix = /\breact-scripts test\b/.test(runByTest) ? 'CI=true ' : '';
  const test = `${prefix}${tool} ${tool === 'bun' ? 'run test' : 'test'}`;
  return {
    tool,
    because: lockfile ?? 'package.json',
    setup: [nodeInstall(tool, lockfile !== undefined, files)],
    checks: fit.flatMap((name) => {
      if (name === 'test') return [test];
      return isRunByTest(name) ? [] : [`${tool} run ${name}`];
    }),
    output: 'node_modules',
  };
}

/** It leaves the lockfile as it is, and makes none where the project keeps none. */
function nodeInstall(tool: string, isLocked: boolean, { paths }: ProjectFiles): string {
  if (tool === 'npm') return isLocked ? 'npm ci' : 'npm install --no-package-lock';
  if (tool === 'yarn' && paths.has('.yarnrc.yml')) return 'yarn install --immutable';
  const unlocked = tool === 'bun' ? '--no-save' : '--no-lockfile';
  return `${tool} install ${isLocked ? '--frozen-lockfile' : unlocked}`;
}

const PYTHON_FILES = ['pyproject.toml', 'setup.py', 'pytest.ini', 'tox.ini', 'conftest.py'];
const REQUIREMENTS = /^(?:(?:dev|test)[-_])?requirements(?:[-_](?:dev|tests?))?\.txt$/;
const PYTHON_TEST = /(?:^|\/)(?:test_[^/]*|[^/]*_test|conftest)\.py$|^pytest\.ini$/;

const requirementLists = z.record(z.string(), z.array(z.unknown())).default({});
const pyprojectSchema = z.object({
  project: z
    .object({
      dependencies: z.array(z.unknown()).default([]),
      'optional-dependencies': requirementLists,
    })
    .optional(),
  'dependency-groups': requirementLists,
  tool: z.record(z.string(), z.unknown()).default({}),
});

async function python(files: ProjectFiles): Promise<Proposal | undefined> {
  const { paths } = files;
  const requirements = [...paths].filter((path) => REQUIREMENTS.test(path));
  const because = [...PYTHON_FILES, ...requirements].find((path) => paths.has(path));
  if (because === undefined) return undefined;
  const config = await parsed(files, 'pyproject.toml', parseToml, pyprojectSchema);
  const hasPytest = (list: unknown): boolean => /"pytest(?![\w-])/i.test(JSON.stringify(list));
  const holding = (lists = {}): string | undefined =>
    Object.entries(lists).find(([, list]) => hasPytest(list))?.[0];
  const extra = holding(config.project?.['optional-dependencies']);
  const group = holding(config['dependency-groups']);
  const isDeclared = hasPytest(config);
  const isTested =
    isDeclared || 'pytest' in config.tool || [...paths].some((path) => PYTHON_TEST.test(path));
  const checks = (command: string): string[] => (isTested ? [command] : []);

  if (paths.has('uv.lock') || 'uv' in config.tool) {
    const lock = paths.has('uv.lock') ? ' --locked' : '';
    const inGroup = group === undefined || group === 'dev' ? '' : ` --group ${shellQuote(group)}`;
    const part = group === undefined && extra ? ` --extra ${shellQuote(extra)}` : inGroup;
    return {
      tool: 'uv',
      because: lock ? 'uv.lock' : because,
      setup: [`uv sync${lock}${part}`],
      checks: checks(`uv run${lock}${isDeclared ? part : ' --with pytest'} pytest`),
    };
  }
  if (paths.has('poetry.lock')) {
    const setup = ['poetry install'];
    return { tool: 'poetry', because: 'poetry.lock', setup, checks: checks('poetry run pytest') };
  }
  const isPackage = config.project !== undefined || paths.has('setup.py');
  const wanted = [
    ...requirements.map((file) => `-r ${file}`),
    ...(isPackage ? [`-e ${shellQuote(extra ? `.[${extra}]` : '.')}`] : []),
    ...checks('pytest'),
  ];
  if (wanted.length === 0) return undefined;
  return {
    tool: isTested ? 'pytest' : 'pip',
    because,
    setup: ['python3 -m venv .venv', `.venv/bin/pip install ${wanted.join(' ')}`],
    checks: checks('.venv/bin/python -m pytest'),
    output: '.venv',
  };
}

function go({ paths }: ProjectFiles): Proposal | undefined {
  if (!paths.has('go.mod')) return undefined;
  const checks = ['go vet ./...', 'go test ./...'];
  return { tool: 'go', because: 'go.mod', setup: ['go mod download'], checks };
}

function cargo({ paths }: ProjectFiles): Proposal | undefined {
  if (!paths.has('Cargo.toml')) return undefined;
  const lock = paths.has('Cargo.lock') ? ' --locked' : '';
  return {
    tool: 'cargo',
    because: 'Cargo.toml',
    setup: [`cargo fetch${lock}`],
    checks: [`cargo test --workspace${lock}`],
    output: 'target',
  };
}

async function parsed<T>(
  files: ProjectFiles,
  path: string,
  parse: (text: string) => unknown,
  schema: z.ZodType<T>,
): Promise<T> {
  const text = await files.read(path);
  try {
    return schema.parse(parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw new UserError(`The project's ${path} cannot be read: ${truncate(oneLine(cause), 200)}`);
  }
}
