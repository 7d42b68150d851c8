import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import { shellQuote } from '../../support/shell.js';
import type { Commands } from './commands.js';
import { parsed, type ProjectFiles } from './project-files.js';

const REQUIREMENTS =
  /^(((dev|test)[-_])?requirements([-_](dev|tests?))?|requirements\/(dev|local|tests?|testing))\.txt$/;
const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test|conftest)\.py$|^pytest\.ini$/;
/** The programs that CI may run from what pip has installed. */
const IN_VENV = /^(python3?|pytest|tox|coverage|mypy|flake8|ruff|pylint)(?= |$)/;
const PIP_INSTALL =
  /^(?:python3? -m )?pip3? install (?!.*(?:--user|\bdist\/|\.whl\b))(?!(?:-U|--upgrade) pip$)/;

const lists = z.record(z.string(), z.array(z.unknown())).default({});
const table = z.record(z.string(), z.unknown());
const pyprojectSchema = z.object({
  'build-system': table.optional(),
  project: z.object({ 'optional-dependencies': lists }).optional(),
  'dependency-groups': lists,
  tool: z
    .looseObject({
      pdm: z.looseObject({ 'dev-dependencies': lists }).optional(),
      poetry: z.looseObject({ group: table.default({}) }).optional(),
      hatch: z
        .object({ envs: z.record(z.string(), z.object({ scripts: table.default({}) })).optional() })
        .optional(),
    })
    .default({}),
});

interface Python {
  files: ProjectFiles;
  config: z.infer<typeof pyprojectSchema>;
  /** The dependency group that holds pytest, or else the extra. */
  group: string | undefined;
  extra: string | undefined;
  /** What runs the tests in the project's environment, if it has any. */
  test: string | undefined;
  /** That is pytest, and no manifest installs it. */
  lacksPytest: boolean;
  /** It may depend on a folder of its own. */
  usesFolders: boolean;
}

export async function python(files: ProjectFiles): Promise<Commands> {
  const { paths } = files;
  const config = await parsed(files, 'pyproject.toml', parseToml, pyprojectSchema);
  const { tool } = config;
  const text = await files.read('pyproject.toml');
  const requirements = [...paths].filter((path) => REQUIREMENTS.test(path));
  const listed = await Promise.all(requirements.map((path) => files.read(path)));
  const isDeclared = /["']pytest\b|^pytest\b/im.test([text, ...listed].join('\n'));
  const usesPytest = isDeclared || 'pytest' in tool || paths.has('pytest.ini');
  const hasTests = usesPytest || [...paths].some((path) => TEST_FILE.test(path));
  const isDjango = paths.has('manage.py') && !usesPytest;
  const test = isDjango ? 'python manage.py test' : hasTests ? 'pytest' : undefined;
  const groups = { ...config['dependency-groups'], ...tool.pdm?.['dev-dependencies'] };
  const group = holdingPytest({ ...groups, ...tool.poetry?.group });
  const project: Python = {
    ...{ files, config, group, test },
    extra:
      group === undefined ? holdingPytest(config.project?.['optional-dependencies']) : undefined,
    lacksPytest: test === 'pytest' && !isDeclared,
    usesFolders: /file:|\bpath\b|workspace/.test(text),
  };
  if (paths.has('uv.lock')) return uv(project);
  if (paths.has('poetry.lock')) return poetry(project);
  if (paths.has('pdm.lock')) return pdm(project);
  if ('uv' in tool) return uv(project);
  if (tool.poetry) return poetry(project);
  return hatch(project) ?? (await pip(project, requirements));
}

function holdingPytest(groups: Record<string, unknown> = {}): string | undefined {
  const names = Object.keys(groups).filter((name) =>
    /"pytest\b/i.test(JSON.stringify(groups[name])),
  );
  return names.find((name) => /^(test(s|ing)?|dev)$/.test(name)) ?? names[0];
}

function flag(name: string, value: string | undefined): string {
  return value === undefined ? '' : ` ${name} ${shellQuote(value)}`;
}

/** A tool that makes the environment, and runs commands in it. CI's own install says best what that needs. */
function managed(tool: string, files: ProjectFiles, install: string, lock = ''): Commands {
  const withLock = (command: string): string =>
    /--(locked|frozen)/.test(command) ? command : command.replace(/^\w+ \w+/, `$&${lock}`);
  const installs = new RegExp(`^${tool} (install|sync)( |$)`);
  const run = (command: string): string => (tool === 'uv' ? withLock(command) : command);
  return {
    tool,
    because: files.paths.has(`${tool}.lock`) ? `${tool}.lock` : undefined,
    setup: [install],
    checks: [],
    fromCi: (command) => (command.startsWith(`${tool} run `) ? run(command) : undefined),
    setupFromCi: (commands) => {
      const own = commands.filter((command) => installs.test(command));
      return own.length > 0
        ? own.map((it) => (/^pdm sync/.test(it) ? it : withLock(it)))
        : [install];
    },
  };
}

function uv({ files, config, group, extra, test, lacksPytest, usesFolders }: Python): Commands {
  const lock = files.paths.has('uv.lock') ? ' --locked' : '';
  const part = flag('--group', group === 'dev' ? undefined : group) + flag('--extra', extra);
  // Without a build system, uv does not install the project itself.
  const isPackage = config['build-system'] ?? /"package":true/.test(JSON.stringify(config.tool));
  return {
    ...managed('uv', files, `uv sync${lock}${part}`, lock),
    setupInputs: lock && !isPackage && !usesFolders ? inputsOf(files, 'uv') : undefined,
    checks: test ? [`uv run${lock}${lacksPytest ? ' --with pytest' : part} ${test}`] : [],
  };
}

function poetry({ files, config, group, extra, test, lacksPytest, usesFolders }: Python): Commands {
  const part = flag('--with', group === 'dev' ? undefined : group) + flag('--extras', extra);
  const isPlain = config.tool.poetry?.['package-mode'] === false && !usesFolders;
  return {
    ...managed('poetry', files, `poetry install${part}`),
    setupInputs: isPlain ? inputsOf(files, 'poetry') : undefined,
    checks: test ? [`poetry run ${lacksPytest ? 'python -m unittest' : test}`] : [],
  };
}

function pdm({ files, group, extra, test, lacksPytest }: Python): Commands {
  const lock = ' --frozen-lockfile';
  return {
    ...managed('pdm', files, `pdm install${lock}${flag('--group', group ?? extra)}`, lock),
    checks: test ? [`pdm run ${lacksPytest ? 'python -m unittest' : test}`] : [],
  };
}

function inputsOf({ paths }: ProjectFiles, tool: string): string[] {
  const names = ['pyproject.toml', `${tool}.lock`, `${tool}.toml`, '.python-version'];
  return names.filter((name) => paths.has(name));
}

/** Many projects only build with Hatch. One that tests with it has an environment for that. */
function hatch({ config }: Python): Commands | undefined {
  const envs = config.tool.hatch?.envs ?? {};
  const script = ['test', 'run', 'cov'].find((name) => envs.test?.scripts[name]);
  const check = [
    envs.default?.scripts.test !== undefined && 'hatch run test',
    script !== undefined && `hatch run test:${script}`,
    'hatch-test' in envs && 'hatch test',
  ].find(Boolean);
  if (!check) return undefined;
  const fromCi = (command: string): string | undefined =>
    /^hatch (run|test)\b/.test(command) ? command : undefined;
  return { tool: 'hatch', setup: [], checks: [check], fromCi };
}

async function pip(project: Python, requirements: string[]): Promise<Commands> {
  const { files, config, group, extra, test, lacksPytest } = project;
  const hasTox = 'tox' in config.tool || /^\[testenv\]/m.test(await files.read('tox.ini'));
  // Then only tox knows what the tests need.
  const isTox = hasTox && (lacksPytest || test === undefined);
  const isPackage = config.project !== undefined || files.paths.has('setup.py');
  const inGroup = config['dependency-groups'][group ?? ''] ?? [];
  const wanted = isTox
    ? ['tox']
    : [
        ...requirements.map((file) => `-r ${file}`),
        ...(isPackage ? [`-e ${shellQuote(extra ? `.[${extra}]` : '.')}`] : []),
        ...inGroup.filter((name) => typeof name === 'string').map(shellQuote),
        ...(test === 'pytest' ? [test] : []),
      ];
  const install = '.venv/bin/pip install ';
  const venv = 'python3 -m venv .venv';
  const setup = wanted.length > 0 ? [venv, install + wanted.join(' ')] : [];
  const check = isTox ? 'tox -e py' : test === 'pytest' ? 'python -m pytest' : test;
  return {
    tool: isTox ? 'tox' : test === 'pytest' ? test : test ? 'Django' : 'pip',
    setup,
    checks: check ? [`.venv/bin/${check}`] : [],
    output: '.venv',
    beforeMake: '. .venv/bin/activate && ',
    // By itself tox wants every Python that the project supports.
    fromCi: (command) =>
      IN_VENV.test(command) ? `.venv/bin/${command.replace(/\btox$/, 'tox -e py')}` : undefined,
    setupFromCi: (commands) => {
      const more = commands.filter((command) => PIP_INSTALL.test(command));
      return [...new Set([venv, ...setup, ...more.map((it) => it.replace(PIP_INSTALL, install))])];
    },
  };
}
