import { PROJECT_TOKEN_VARIABLE } from '../../../src/support/secrets.js';
import { ci } from '../../fakes/github/ci.js';
import { gitOverHttp } from '../../fakes/github/git-http.js';
import { pulls } from '../../fakes/github/pulls.js';
import { reused } from '../../helpers/checkpoint.js';
import { Sandbox } from '../../helpers/sandbox.js';
import { workingTeam } from '../../helpers/working-team.js';
import { SHORT_PROCESS } from '../../job/short-process.js';

export const APP = 'acme/app';
export const WORKFLOW = { '.github/workflows/ci.yml': 'on: pull_request\njobs: {}\n' };

/**
 * A team whose board and project are two repos on GitHub, with a story filed. `maintainer` is its
 * approver, and `builder` owns the project's token. Options: those of `workingTeam`, the project's
 * first `files`, more for its `repo` on the fake, and the options of that `token`.
 */
export async function pullTeam({ files, repo: more, token, project, config, ...options } = {}) {
  const box = new Sandbox();
  const team = await workingTeam(box, {
    board: 'labels',
    process: SHORT_PROCESS,
    modules: [gitOverHttp(box.path('server')), pulls, ci],
    config: ({ github }) => ({
      approvers: ['maintainer'],
      projects: { app: { url: github.cloneUrl(APP), ...project } },
      ...config,
    }),
    ...options,
  });
  const { github } = team;
  const collaborators = { builder: 'write', maintainer: 'write', operator: 'admin' };
  const repo = github.addRepo(APP, { isPrivate: true, collaborators, ...more });
  box.env[PROJECT_TOKEN_VARIABLE] = github.addToken('builder', token);
  box.git('.', 'init', '-qb', 'main', 'app');
  const push = (added) => {
    if (github.git(APP, 'branch')) box.git('app', 'pull', '-q', github.gitDir(APP), 'main');
    box.commit('app', added);
    github.git(APP, 'fetch', '-q', box.path('app'), 'main:main');
  };
  push({ 'README.md': 'An app\n', ...files });
  await team.human.file({ kind: 'story', title: 'Greet' });

  const pullStore = github.pullsOf(APP);
  const tip = (branch = 'botminter/issue-1') => pullStore.tipOf(branch);
  return {
    ...team,
    ...{ box, repo, push, tip, pulls: pullStore },
    /** Reports a CI job, on the story's branch unless another is named. */
    job: (name, result, log?, branch?) => github.setJob(APP, tip(branch), name, result, log),
    approve: (number = 1) => team.human.comment(number, 'Approved', 'maintainer'),
    status: async (number = 1) => (await team.board.issue(number)).status,
    said: async (number = 1) => (await team.board.issue(number)).comments.at(-1).body,
    isMerged: () => github.git(APP, 'ls-tree', '--name-only', 'main').includes('story-1.txt'),
  };
}

/** The same after its first shift. */
export const pullTeamAfterShift = reused(async (options) => {
  const team = await pullTeam(options);
  await team.once();
  return team;
});
