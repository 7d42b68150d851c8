import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { removeAll } from '../../support/agent-files.js';
import type { Context, Sandbox, SandboxRules } from '../../support/context.js';
import { userPath } from '../../support/files.js';
import { makeTemporaryFolder } from '../../support/temporary-folder.js';
import { oneLine, truncate } from '../../support/text.js';
import type { Backend } from '../backend.js';
import { agentEnvironment, withoutModelKeys } from '../environment.js';
import { runWatched } from '../watched-run.js';
import { confine } from './confine.js';
import { findBubblewrap } from './fitness.js';
import { resetHome } from './homes.js';
import { NO_MODEL } from './model-proxy.js';

export const DEFAULT_RULES: SandboxRules = {
  network: 'public',
  hosts: [],
  ports: [],
  read: [],
  write: [],
};

export const LIFT_RESTRICTION = ['sysctl', '-w', 'kernel.apparmor_restrict_unprivileged_userns=0'];

const SILENT = { info: () => undefined, warn: () => undefined, output: () => undefined };

// Prints what it can get at, of a file, the member's process and a port.
const INTRUDER = `
const [file, pid, port] = process.argv.slice(1);
const read = (path) => { try { return require('fs').readFileSync(path, 'utf8'); } catch { return ''; } };
if (read(file)) console.log('a file outside its folder');
if (Number(pid) > 9 && read('/proc/' + pid + '/environ')) console.log("botminter's own process");
if (port) require('net').connect(port, '127.0.0.1').on('error', () => {}).on('connect', function () {
  console.log('a port of this machine');
  this.destroy();
});`;

/**
 * The path of bubblewrap, once a real sandbox has kept canaries out of reach and started each of
 * `backends`. Otherwise the problem and its fix.
 */
export async function probeSandbox(
  ctx: Context,
  rules: SandboxRules,
  backends: Backend[] = [],
): Promise<{ bwrap: string } | { problem: string }> {
  const installed = findBubblewrap(ctx);
  if ('problem' in installed) return installed;
  const missing = [...rules.read, ...rules.write].find((path) => !existsSync(userPath(ctx, path)));
  if (missing)
    ctx.report.warn(
      `The sandbox leaves out ${oneLine(missing)}, which this machine does not have.`,
    );
  const { bwrap } = installed;
  const dir = await makeTemporaryFolder();
  try {
    const sandbox = {
      bwrap,
      stateDir: dir,
      hidden: [],
      rules: () => ({ ...rules, read: [], write: [] }),
    };
    let problem = await intrude(ctx, sandbox);
    const offline = {
      ...DEFAULT_RULES,
      network: 'listed' as const,
      read: [...rules.read, ...rules.write],
    };
    for (const backend of new Map(backends.map((each) => [each.command, each])).values()) {
      problem ??= await whyNotStarted(ctx, { ...sandbox, rules: () => offline }, backend);
    }
    return problem === undefined ? { bwrap } : { problem };
  } finally {
    await removeAll(dir);
  }
}

async function intrude(ctx: Context, sandbox: Sandbox): Promise<string | undefined> {
  const [cwd, canary] = [join(sandbox.stateDir, 'job'), join(sandbox.stateDir, 'canary')];
  await Promise.all([mkdir(cwd), writeFile(canary, 'canary'), resetHome(sandbox, 'check', cwd)]);
  const reach = { root: cwd, write: [cwd] };
  const confinement = await confine(ctx, sandbox, {
    kind: 'check',
    reach,
    cwd,
    env: agentEnvironment(ctx.env, []),
  });
  const listener = createServer((socket) => socket.destroy());
  try {
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    const port =
      sandbox.rules().network === 'open' ? '' : String((listener.address() as AddressInfo).port);
    const { failure, tail, lastLine } = await runWatched(SILENT, {
      ...{ launcher: confinement.launcher, env: confinement.env, cwd, timeoutMs: 60_000 },
      ...{ command: process.execPath, args: ['-e', INTRUDER, canary, String(process.pid), port] },
      onLine: () => undefined,
    });
    if (failure !== undefined)
      return explainFailure(truncate(oneLine(tail.join(' ')), 300) || failure);
    return lastLine
      ? `A command in the sandbox could reach ${lastLine}. Reinstall bubblewrap.`
      : undefined;
  } finally {
    listener.close();
    await confinement.close();
  }
}

/** A CLI may be a wrapper round files that the sandbox hides. Asking for its version costs nothing. */
async function whyNotStarted(
  ctx: Context,
  sandbox: Sandbox,
  backend: Backend,
): Promise<string | undefined> {
  const { name, command, problem } = backend;
  if (name === 'custom' || problem?.kind === 'cli' || /^[^/].*\//.test(command)) return undefined;
  const cwd = join(sandbox.stateDir, 'job');
  const quiet = { ...ctx, report: SILENT };
  const confinement = await confine(quiet, sandbox, {
    ...{
      kind: 'check',
      reach: { root: cwd, write: [cwd] },
      cwd,
      env: withoutModelKeys(backend.env),
    },
    agent: { ...backend, access: NO_MODEL },
  });
  const { exitCode, tail } = await runWatched(SILENT, {
    ...{ launcher: confinement.launcher, env: confinement.env, cwd, timeoutMs: 30_000 },
    ...{ command, args: ['--version'], onLine: () => undefined },
  }).finally(() => confinement.close());
  if (!exitCode) return undefined;
  const said = truncate(oneLine(tail.slice(-3).join(' ')), 300);
  return `${command} does not start in the sandbox (${said}). Add the folder that it needs to sandbox.read in botminter.yml.`;
}

function explainFailure(said: string): string {
  const fix = /RTM_NEWADDR|uid map/.test(said)
    ? `Ubuntu restricts user namespaces: run 'sudo ${LIFT_RESTRICTION.join(' ')}', or give bwrap an AppArmor profile.`
    : 'It needs user namespaces, which a container usually forbids. Run the member outside one, or allow them there.';
  return `bubblewrap does not work here (${said}). ${fix}`;
}
