import { parse, stringify } from 'yaml';
import { Git } from '../../src/support/git/git.js';
import { HomeClone } from '../../src/support/git/home-clone.js';
import { openBoard } from '../../src/team/open-board.js';
import { openTeam } from '../../src/team/team.js';
import { publish, startGitHub } from './hosted.js';
import { Job } from './job.js';
import { mintTeam } from './team.js';
import { scriptedCli } from './working-team.js';

export const TEAM = 'acme/team';
export const APP = 'acme/app';

/**
 * A team repo and a project, both private and on the fake GitHub, with a scripted agent. Options:
 * - profile, board; members: roles, or for `compact` names; slots, cooldown: for each of them
 * - project: adds to the config of the project `app`, and null leaves it out; appFiles: its files
 * - config, files: more of botminter.yml and of the team repo; pinned: whether it holds the bundle
 */
export async function hostedTeam(box, options = {}) {
  const { profile = 'compact', board = 'github', members = ['generalist'], project = {} } = options;
  const { slots = 1, cooldown = 1, pinned = false } = options;
  const github = await startGitHub(box);
  const hires = members.map((name) => ({
    name,
    role: profile === 'compact' ? 'generalist' : name,
  }));
  await mintTeam(box, { profile, board: 'files', members: hires, pinned });
  const edited = (path, more) => {
    const old = parse(box.read(`team/${path}`));
    return [path, stringify({ ...old, ...more(old) })];
  };
  const cli = scriptedCli(box);
  const projects = project
    ? { app: { url: github.cloneUrl(APP), probe_seconds: 0, ...project } }
    : {};
  const files = [
    edited('botminter.yml', () => ({ board, projects, ...options.config })),
    ...members.flatMap((name) => [
      edited(`team/${name}/member.yml`, () => ({ slots })),
      edited(`team/${name}/ralph.yml`, ({ event_loop }) => ({
        cli,
        event_loop: { ...event_loop, cooldown_delay_seconds: cooldown },
      })),
    ]),
  ];
  box.commit('team', { ...Object.fromEntries(files), ...options.files });
  publish(github, TEAM, box.path('team'));
  box.git('team', 'remote', 'add', 'origin', github.cloneUrl(TEAM));
  box.git('.', 'init', '-qb', 'main', 'app');
  box.commit('app', { 'README.md': 'An app\n', ...options.appFiles });
  publish(github, APP, box.path('app'));

  const operator = github.addToken('operator');
  const ctx = box.context({ cwd: 'team', env: github.env(operator) });
  const team = await openTeam(ctx);
  const clone = await HomeClone.open(ctx, team);
  const open = () => openBoard(ctx, clone, team.config, 'operator');
  const [git, writer] = [new Git(ctx, team.dir), open()];
  let runners = 0;
  return {
    github,
    operator,
    git,
    file: (title, more?) => writer.create({ kind: 'story', title, body: 'Do it.', ...more }),
    reply: (number, text) => writer.comment(number, text),
    issue: (number) => open().issue(number),
    lastComment: async (number) => (await open().issue(number)).comments.at(-1).body,
    plan: (script) => box.write('agent-plan.sh', script),
    calls: () => box.read('agent-calls').split('\n').filter(Boolean),
    /** The refs that each push to the team repo has named. */
    pushes: () => github.pushes.filter(({ fullName }) => fullName === TEAM).map(({ refs }) => refs),
    /** The members that Launch was dispatched for since the last call. */
    woken: () => github.dispatches.splice(0).map(({ inputs }) => inputs.member),
    /** Commits to the team repo, as its owner would. */
    async edit(changed) {
      await git.run(['pull', '-q', 'origin', 'main']);
      box.commit('team', changed);
      await git.run(['push', '-q', 'origin', 'main']);
    },
    /** A job on an empty runner, in a workflow of `repository`. */
    runner(repository = TEAM, env = {}) {
      const token = github.addWorkflowToken(repository);
      return new Job(box, `runner-${++runners}`, { github, repository, token, env });
    },
  };
}
