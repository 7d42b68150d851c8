import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { ROOT } from './sandbox.js';

export const ACTION = parse(readFileSync(join(ROOT, 'action.yml'), 'utf8'));

/** One job on a runner: starts the built Action as the runner does, in folders of its own. */
export class Job {
  #steps = 0;

  /** `token` is the job's GITHUB_TOKEN. */
  constructor(box, name, { github, repository, token = '', env = {} }) {
    Object.assign(this, { box, token, dir: box.path(name) });
    this.workspace = join(this.dir, 'work/repo');
    this.env = {
      ...github.env(),
      GITHUB_ACTIONS: 'true',
      GITHUB_WORKSPACE: this.workspace,
      GITHUB_REPOSITORY: repository,
      GITHUB_REF_NAME: 'main',
      RUNNER_TEMP: join(this.dir, 'temp'),
      RUNNER_TOOL_CACHE: join(this.dir, 'tools'),
      ...env,
    };
    mkdirSync(this.workspace, { recursive: true });
  }

  /** What actions/checkout leaves: one commit, and its header in the config (v4) or beside it (v6). */
  async checkOut(version = 'v6') {
    const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository } = this.env;
    const credential = Buffer.from(`x-access-token:${this.token}`).toString('base64');
    const [key, header] = [`http.${server}/.extraheader`, `AUTHORIZATION: basic ${credential}`];
    const clone = ['-c', `${key}=${header}`, 'clone', '-q', '--depth=1', `${server}/${repository}`];
    const { code, stderr } = await this.box.spawn('git', [...clone, this.workspace]).done;
    if (code !== 0) throw new Error(stderr);
    const config = (...args) => this.box.git(this.workspace, 'config', ...args);
    const file = join(this.dir, 'credentials.config');
    config(...(version === 'v6' ? ['--file', file] : []), key, header);
    if (version === 'v6') config(`includeIf.gitdir:${this.workspace}/.git.path`, file);
    return this;
  }

  /** Starts a step. `done` resolves to its code, log, obeyed commands, outputs, state and summary. */
  start(inputs, { script = 'action.js', env = {} } = {}) {
    const step = join(this.dir, `step-${++this.#steps}`);
    const files = ['GITHUB_OUTPUT', 'GITHUB_STATE', 'GITHUB_STEP_SUMMARY', 'GITHUB_ENV'];
    const stepEnv = { ...this.env, ACTIONS_RUNTIME_TOKEN: 'runtime-token', ...env };
    for (const name of files) stepEnv[name] = this.box.write(join(step, name), '');
    for (const [name, declared] of Object.entries(ACTION.inputs)) {
      const fallback = declared.default?.replace('${{ github.token }}', this.token) ?? '';
      stepEnv[`INPUT_${name.toUpperCase()}`] = String(inputs[name] ?? fallback);
    }
    const options = { cwd: this.workspace, env: stepEnv };
    const run = this.box.spawn(process.execPath, [join(ROOT, 'dist', script)], options);
    const read = (name) => this.box.read(join(step, name));
    const done = run.done.then(({ code, stdout, stderr }) => {
      const commands = [stdout, stderr].flatMap(obeyedCommands);
      const said = (name) => commands.filter((c) => c.name === name).map((c) => c.data);
      return {
        code,
        log: stdout + stderr,
        commands,
        errors: said('error'),
        warnings: said('warning'),
        outputs: valuesIn(read('GITHUB_OUTPUT')),
        state: valuesIn(read('GITHUB_STATE')),
        summary: read('GITHUB_STEP_SUMMARY'),
      };
    });
    return { run, done };
  }

  run(inputs, options?) {
    return this.start(inputs, options).done;
  }

  /** A step that must succeed. */
  async ok(inputs, options?) {
    const result = await this.run(inputs, options);
    if (result.code !== 0) throw new Error(`${inputs.command}: exit ${result.code}\n${result.log}`);
    return result;
  }

  /** The post step of a step that ended with `result`. */
  post(inputs, result) {
    const state = Object.entries(result.state).map(([name, value]) => [`STATE_${name}`, value]);
    return this.ok(inputs, { script: 'post.js', env: Object.fromEntries(state) });
  }
}

/** The commands that a runner would act on: `::` after any space, or `##[` anywhere, unless stopped. */
export function obeyedCommands(log) {
  const commands = [];
  let resume;
  for (const line of log.split(/\r\n?|\n/)) {
    const [, name, properties, data] =
      /^\s*::([\w-]+) ?(.*?)::(.*)/.exec(line) ?? /##\[([\w-]+) ?(.*?)\](.*)/.exec(line) ?? [];
    if (name === undefined) continue;
    if (resume !== undefined) resume = name === resume ? undefined : resume;
    else if (name === 'stop-commands') resume = data;
    else commands.push({ name, properties, data });
  }
  return commands;
}

function valuesIn(text) {
  const entries = [...text.matchAll(/^(.+)<<(.+)\n([^]*?)\n\2$/gm)];
  return Object.fromEntries(entries.map(([, name, , value]) => [name, value]));
}
