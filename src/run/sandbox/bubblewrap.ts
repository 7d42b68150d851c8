import { existsSync, realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { isInside, isPlainPath } from '../../support/agent-files.js';
import type { Context, Environment, Sandbox } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { userPath } from '../../support/files.js';
import { etcPaths, isSystemPath, linkTarget, SYSTEM_FOLDERS, Toolchains } from './toolchains.js';

/** The files that a confined command sees besides the system's and the toolchains', and its project's hosts. */
export interface Reach {
  /** The folder that agents can write. No link in it is ever mounted. */
  root: string;
  /** Writable. Such a folder within another cannot be moved or replaced. */
  write: string[];
  /** Read-only, if they exist. */
  read?: string[];
  /** Empty and read-only, but for what the other two name in them. */
  hide?: string[];
  /** For `network: project`: any public host for trusted code, or else those that such code has reached. */
  hosts?: 'public' | (() => Promise<string[]>) | undefined;
  /** The caches that its project's default branch has filled, with which its home starts. */
  warm?: string | undefined;
  /** The folders are the member's and no person's, so what a run fills them with may be deleted. */
  isScratch?: boolean;
  /** The paths in them that git ignores, which go first. */
  ignored?: () => Promise<string[]>;
  /** Told when a run has passed its limit on disk. */
  onFull?: () => void;
}

interface Start {
  reach: Reach;
  cwd: string;
  env: Environment;
  /** Programs that need not be on PATH. */
  programs?: string[];
  /** More of bubblewrap's mounts, each with its place last. */
  placed?: string[][];
  sharesNetwork?: boolean;
}

// Without --cap-drop, root could mount what is read-only as writable.
const ISOLATION = ['--unshare-all', '--cap-drop', 'ALL', '--new-session', '--die-with-parent'];

const toolchains = new WeakMap<Sandbox, Toolchains>();

/** The command line that goes before a command to confine it. */
export async function bubblewrap(ctx: Context, sandbox: Sandbox, start: Start): Promise<string[]> {
  const { reach, cwd, env, programs = [], placed = [], sharesNetwork } = start;
  const { root, write, read = [], hide = [] } = reach;
  const writable = [root, ...write.filter((path) => !isInside(root, path))];
  const hidden = [...sandbox.hidden, userPath(ctx, '~')].filter((path) => path !== '/');
  const found = toolchains.get(sandbox) ?? new Toolchains(hidden);
  toolchains.set(sandbox, found);

  const masked = hidden.filter((path) => isSystemPath(path) && !SYSTEM_FOLDERS.includes(path));
  const isShown = (path: string): boolean =>
    isSystemPath(path) && !masked.some((folder) => isInside(folder, path));
  const needed = [...found.of(env, writable), ...programs.flatMap((path) => found.ofProgram(path))];
  const tools = outermost(needed.filter((path) => !isShown(path) && !isInside(root, path)));
  for (const path of [...write, ...read, ...hide, ...tools]) {
    for (const folder of writable.filter((each) => isInside(each, path))) {
      if (!(await isPlainPath(folder, path))) {
        throw new UserError(
          `${path} is or lies below a link, which the sandbox does not follow. Remove the link.`,
        );
      }
    }
  }
  const shown = [...etcPaths(), ...tools, ...read].filter(existsSync);
  const key = sandbox.signingKey?.();
  if (key !== undefined) requireOutOfSight(userPath(ctx, key), [...shown, ...write], isShown);
  const mounts = [
    ...SYSTEM_FOLDERS.filter(existsSync).map((path) => {
      const target = linkTarget(path);
      return target && isSystemPath(target)
        ? ['--symlink', target, path]
        : ['--ro-bind', path, path];
    }),
    ...[...masked, ...hide, '/tmp', '/var/tmp'].map((path) => ['--tmpfs', path]),
    ...shown.map((path) => ['--ro-bind', path, path]),
    ...write.map((path) => ['--bind', path, path]),
    ...placed,
  ];
  const depth = (mount: string[]): number => mount.at(-1)?.length ?? 0;
  return [
    sandbox.bwrap,
    ...ISOLATION,
    ...(sharesNetwork ? ['--share-net'] : []),
    ...['--proc', '/proc', '--dev', '/dev'],
    ...mounts.sort((a, b) => depth(a) - depth(b)).flat(),
    ...[...hide, '/'].flatMap((path) => ['--remount-ro', path]),
    ...['--chdir', cwd, '--'],
  ];
}

/** Throws if a signing key lies in what is shown. With the name of a .pub file, so may the private one beside it. */
export function requireOutOfSight(key: string, shown: string[], isSystems = isSystemPath): void {
  const real = (paths: string[]): string[] =>
    paths.filter(existsSync).map((path) => realpathSync(path));
  const places = real(shown);
  for (const file of real([key, key.replace(/\.pub$/, '')])) {
    if (!isSystems(file) && !places.some((place) => isInside(place, file))) continue;
    throw new UserError(
      `Agents in the sandbox can read ${file}. Move it to a folder such as ~/.ssh that is neither on PATH nor under sandbox.read or write, and change signing_key in member.yml.`,
    );
  }
}

function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  const isCovered = (path: string): boolean =>
    path !== '/' && (all.has(dirname(path)) || isCovered(dirname(path)));
  return [...all].filter((path) => !isCovered(path));
}
