import * as z from 'zod';
import { type Commands, WATCHES_OR_REWRITES } from './commands.js';
import { parsed, type ProjectFiles } from './project-files.js';

const LOCKFILES = [
  ['pnpm', 'pnpm-lock.yaml'],
  ['yarn', 'yarn.lock'],
  ['bun', 'bun.lock'],
  ['bun', 'bun.lockb'],
  ['npm', 'package-lock.json'],
  ['npm', 'npm-shrinkwrap.json'],
] as const;
const CHECK_SCRIPTS = ['lint', 'typecheck', 'type-check', 'build', 'test'];
const SCRIPT_CALL =
  /\b(?:npm|pnpm|yarn|bun(?= run)) (?:-\S+ )*(?:run(?:-script)? (?:-\S+ )*)?([\w:.-]+)/g;

/** It runs a script of the same name in other packages of the repo. */
const DELEGATES = /--(filter|workspaces?|recursive)\b| -(r|ws?|F) |\b(turbo|nx|lerna|workspaces?) /;
const MAX_PACKAGES = 50;

const packageSchema = z.object({
  packageManager: z.string().catch(''),
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
});

export async function node(files: ProjectFiles, manifest: string): Promise<Commands> {
  const { paths } = files;
  const config = await parsed(files, manifest, JSON.parse, packageSchema);
  const scripts = new Map(Object.entries(config.scripts));
  const locks = LOCKFILES.filter(([, file]) => paths.has(file));
  const named = /^(npm|pnpm|yarn|bun)@(\d*)/.exec(config.packageManager);
  const tool = named?.[1] ?? locks[0]?.[0] ?? 'npm';
  const lockfile = locks.find(([name]) => name === tool)?.[1];
  const isBerry = tool === 'yarn' && (paths.has('.yarnrc.yml') || Number(named?.[2]) > 1);
  const install = isBerry ? 'yarn install --immutable' : installWith(tool, lockfile !== undefined);
  const keepsBuild = [...paths].some((path) => path.startsWith('dist/'));

  const isRoot = [...scripts.values()].some((script) => DELEGATES.test(script));
  const inner = isRoot ? await innerScripts(files) : [];
  const textOf = (name: string): string => {
    const text = scripts.get(name) ?? '';
    return [text, ...(DELEGATES.test(text) ? inner.map((it) => it[name]) : [])].join(' ; ');
  };
  const fit = (command: string): string | undefined => {
    const called = scriptsRunBy(command, scripts);
    const text = [command, ...called.map(textOf)].join(' ; ');
    if (WATCHES_OR_REWRITES.test(text) || text.includes('no test specified')) return undefined;
    // That would rewrite tracked files. Where the tests need it, there is no other way to run them.
    if (keepsBuild && called[0] === 'build') return undefined;
    // Without CI, this one waits for changes for ever.
    return /\breact-scripts test\b/.test(text) ? `CI=true ${command}` : command;
  };
  const run = (name: string): string =>
    name === 'test' && tool !== 'bun' ? `${tool} test` : `${tool} run ${name}`;
  const runByTest = fit(run('test')) ? scriptsRunBy(run('test'), scripts) : [];
  const checks = CHECK_SCRIPTS.filter(
    (name) => scripts.get(name) && (name === 'test' || !runByTest.includes(name)),
  ).flatMap((name) => fit(run(name)) ?? []);
  const hasOwnRunner = tool === 'bun' && !scripts.has('test');
  if (hasOwnRunner && [...paths].some((path) => /[._](test|spec)\.[jt]sx?$/.test(path)))
    checks.push('bun test');
  return {
    tool,
    because: lockfile,
    setup: [install],
    checks,
    output: isBerry ? undefined : 'node_modules',
    fromCi: (command) =>
      new RegExp(`^(${tool}|npx|node|npm (run|test)) `).test(`${command} `)
        ? fit(command)
        : undefined,
    setupFromCi: (commands) => {
      const isForced = commands.some((it) => /^npm (ci|i|install) .*--legacy-peer-deps/.test(it));
      return [tool === 'npm' && isForced ? `${install} --legacy-peer-deps` : install];
    },
  };
}

async function innerScripts(files: ProjectFiles): Promise<Record<string, string>[]> {
  const found: Record<string, string>[] = [];
  const manifests = [...files.paths].filter((path) => /^([^/]+\/){1,2}package\.json$/.test(path));
  for (const path of manifests.slice(0, MAX_PACKAGES)) {
    const config = await parsed(files, path, JSON.parse, packageSchema).catch(() => undefined);
    if (config) found.push(config.scripts);
  }
  return found;
}

/** It leaves the lockfile as it is, and makes none where the project keeps none. */
function installWith(tool: string, isLocked: boolean): string {
  if (tool === 'npm') return isLocked ? 'npm ci' : 'npm install --no-package-lock';
  const unlocked = tool === 'bun' ? '--no-save' : '--no-lockfile';
  return `${tool} install ${isLocked ? '--frozen-lockfile' : unlocked}`;
}

/** The scripts that a command runs, and those that these run in turn. */
function scriptsRunBy(command: string, scripts: Map<string, string>): string[] {
  const namedIn = (text: string): string[] => {
    const listed =
      /\b(?:run-[sp]|npm-run-all) ([^&|;]*)/.exec(text)?.[1]?.match(/[\w:.*-]+/g) ?? [];
    const all = [...scripts.keys()];
    return [...[...text.matchAll(SCRIPT_CALL)].map(([, name = '']) => name), ...listed]
      .flatMap((name) =>
        name.endsWith('*') ? all.filter((it) => it.startsWith(name.replace(/\*+$/, ''))) : name,
      )
      .flatMap((name) => [name, `pre${name}`, `post${name}`])
      .filter((name) => scripts.has(name));
  };
  const found = new Set(namedIn(command));
  for (const name of found) for (const next of namedIn(scripts.get(name) ?? '')) found.add(next);
  return [...found];
}
