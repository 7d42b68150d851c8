import { stringify } from 'yaml';
import { openWorker } from '../../../src/member/job/worker.js';
import { HomeClone } from '../../../src/support/git/home-clone.js';
import { openBoard } from '../../../src/team/open-board.js';
import { parseTeamConfig } from '../../../src/team/team-config.js';
import { Sandbox } from '../../helpers/sandbox.js';
import { SHORT_HATS, SHORT_PROCESS } from './short-process.js';

/**
 * A home with the short process, and members whose scanners are called directly while the test
 * plays their hats. `project` adds to the config of a project `app` in app.git; null leaves it out.
 */
export class Rig {
  constructor({ box = new Sandbox(), project = {}, config = {}, env = {} } = {}) {
    Object.assign(this, { box, env });
    const projects = project ? { app: { url: box.path('app.git'), ...project } } : {};
    const text = stringify({ format: 1, profile: 'compact', projects, ...config });
    this.config = parseTeamConfig(text);
    this.#repo('home', { 'botminter.yml': text, 'process.yml': SHORT_PROCESS });
    if (project && !('url' in project)) this.#repo('app', { 'README.md': 'An app\n' });
    this.home = { url: box.path('home.git'), branch: 'main', isRemote: true };
  }

  #repo(name, files) {
    this.box.git('.', 'init', '-qb', 'main', '--template=', name);
    this.box.commit(name, files);
    const flags = ['-q', '--bare', '--template=', '--config=receive.autogc=false'];
    this.box.git('.', 'clone', ...flags, name, `${name}.git`);
  }

  /** The board as a person has it. */
  async board() {
    const ctx = this.box.context({ env: this.env });
    if (this.personBoard) return this.personBoard;
    const clone = await HomeClone.open(ctx, { dir: this.box.path('home'), home: this.home });
    // With the home's objects at hand, each look costs half the processes.
    this.box.write(`${clone.git.dir}/objects/info/alternates`, `${this.home.url}/objects\n`);
    return (this.personBoard = openBoard(ctx, clone, this.config, 'operator'));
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

  /** A second call with the same name is that member after a restart. */
  async member(name = 'dev-1', { env, clock } = {}) {
    const { box } = this;
    if (!box.exists(name)) {
      box.git('.', 'init', '-q', '--template=', name);
      box.git(name, 'clone', '-q', '--template=', this.home.url, 'team-repo');
      box.write(`${name}/ralph.yml`, '{}');
    }
    const ctx = box.context({ cwd: name, env: { ...this.env, ...env }, clock });
    const clone = await HomeClone.open(ctx, { dir: ctx.cwd, home: this.home });
    const told = [];
    const setup = {
      ctx,
      clone,
      member: name,
      workspaceDir: ctx.cwd,
      board: openBoard(ctx, clone, this.config),
      teamConfig: this.config,
      memberConfig: { scanner: 'board_scanner' },
      hats: Object.fromEntries(
        [...SHORT_HATS, 'board_scanner'].map((hat) => [hat, { triggers: [`to.${hat}`] }]),
      ),
      human: { tell: async (text) => void told.push(text) },
      signal: new AbortController().signal,
    };
    return new Member(box, setup, openWorker(setup), told);
  }
}

class Member {
  constructor(box, setup, scanner, told) {
    Object.assign(this, { box, setup, scanner, told, lines: setup.ctx.lines });
    this.code = `${setup.member}/code/app`;
  }

  async scan(mayDispatch = false) {
    return this.scanner.scan(await this.setup.clone.refresh(), mayDispatch);
  }

  /** Scans, and starts the hat that is dispatched. */
  async begin() {
    const { dispatch, summary } = await this.scan(true);
    if (!dispatch) throw new Error(`Nothing was dispatched: ${summary}`);
    this.hat = dispatch.event.topic.slice('to.'.length);
    const setting = await this.scanner.prepare(this.hat, [dispatch.event]);
    return { ...setting, ...dispatch, prompt: setting.parts.map(({ text }) => text).join('\n\n') };
  }

  write(files) {
    for (const [path, text] of Object.entries(files)) {
      this.box.write(`${this.setup.member}/${path}`, text);
    }
  }

  end(result = { kind: 'succeeded', events: [{ topic: 'outcome.done', payload: 'Done.' }] }) {
    return this.scanner.conclude(this.hat, result);
  }

  /** One whole hat that writes files in the workspace and is done. */
  async work(files) {
    const begun = await this.begin();
    this.write(files);
    await this.end();
    return begun;
  }
}
