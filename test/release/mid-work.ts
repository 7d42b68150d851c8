import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import { ROOT, Sandbox } from '../helpers/sandbox.js';

// Committed, because a shallow clone does not have the release. To make it again:
//   git archive 1a1e080 dist skeletons action.yml Justfile package.json | gzip -9n
const RELEASE = join(ROOT, 'test/release/1.1.0.tar.gz');
const AGENT = readFileSync(join(ROOT, 'test/release/agent.sh'), 'utf8');

/** Each member of the release dies on an issue of its own, in the way that agent.sh says. */
const DEATHS = [
  { issue: 2, member: 'in-code', kind: 'story', status: 'dev:implement' },
  { issue: 3, member: 'after-code', kind: 'story', status: 'dev:implement' },
  { issue: 4, member: 'in-design', kind: 'epic', status: 'arch:design' },
  { issue: 5, member: 'after-design', kind: 'epic', status: 'arch:design' },
  { issue: 6, member: 'at-board', kind: 'epic', status: 'arch:design' },
];
export const MEMBERS = DEATHS.map(({ member }) => member);

/** A team that release 1.1.0 has minted and left in the middle of its work. */
export class MidWork {
  box = new Sandbox();
  released = this.box.path('release/dist/cli.js');
  #copy = new Sandbox();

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
    const lines = this.box.read('calls').trim().split('\n');
    return lines
      .map((line) => line.split(' '))
      .map(([issue, hat, member, day]) => ({ issue: Number(issue), hat, member, day }));
  }

  /** Changes text files of the team, as a person would. Each edit is a function of the old text. */
  edit(edits) {
    const { box } = this;
    box.git('team', 'pull', '-q', '--ff-only');
    const old = (path) => (box.exists(path) ? box.read(path) : '');
    const files = Object.entries(edits).map(([path, to]) => [path, to(old(`team/${path}`))]);
    box.commit('team', Object.fromEntries(files));
    box.git('team', 'push', '-q');
  }

  /** Hires members that run the scripted agent. */
  async hire(members) {
    const { box } = this;
    for (const member of members) {
      await this.ok(this.released, 'add-member', 'generalist', '--name', member);
    }
    const configs = members.map((member) => {
      const agent = box.write(`team/team/${member}/agent.sh`, AGENT, 0o755);
      const env = `env: { BOX: '${box.dir}', MEMBER: ${member} }`;
      const custom = `backend: custom\n  command: ./agent.sh\n  prompt_mode: stdin\n  ${env}`;
      // Only Claude Code tells the release what it has cost.
      const paid = `backend: { type: claude, command: '${agent}', ${env} }`;
      const edit = (text) =>
        text
          .replace('backend: claude', custom)
          .replace('cooldown_delay_seconds: 60', 'cooldown_delay_seconds: 1')
          .replace('hats/dev_code_reviewer.yml', `$&, ${paid}`);
      return [`team/${member}/ralph.yml`, edit];
    });
    this.edit(Object.fromEntries(configs));
  }

  async make() {
    const { box, released } = this;
    await this.#mint();
    await this.ok(released, 'board', 'create', '--kind', 'story', '--title', 'A story');
    await this.ok(released, 'launch', MEMBERS[0], '--once');
    for (const { issue, member, kind, status } of DEATHS) {
      const fields = `number: ${issue}\ntitle: Some work\nstate: open\nlabels: [kind/${kind}, 'status/${status}']`;
      this.edit({ [`.github-sim/issues/${issue}.md`]: () => `---\n${fields}\n---\n\nDo it.\n` });
      const { child, done } = this.start(released, 'launch', member, '--once');
      box.write('member.pid', String(child.pid));
      expect(await done).toMatchObject({ signal: 'SIGKILL' });
    }
    // From here on, an agent that repeats a step which killed its member has nobody to kill.
    rmSync(box.path('member.pid'));
    execFileSync('cp', ['-a', `${box.dir}/.`, this.#copy.dir]);
  }

  /** Puts everything back as the release left it, in the same place, since state holds paths. */
  restore() {
    rmSync(this.box.dir, { recursive: true });
    execFileSync('cp', ['-a', this.#copy.dir, this.box.dir]);
  }

  async #mint() {
    const { box, released } = this;
    for (const file of ['release/.keep', 'prompts/.keep', 'calls']) box.write(file, '');
    execFileSync('tar', ['-xzf', RELEASE, '-C', box.path('release')]);
    box.git('.', 'init', '-qb', 'main', 'app');
    box.commit('app', { 'README.md': 'An app\n' });
    box.git('.', 'clone', '-q', '--bare', 'app', 'app.git');

    const init = [released, 'init', '--repo=team', '--profile=compact'];
    expect(await box.spawn(process.execPath, init).done).toMatchObject({ code: 0 });
    await this.ok(released, 'add-project', 'app', '--url', box.path('app.git'));
    box.git('.', 'init', '-q', '--bare', '-b', 'main', 'home.git');
    box.git('team', 'remote', 'add', 'origin', box.path('home.git'));
    box.git('team', 'push', '-qu', 'origin', 'main');
    await this.hire(MEMBERS);
    // No claim may run out here, however slow the machine: each member is to find its own again.
    this.edit({
      'botminter.yml': (text) =>
        `${text.replace(/^( +)url: .*$/m, '$&\n$1checks: [test -f README.md]')}claim_timeout_seconds: 3600\n`,
    });

    // The outcome is in the claim by the time that it is pushed to the board.
    const hook = `#!/bin/sh
      grep -q refs/heads/main && rm '${box.path('kill-at-the-board')}' 2>/dev/null || exit 0
      kill -9 $(cat '${box.path('member.pid')}'); exit 1`;
    box.write('home.git/hooks/pre-receive', hook, 0o755);
  }
}
