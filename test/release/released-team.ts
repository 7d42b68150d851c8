import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { ROOT, Sandbox } from '../helpers/sandbox.js';

const AGENT = readFileSync(join(ROOT, 'test/release/agent.sh'), 'utf8');

/**
 * A team that a release has minted. The releases are committed, because a shallow clone does not
 * have them. 1.1.0 is the commit 1a1e080, and 1.3.0 is 9095c8b. To make one again:
 *   git archive COMMIT dist skeletons action.yml Justfile package.json | gzip -9n
 */
export class ReleasedTeam {
  box = new Sandbox();
  released = this.box.path('release/dist/cli.js');
  /** The repo that holds the team's branch. */
  home = 'team';

  constructor(version) {
    this.version = version;
  }

  /** Runs a build's CLI in the team repo. */
  start(cli, ...args) {
    return this.box.spawn(process.execPath, [cli, ...args], { cwd: 'team' });
  }

  async ok(cli, ...args) {
    const { code, stdout, stderr } = await this.start(cli, ...args).done;
    if (code !== 0) throw new Error(`${cli} ${args.join(' ')}: exit ${code}\n${stdout}${stderr}`);
    return stdout;
  }

  async json(cli, ...args) {
    return JSON.parse(await this.ok(cli, ...args, '--json'));
  }

  /** Every start of an agent so far. */
  calls() {
    const lines = this.box.read('calls').split('\n').filter(Boolean);
    return lines
      .map((line) => line.split(' '))
      .map(([issue, hat, member, day]) => ({ issue: Number(issue), hat, member, day }));
  }

  /** A file as the home has it. */
  read(path) {
    return this.box.git(this.home, 'show', `main:${path}`);
  }

  head() {
    return this.box.git(this.home, 'rev-parse', 'main');
  }

  /** Changes text files of the team, as a person would. Each edit is a function of the old text. */
  edit(edits) {
    const { box } = this;
    const isRemote = this.home !== 'team';
    if (isRemote) box.git('team', 'pull', '-q', '--ff-only');
    const old = (path) => (box.exists(path) ? box.read(path) : '');
    const files = Object.entries(edits).map(([path, to]) => [path, to(old(`team/${path}`))]);
    box.commit('team', Object.fromEntries(files));
    if (isRemote) box.git('team', 'push', '-q');
  }

  /** Mints the team, with members that run the scripted agent and write no plans. */
  async mint(members, { isRemote = true } = {}) {
    const { box, released } = this;
    for (const file of ['release/.keep', 'prompts/.keep', 'calls']) box.write(file, '');
    const archive = join(ROOT, `test/release/${this.version}.tar.gz`);
    execFileSync('tar', ['-xzf', archive, '-C', box.path('release')]);
    const init = [released, 'init', '--repo=team', '--profile=compact'];
    expect(await box.spawn(process.execPath, init).done).toMatchObject({ code: 0 });

    for (const member of members) {
      await this.ok(released, 'add-member', 'generalist', '--name', member);
    }
    const configs = members.map((member) => {
      const agent = box.write(`team/team/${member}/agent.sh`, AGENT, 0o755);
      const env = `env: { BOX: '${box.dir}', MEMBER: ${member} }`;
      const custom = `backend: custom\n  command: ./agent.sh\n  prompt_mode: stdin\n  ${env}`;
      // Only Claude Code tells release 1.1.0 what it has cost.
      const paid = `backend: { type: claude, command: '${agent}', ${env} }`;
      const edit = (text) =>
        text
          .replace('backend: claude', custom)
          .replace('cooldown_delay_seconds: 60', 'cooldown_delay_seconds: 1')
          .replace('hats/dev_code_reviewer.yml', `$&, ${paid}`)
          .replace(/^ {2}arch_planner:.*\n/m, '');
      return [`team/${member}/ralph.yml`, edit];
    });
    this.edit(Object.fromEntries(configs));

    if (!isRemote) return;
    this.home = 'home.git';
    box.git('.', 'init', '-q', '--bare', '-b', 'main', 'home.git');
    box.git('team', 'remote', 'add', 'origin', box.path('home.git'));
    box.git('team', 'push', '-qu', 'origin', 'main');
  }
}
