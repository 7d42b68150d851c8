import { HomeClone } from '../../src/support/git/home-clone.js';
import { openBoard } from '../../src/team/open-board.js';
import { setupBoard } from '../../src/team/setup-board.js';
import { parseTeamConfig } from '../../src/team/team-config.js';
import { openTeam } from '../../src/team/team.js';
import { issues } from '../fakes/github/issues.js';
import { projects } from '../fakes/github/projects.js';
import { FakeGitHub } from '../fakes/github/server.js';
import { mintTeam } from './team.js';

export const BOARDS = ['files', 'labels', 'project'];

/**
 * Mints a compact team on one of BOARDS. Besides the options of `mintTeam`:
 * - ownerType: 'Organization' (default) or 'User'
 * - modules: more modules for the fake GitHub
 * - pinned: false by default, except in a bench, whose figures are to be those of a whole team
 * A GitHub board's variables go into `box.env`, so all that the sandbox runs can reach it. On labels
 * the team holds a workflow's token; on a Project it shares the login of the human, `operator`.
 * Returns { ctx, team, board, open, human }, and for GitHub { github, store, project, repository }.
 * `open(ctx?, settings?)` gives another Board, as a second process would have; `settings` is more
 * text for its botminter.yml.
 */
export async function teamOnBoard(
  box,
  kind,
  {
    ownerType = 'Organization',
    modules = [],
    pinned = !process.env.JEST_WORKER_ID,
    ...options
  } = {},
) {
  const remote = kind === 'files' ? {} : await startGitHub(box, kind, ownerType, modules);
  const minted = await mintTeam(box, { profile: 'compact', board: 'files', pinned, ...options });
  const { ctx } = minted;
  let { team } = minted;
  if (remote.github) {
    const config = box.read(`${team.dir}/botminter.yml`).replace(/^board: files/m, 'board: github');
    box.commit(team.dir, {
      'botminter.yml': `${config}github:\n  repository: ${remote.repository}\n`,
    });
    if (team.home.isRemote) box.git(team.dir, 'push', '--quiet');
    if (kind === 'project') await setupBoard(ctx, team);
    team = await openTeam(ctx);
    remote.project = remote.github.projects[0];
  }
  const open = async (context = ctx, settings?) => {
    const config =
      settings && parseTeamConfig(`${box.read(`${team.dir}/botminter.yml`)}\n${settings}`);
    return openBoard(context, await HomeClone.open(context, team), config ?? team.config);
  };
  const human = remote.github ? browserOf(remote) : editorOf(box, team, await open());
  return { ctx, team, board: await open(), open, human, ...remote };
}

async function startGitHub(box, kind, ownerType, modules) {
  const github = await FakeGitHub.start(issues, projects, ...modules);
  const owner = ownerType === 'User' ? 'operator' : 'acme';
  const repository = `${owner}/team`;
  github.addAccount(owner, ownerType);
  github.addRepo(repository, {
    collaborators: { operator: 'admin', maintainer: 'write', reader: 'triage' },
  });
  const token =
    kind === 'labels' ? github.addWorkflowToken(repository) : github.addToken('operator');
  Object.assign(box.env, github.env(token));
  return { github, repository, store: github.issuesOf(repository) };
}

/**
 * A human, with the same async verbs on every board: file({ kind, title, body, status, project,
 * labels, assignee, parent }), comment(number, text), move(number, status), unlabel(number, name),
 * edit(number, { title }), close(number) and reopen(number). On GitHub, `file` and `comment` take
 * another login last, such as `stranger`.
 */
function browserOf({ store, project }) {
  const move = async (number, status) => {
    if (project) return project.move(store.get(number).id, status);
    for (const label of store.get(number).labels) {
      if (label.startsWith('status/')) store.unlabel(number, label);
    }
    store.label(number, `status/${status}`);
  };
  return {
    async file({ title, body, kind, status, project: name, ...more }, login = 'operator') {
      const labels = [kind && `kind/${kind}`, name && `project/${name}`, ...(more.labels ?? [])];
      const number = store.file(login, {
        title,
        body: more.parent ? `Parent: #${more.parent}\n\n${body ?? ''}` : body,
        labels: labels.filter(Boolean),
        assignees: more.assignee ? [more.assignee] : [],
      });
      if (status) await move(number, status);
      return number;
    },
    comment: async (number, text, login = 'operator') => void store.comment(login, number, text),
    move,
    unlabel: async (number, name) => store.unlabel(number, name),
    edit: async (number, fields) => store.edit(number, fields),
    close: async (number) => store.edit(number, { state: 'closed' }),
    reopen: async (number) => store.edit(number, { state: 'open' }),
  };
}

/** Commits through a clone, so it can race with a running member. */
function editorOf(box, team, board) {
  const rewrite = async (number, change) => {
    const clone = await HomeClone.open(box.context(), team);
    const path = `.github-sim/issues/${number}.md`;
    await clone.commit(async (head) => ({
      message: `Edit #${number}`,
      files: new Map([[path, change(await clone.objects.readText(head, path))]]),
    }));
  };
  const set = (number, key, value) =>
    rewrite(number, (text) =>
      text.replace(new RegExp(`^${key}: .*`, 'm'), () => `${key}: ${JSON.stringify(value)}`),
    );
  return {
    file: (issue) => board.create({ body: '', ...issue }),
    comment: (number, text) => board.comment(number, text),
    move: (number, status) =>
      rewrite(number, (text) =>
        text
          .replace(/^ {2}- status\/.*\n/m, '')
          .replace(/^labels:.*\n/m, `labels:\n  - status/${status}\n`),
      ),
    unlabel: (number, name) => rewrite(number, (text) => text.replace(`  - ${name}\n`, '')),
    edit: (number, { title }) => set(number, 'title', title),
    close: (number) => set(number, 'state', 'closed'),
    reopen: (number) => set(number, 'state', 'open'),
  };
}
