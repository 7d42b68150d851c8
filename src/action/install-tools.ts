import { mkdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { getExecOutput } from '@actions/exec';
import which from 'which';
import { notOnPath, toolsOf } from '../project/needed-tools.js';
import { agentEnvironment } from '../run/environment.js';
import type { Context, Environment } from '../support/context.js';
import { messageOf } from '../support/errors.js';
import type { Team } from '../team/team.js';

/** Commands to try in turn. */
type Installer = (tool: string, prefix: string) => string[][];

const npm: Installer = (tool, prefix) => [
  ['npm', 'install', '--global', '--no-audit', '--no-fund', '--prefix', prefix, tool],
];
/** Its stand-in runs the version that `packageManager` names. Node has come without it since 25. */
const corepack: Installer = (tool, prefix) => [
  ['corepack', 'enable', '--install-directory', join(prefix, 'bin'), tool],
  ...npm('corepack', prefix),
];
/** PDM's extra pins its dependencies, whose newest versions have broken it. */
const pipx: Installer = (tool) => [['pipx', 'install', tool === 'pdm' ? 'pdm[locked]' : tool]];
const bundler: Installer = () => [
  ['sudo', '--non-interactive', 'apt-get', 'install', '--yes', '--quiet', 'ruby-bundler'],
];

const INSTALLERS = new Map(
  Object.entries({
    ...{ pnpm: corepack, yarn: corepack, bun: npm, deno: npm, bundle: bundler },
    ...{ uv: pipx, poetry: pipx, pdm: pipx, hatch: pipx, tox: pipx },
  }),
);

/**
 * Installs the package managers that the projects' commands name, on one of GitHub's own runners.
 * Any other machine is its owner's to change. Returns an environment with them.
 */
export async function installTools(ctx: Context, team: Team): Promise<Environment> {
  if (ctx.env.RUNNER_ENVIRONMENT !== 'github-hosted') return ctx.env;
  const projects = Object.values(team.config.projects);
  const named = projects.flatMap(({ setup, checks }) => toolsOf([...setup, ...checks]));
  const missing = notOnPath(named, ctx.env, ctx.cwd);
  // The runners have Yarn 1, which refuses a project that names a later one.
  const wanted = named.filter((tool) => missing.includes(tool) || tool === 'yarn');
  const prefix = join(ctx.env.RUNNER_TOOL_CACHE ?? tmpdir(), 'botminter-tools');
  const bin = join(prefix, 'bin');
  let env = ctx.env;
  for (const [tool, installer] of [...INSTALLERS].filter(([name]) => wanted.includes(name))) {
    await mkdir(bin, { recursive: true });
    env = { ...ctx.env, PATH: [bin, ctx.env.PATH].join(delimiter) };
    // Below `lib`, the sandbox shows it with `bin`.
    const places = { PIPX_HOME: join(prefix, 'lib/pipx'), PIPX_BIN_DIR: bin };
    await install(ctx, tool, installer(tool, prefix), places);
  }
  return env;
}

export function installWithNpm(ctx: Context, name: string, prefix: string): Promise<void> {
  return install(ctx, name, npm(name, prefix));
}

/** A failure only warns, as the launch knows whether the member can do without. */
async function install(
  ctx: Context,
  name: string,
  commands: string[][],
  variables: Record<string, string> = {},
): Promise<void> {
  // Claude Code and bun need their install scripts, which newer npm asks leave to run. They get no token.
  const own = { ...variables, npm_config_allow_scripts: name };
  const env = agentEnvironment(ctx.env, ['npm_config_*', 'NPM_CONFIG_*', 'PIP_*'], own);
  for (const [command = '', ...args] of commands) {
    ctx.report.info(`Installing ${name}: ${[command, ...args].join(' ')}`);
    const options = { env, silent: true, ignoreReturnCode: true };
    const { exitCode, stdout, stderr } = await which(command, { path: env.PATH })
      .then((path) => getExecOutput(`"${path}"`, args, options))
      .catch((error: unknown) => ({ exitCode: 1, stdout: '', stderr: messageOf(error) }));
    ctx.report.output(`${stdout}${stderr}\n`);
    if (exitCode === 0) return;
  }
  ctx.report.warn(`Could not install ${name}. Install it on the runner.`);
}
