import { rmSync } from 'node:fs';
import { expect } from '@jest/globals';
import { ci } from '../fakes/github/ci.js';
import { gitOverHttp } from '../fakes/github/git-http.js';
import { issues } from '../fakes/github/issues.js';
import { projects } from '../fakes/github/projects.js';
import { pulls } from '../fakes/github/pulls.js';
import { FakeGitHub } from '../fakes/github/server.js';
import { checkpoint } from '../helpers/checkpoint.js';
import { ReleasedTeam } from './released-team.js';

const CODE = { kind: 'story', status: 'dev:implement' };
const DESIGN = { kind: 'epic', status: 'arch:design' };

/** The issues, from #1 on. One with a `member` kills it, at the moment that agent.sh says. */
export const ISSUES = [
  { kind: 'story', status: 'qe:test-design' },
  { ...CODE, isApproved: true },
  DESIGN,
  { ...DESIGN, isApproved: true },
  { ...CODE, member: 'in-code' },
  { ...CODE, member: 'after-code' },
  { ...CODE, member: 'in-checks' },
  { ...DESIGN, member: 'in-design' },
  { ...DESIGN, member: 'after-design' },
  { ...DESIGN, member: 'at-board' },
].map((issue, index) => ({ ...issue, number: index + 1 }));

export const MEMBERS = ISSUES.flatMap(({ member }) => member ?? []);

/** A team that a release has left in the middle of its work. On GitHub, its project is there too. */
export class MidWork extends ReleasedTeam {
  #store;

  async make(board) {
    const { box, released } = this;
    await this.mint(MEMBERS);
    await this.#configure(board);
    for (const issue of ISSUES.filter(({ member }) => !member)) this.#file(issue);
    await this.ok(released, 'launch', MEMBERS[0], '--once');
    for (const issue of ISSUES.filter(({ member }) => member)) {
      this.#file(issue);
      const { child, done } = this.start(released, 'launch', issue.member, '--once');
      box.write('member.pid', String(child.pid));
      expect(await done).toMatchObject({ signal: 'SIGKILL' });
    }
    rmSync(box.path('member.pid'));
    for (const { number, isApproved } of ISSUES) {
      if (isApproved) await this.approve(released, number);
    }
    /** Puts everything back as the release left it. */
    this.restore = checkpoint(box, this.github);
  }

  /** On GitHub the team holds a workflow's token, so the person writes with their own. */
  async approve(cli, number) {
    const env = this.github?.env(this.github.addToken('operator'));
    const args = [cli, 'board', 'approve', String(number)];
    const run = this.box.spawn(process.execPath, args, { cwd: 'team', env });
    expect(await run.done).toMatchObject({ code: 0 });
  }

  /** All that the board holds of an issue. */
  thread(number) {
    const comments = this.#store?.get(number).comments;
    return (
      comments?.map(({ body }) => body).join('\n') ?? this.read(`.github-sim/issues/${number}.md`)
    );
  }

  /** A file on the project's default branch. */
  code(path) {
    return this.box.git(this.github?.gitDir('acme/app') ?? 'app.git', 'show', `main:${path}`);
  }

  #file({ number, kind, status }) {
    const labels = [`kind/${kind}`, `status/${status}`];
    if (this.#store) {
      this.#store.file('operator', { title: 'Some work', body: 'Do it.', labels });
      return;
    }
    const fields = `number: ${number}\ntitle: Some work\nstate: open\nlabels: ${JSON.stringify(labels)}`;
    this.edit({ [`.github-sim/issues/${number}.md`]: () => `---\n${fields}\n---\n\nDo it.\n` });
  }

  async #configure(board) {
    const { box } = this;
    box.git('.', 'init', '-qb', 'main', 'app');
    box.commit('app', { 'README.md': 'An app\n' });
    box.git('.', 'clone', '-q', '--bare', 'app', 'app.git');
    const url = board === 'github' ? await this.#startGitHub() : box.path('app.git');
    await this.ok(this.released, 'add-project', 'app', '--url', url);

    const killOnce = (flag) =>
      `rm '${box.path(flag)}' 2>/dev/null || exit 0; kill -9 $(cat '${box.path('member.pid')}'); exit 1`;
    // The outcome is in the claim by the time that its design is pushed.
    const hook = `#!/bin/sh\ngrep -q refs/heads/main || exit 0\n${killOnce('kill-at-the-board')}`;
    box.write('home.git/hooks/pre-receive', hook, 0o755);
    const check = box.write('check.sh', killOnce('kill-in-the-checks'));
    const onGitHub = 'board: github\ngithub: { repository: acme/team }\ntranscripts: home';
    this.edit({
      'botminter.yml': (text) =>
        text
          .replace(/^board: files/m, board === 'github' ? onGitHub : '$&')
          .replace(/^( +)url: .*$/m, `$&\n$1checks: [sh ${check}]`)
          // No claim may run out here, however slow the machine: each member is to find its own again.
          .concat('claim_timeout_seconds: 3600\n'),
    });
  }

  /** Returns the project's URL. */
  async #startGitHub() {
    const { box } = this;
    const modules = [issues, projects, gitOverHttp(box.path('server')), pulls, ci];
    const github = (this.github = await FakeGitHub.start(...modules));
    const collaborators = { operator: 'admin', builder: 'write' };
    github.addAccount('acme', 'Organization');
    for (const repo of ['acme/team', 'acme/app']) github.addRepo(repo, { collaborators });
    github.git('acme/app', 'fetch', '-q', box.path('app'), 'main:main');
    this.#store = github.issuesOf('acme/team');
    Object.assign(box.env, github.env(github.addWorkflowToken('acme/team')), {
      BOTMINTER_PROJECT_TOKEN: github.addToken('builder'),
    });
    return github.cloneUrl('acme/app');
  }
}
