import { execFileSync, spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import which from 'which';
import { runLoggedIn } from '../../src/hosts/git-login.js';
import { systemClock } from '../../src/support/clock.js';
import { installationAt } from '../../src/support/installation.js';

export const ROOT = resolve(dirname(fileURLToPath(import.meta.url)), '../..');
export const CLI = join(ROOT, 'dist/cli.js');
const FAST_CLOCK_CLI = join(ROOT, 'test/helpers/fast-clock-cli.js');
const preload = (name) => `--require=${join(ROOT, `test/helpers/${name}.cjs`)}`;
// A bench starts Node as a user does.
const NODE_FLAGS = process.env.JEST_WORKER_ID
  ? ['--v8-pool-size=1', ...['short-lived', 'compiled-chunks'].map(preload)]
  : [];

// All but the identity only spares time: a process after each push and commit, and waits for the disk.
const GIT_CONFIG = `[user]
name = operator
email = operator@example.com
[receive]
autogc = false
[maintenance]
auto = false
[core]
fsync = none
`;

const sandboxes = [];

/**
 * A temporary folder with a home of its own. What runs in it inherits only PATH, and is ended when
 * the test file is done. Paths are relative to the folder. Options: cwd, env, input, fastClock.
 */
export class Sandbox {
  dir = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'botminter-')));
  env = { PATH: process.env.PATH, HOME: this.path('home'), GIT_CONFIG_NOSYSTEM: '1' };
  #running = [];

  constructor() {
    this.write('home/.gitconfig', GIT_CONFIG);
    sandboxes.push(this);
  }

  path(...parts) {
    return resolve(this.dir, ...parts);
  }

  write(path, content, mode?) {
    fs.mkdirSync(dirname(this.path(path)), { recursive: true });
    fs.writeFileSync(this.path(path), content, { mode });
    return this.path(path);
  }

  read(path) {
    return fs.readFileSync(this.path(path), 'utf8');
  }

  exists(path) {
    return fs.existsSync(this.path(path));
  }

  git(cwd, ...args) {
    const options = { cwd: this.path(cwd), env: this.env, encoding: 'utf8', stdio: 'pipe' };
    return execFileSync('git', args, options).trimEnd();
  }

  /** The variables under which each git process first runs a shell script. There `$real` is git. */
  beforeGit(script) {
    const shim = `#!/bin/sh\nreal='${which.sync('git')}'\n${script}\nexec "$real" "$@"\n`;
    this.write('bin/git', shim, 0o755);
    return { PATH: `${this.path('bin')}:${process.env.PATH}` };
  }

  /** Writes files into a repo and commits everything there. */
  commit(repo, files, message = 'Edit') {
    for (const [path, content] of Object.entries(files)) this.write(join(repo, path), content);
    this.git(repo, 'add', '-A');
    this.git(repo, 'commit', '-qm', message);
  }

  /** Starts any program. `done` resolves to its code, signal, stdout and stderr. */
  spawn(command, args, { cwd = '.', env = {}, input } = {}) {
    const words = command === process.execPath ? [...NODE_FLAGS, ...args] : args;
    const child = spawn(command, words, { cwd: this.path(cwd), env: { ...this.env, ...env } });
    const run = { child, stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (run.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (run.stderr += text));
    child.stdin.on('error', () => undefined).end(input);
    run.done = new Promise((finish, fail) => {
      child.on('error', fail);
      child.on('close', (code, signal) =>
        finish({ code, signal, stdout: run.stdout, stderr: run.stderr }),
      );
    });
    this.#running.push(run);
    return run;
  }

  /** Starts the built CLI. */
  start(args, options = {}) {
    const script = options.fastClock ? FAST_CLOCK_CLI : CLI;
    return this.spawn(process.execPath, [script, ...args], options);
  }

  /** Runs the built CLI to its end. */
  run(args, options = {}) {
    return this.start(args, options).done;
  }

  /** The same, for a command that must succeed. Returns what it printed. */
  async ok(args, options = {}) {
    const { code, stdout, stderr } = await this.run(args, options);
    if (code !== 0)
      throw new Error(`botminter ${args.join(' ')}: exit ${code}\n${stdout}${stderr}`);
    return stdout;
  }

  /** A Context for calling the source directly. What it reports gathers in `lines`. */
  context({ cwd = '.', env = {}, clock = systemClock } = {}) {
    const lines = [];
    const keep = (line) => void lines.push(line);
    return {
      cwd: this.path(cwd),
      env: { ...this.env, ...env },
      clock,
      report: { info: keep, warn: keep, output: keep },
      tool: installationAt(join(ROOT, 'dist')),
      runLoggedIn,
      servers: new Map(),
      lines,
    };
  }

  async dispose() {
    for (const { child, done } of this.#running) {
      child.kill('SIGTERM');
      await Promise.race([done.catch(() => undefined), delay(8000, undefined, { ref: false })]);
      child.kill('SIGKILL');
    }
    fs.rmSync(this.dir, { recursive: true, force: true, maxRetries: 5 });
  }
}

export async function disposeSandboxes() {
  await Promise.all(sandboxes.splice(0).map((sandbox) => sandbox.dispose()));
}

/** Polls until `probe` returns something truthy, and returns that. */
export async function waitFor(what, probe, limitMs = 90_000) {
  const deadline = Date.now() + limitMs;
  for (;;) {
    const began = Date.now();
    const found = await probe();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}`);
    // A probe that starts git would else take a core from what it waits for.
    await delay(25 + Math.min(4 * (Date.now() - began), 400));
  }
}

/** False for a zombie too: a container may have no init to reap orphans. */
export function isAlive(pid) {
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' })
      .trim()
      .startsWith('Z');
  } catch {
    return false;
  }
}
