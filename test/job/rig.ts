import { renameSync, rmSync } from 'node:fs';
import { stringify } from 'yaml';
import { endOrphans } from '../../src/run/orphans.js';
import { HomeClone } from '../../src/support/git/home-clone.js';
import { openBoard } from '../../src/team/open-board.js';
import { parseTeamConfig } from '../../src/team/team-config.js';
import { scanResults } from '../helpers/member.js';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { SHORT_HATS, SHORT_PROCESS } from './short-process.js';

// An agent that shows its prompt and its folder, and then waits for the test to say what it does.
const AGENT = `
me=\${0%/*}/$BOTMINTER_MEMBER
emit() { echo "{\\"topic\\":\\"outcome.$1\\",\\"payload\\":\\"Done.\\"}" >>"$RALPH_EVENTS_FILE"; }
cat >"$me.prompt"
echo "$BOTMINTER_ISSUE $PWD" >"$me.new" && mv "$me.new" "$me.started"
until [ -e "$me.go" ]; do [ -e "$0" ] || exit 1; sleep 0.1; done
mv "$me.go" "$me.gone" && . "$me.gone"
`;

/**
 * A small team on a bare remote, with the short process. Its members are real `launch` processes,
 * whose agent does what the test tells it, when it tells it. Options:
 * - project: adds to the config of a project `app` in app.git; null leaves it out
 * - config, loop: more of botminter.yml and of each ralph.yml; env: more variables for the members
 */
export class Rig {
  constructor({ box = new Sandbox(), project = {}, config = {}, loop = {}, env = {} } = {}) {
    Object.assign(this, { box, env });
    const projects = project
      ? { app: { url: box.path('app.git'), probe_seconds: 0, ...project } }
      : {};
    const text = stringify({ format: 2, profile: 'compact', sandbox: 'off', projects, ...config });
    this.config = parseTeamConfig(text);
    const hats = [...SHORT_HATS, 'board_scanner'].map((hat) => [hat, { triggers: [`to.${hat}`] }]);
    const args = [box.write('agents/agent.sh', AGENT)];
    const ralph = stringify({
      ...loop,
      cli: { backend: 'custom', command: '/bin/sh', args, prompt_mode: 'stdin', ...loop.cli },
      hats: { ...Object.fromEntries(hats), ...loop.hats },
    });
    const members = [1, 2, 3].map((number) => [`team/dev-${number}/ralph.yml`, ralph]);
    const files = { 'botminter.yml': text, 'process.yml': SHORT_PROCESS };
    this.#repo('home', { ...files, ...Object.fromEntries(members) });
    box.git('.', 'clone', '-q', '--template=', 'home.git', 'team');
    if (project && !('url' in project)) this.#repo('app', { 'README.md': 'An app\n' });
    this.home = { url: box.path('home.git'), branch: 'main', isRemote: true };
  }

  #repo(name, files) {
    this.box.git('.', 'init', '-qb', 'main', '--template=', name);
    this.box.commit(name, files);
    const flags = ['-q', '--bare', '--template=', '--config=receive.autogc=false'];
    this.box.git('.', 'clone', ...flags, name, `${name}.git`);
  }

  /** A person's clone of the home. */
  async clone() {
    if (this.personClone) return this.personClone;
    const ctx = this.box.context({ env: this.env });
    const clone = await HomeClone.open(ctx, { dir: this.box.path('home'), home: this.home });
    // With the home's objects at hand, each look costs half the processes.
    this.box.write(`${clone.git.dir}/objects/info/alternates`, `${this.home.url}/objects\n`);
    return (this.personClone = clone);
  }

  async board() {
    const ctx = this.box.context({ env: this.env });
    return (this.personBoard ??= openBoard(ctx, await this.clone(), this.config, 'operator'));
  }

  async file(kind, status, title = `A ${kind}`, body = 'Do it.') {
    return (await this.board()).create({ kind, title, body, status });
  }

  async reply(issue, text) {
    await (await this.board()).comment(issue, text);
  }

  async issue(number) {
    return (await this.board()).issue(number);
  }

  /** The newest comment, or the newest with a note of that type. */
  async lastComment(number, type?) {
    const { comments } = await this.issue(number);
    return comments.findLast(({ note }) => type === undefined || note?.type === type)?.body;
  }

  async notes(number) {
    return (await this.issue(number)).comments.map(({ note }) => note?.type);
  }

  /** A person's commit to a branch of `home` or `app`. */
  push(repo, files, branch = 'main') {
    this.box.git(repo, 'fetch', '-q', `../${repo}.git`, branch);
    this.box.git(repo, 'checkout', '-q', '--detach', 'FETCH_HEAD');
    this.box.commit(repo, files);
    this.box.git(repo, 'push', '-q', `../${repo}.git`, `HEAD:${branch}`);
  }

  show(what, repo = 'app.git') {
    return this.box.git(repo, 'show', what);
  }

  claims() {
    return this.box.git('home.git', 'for-each-ref', '--format=%(refname)', 'refs/botminter/claims');
  }

  /** Makes a repo unreachable, and returns the function that brings it back. */
  takeAway(repo) {
    renameSync(this.box.path(repo), this.box.path('away.git'));
    return () => renameSync(this.box.path('away.git'), this.box.path(repo));
  }

  member(name = 'dev-1') {
    return new Member(this, name);
  }
}

class Member {
  #runs = [];

  constructor({ box, env }, name) {
    Object.assign(this, { box, env, name, workspace: `workspace-${name}` });
  }

  /** All that its processes have printed. */
  get output() {
    return this.#runs.map(({ stdout, stderr }) => stdout + stderr).join('');
  }

  /** Its notices to the human. */
  get told() {
    return this.output.match(/^.*#\d+ ".*$/gm) ?? [];
  }

  get code() {
    return `${this.dir}/code/app`;
  }

  get scans() {
    return scanResults(this.box, this.workspace);
  }

  launch(...flags) {
    for (const file of ['started', 'go']) rmSync(this.#file(file), { force: true });
    this.run = this.box.start(['launch', this.name, ...flags], { cwd: 'team', env: this.env });
    this.#runs.push(this.run);
    return this.run;
  }

  /** A shift too short for any hat to start. Returns what it printed. */
  async scan() {
    const { stdout, stderr } = await this.launch('--for', '1ms').done;
    return stdout + stderr;
  }

  /** Launches the member, and waits for the agent of its first hat. */
  begin() {
    this.launch();
    return this.started();
  }

  async started() {
    await waitFor('the agent', () => {
      if (this.run.child.exitCode !== null) throw new Error(`No hat started:\n${this.output}`);
      return this.box.exists(this.#file('started'));
    });
    const [, issue, dir] = /(\d*) (.*)/.exec(this.box.read(this.#file('started')));
    rmSync(this.#file('started'));
    this.dir = dir;
    return { issue: Number(issue), prompt: this.box.read(this.#file('prompt')) };
  }

  /** Waits until the running member has printed something. */
  says(pattern) {
    const said = () => this.run.stdout + this.run.stderr;
    return waitFor(String(pattern), () => pattern.exec(said())).catch((error) => {
      throw new Error(`${error.message} in:\n${said()}`);
    });
  }

  /** Writes files as the agent would, in its folder. */
  write(files) {
    for (const [path, text] of Object.entries(files)) this.box.write(`${this.dir}/${path}`, text);
  }

  /** Has the agent run its last commands. */
  act(script) {
    renameSync(this.box.write(this.#file('draft'), script), this.#file('go'));
  }

  /** The same, and the shift ends after that hat and a scan. */
  end(script = 'emit done') {
    this.box.write(`${this.workspace}/.ralph/stop-requested`, '');
    this.act(script);
    return this.run.done;
  }

  /** One whole hat that writes files and is done. */
  async work(files = {}) {
    const begun = await this.begin();
    this.write(files);
    await this.end();
    return begun;
  }

  stop() {
    this.run.child.kill('SIGTERM');
    return this.run.done;
  }

  /** Its agent is left as an orphan, for the next launch to end. */
  kill() {
    this.run.child.kill('SIGKILL');
    return this.run.done;
  }

  /** Its disk is gone, with its agent, and its lease has lapsed. */
  async loseMachine() {
    await this.kill();
    await endOrphans(this.box.path(this.workspace));
    for (const path of [this.workspace, `.${this.workspace}.job-1`]) {
      rmSync(this.box.path(path), { recursive: true, force: true, maxRetries: 5 });
    }
    this.box.git('home.git', 'update-ref', '-d', `refs/botminter/state/${this.name}`);
  }

  #file(ending) {
    return this.box.path(`agents/${this.name}.${ending}`);
  }
}
