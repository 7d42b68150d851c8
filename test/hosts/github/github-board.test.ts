import { beforeAll, describe, expect, test } from '@jest/globals';
import { kindOf } from '../../../src/process/process.js';
import { systemClock } from '../../../src/support/clock.js';
import { HomeClone } from '../../../src/support/git/home-clone.js';
import { openBoard } from '../../../src/team/open-board.js';
import { setupBoard } from '../../../src/team/setup-board.js';
import { openTeam } from '../../../src/team/team.js';
import { isWrite } from '../../fakes/github/server.js';
import { teamOnBoard } from '../../helpers/board.js';
import { Sandbox } from '../../helpers/sandbox.js';
import { changeTo } from '../../board/changes.js';
import { compact } from '../../process/table.js';

const MARKED =
  '### 💻 dev — 2026-03-01T09:00:00Z\n<!-- botminter {"step":"s","note":{"n":1}} -->\n\nDone';
const story = { kind: 'story', title: 'Log in', status: 'dev:implement' };

/** A team, and `fresh`, which opens its board as a new process would, on a clock that tests move. */
async function start(kind, options) {
  const box = new Sandbox();
  const it = await teamOnBoard(box, kind, options);
  const time = { aheadMs: 0 };
  const clock = { ...systemClock, now: () => Date.now() + time.aheadMs };
  const clone = await HomeClone.open(it.ctx, it.team);
  const fresh = (env = {}, config = it.team.config) =>
    openBoard(box.context({ env, clock }), clone, config);
  return { ...it, box, time, fresh, board: fresh() };
}

describe.each(['labels', 'project'])('GitHub with %s', (kind) => {
  let board, fresh, github, store, human, time;
  beforeAll(async () => ({ board, fresh, github, store, human, time } = await start(kind)));

  test('a change that is cut short at any write is complete, once, after a replay', async () => {
    for (let cut = 0, wasCut = true; wasCut; cut++) {
      const epic = await board.issue(await human.file(story));
      const children = [{ ...story, body: 'Child' }];
      const change = changeTo(epic, { children, status: 'done', close: true });
      let writes = 0;
      // An answer that is never retried stops the change as a kill would.
      const killed = { status: 400, message: 'Killed', landed: true };
      const undo = github.fail((request) => isWrite(request) && writes++ === cut, killed);
      wasCut = await board.apply(change).then(
        () => false,
        (error) => error.message.includes('Killed'),
      );
      undo();
      expect(wasCut).toBe(cut < { labels: 6, project: 8 }[kind]);
      expect(await fresh().apply(change)).toBe('applied');
      const labels = (status) => ['kind/story', ...(kind === 'labels' ? [`status/${status}`] : [])];
      expect(await board.issue(epic.number)).toMatchObject({
        state: 'closed',
        status: 'done',
        labels: labels('done'),
        comments: [{}],
      });
      expect(await board.issue(epic.number + 1)).toMatchObject({
        ...children[0],
        labels: labels(story.status),
      });
      expect(store.repo.lastNumber).toBe(epic.number + 1);
    }
  });

  test('a person who moves the issue while its children are filed wins', async () => {
    const epic = await board.issue(await human.file(story));
    const undo = github.fail(
      (request) => void (isWrite(request) && human.move(epic.number, 'po:backlog')),
    );
    const change = changeTo(epic, { children: [{ ...story, body: '' }], status: 'qe:verify' });
    expect(await board.apply(change)).toBe('superseded');
    undo();
    expect(await board.issue(epic.number)).toMatchObject({ status: 'po:backlog', comments: [] });
  });

  test('a scan sees an edited comment and a second edit within a second, and then rests', async () => {
    const number = await human.file(story);
    await human.comment(number, 'Approved');
    await board.scan();
    store.editComment(number, 0, 'Rejected: no');
    expect((await board.scan()).issues.at(-1).comments[0].body).toBe('Rejected: no');
    await human.edit(number, { title: 'Log out' });
    expect((await board.scan()).issues.at(-1).title).toBe('Log out');
    await board.scan();
    const spent = github.spent;
    time.aheadMs += 6 * 60_000;
    await board.scan();
    expect(github.spent - spent).toBe({ labels: 0, project: 1 }[kind]);
  });
});

describe('GitHub with labels only', () => {
  let it;
  beforeAll(async () => (it = await start('labels')));

  test("a marker counts only from the team or a writer, and a stranger's issue has no parent", async () => {
    const { board, human, fresh, team, github } = it;
    const number = await human.file(
      { ...story, body: `${MARKED.split('\n')[1]}\nParent: #1` },
      'stranger',
    );
    const logins = [
      'github-actions[bot]',
      'maintainer',
      'reader',
      'stranger',
      'github-actions',
      'our-app[bot]',
      'left',
    ];
    for (const login of logins) await human.comment(number, MARKED, login);
    github.accounts.delete('left');
    const marked = ({ comments }) => logins.filter((_, index) => comments[index].note);
    const issue = await board.issue(number);
    expect(issue).toMatchObject({
      note: undefined,
      parent: undefined,
      author: { canWrite: false },
    });
    expect(marked(issue)).toEqual(['github-actions[bot]', 'maintainer']);
    expect(issue.comments.slice(-2).map(({ author }) => author)).toEqual([
      { name: 'our-app[bot]', isBot: true, canWrite: false },
      { name: 'ghost', isBot: false, canWrite: false },
    ]);
    const config = {
      ...team.config,
      github: { ...team.config.github, team_logins: ['our-app[bot]'] },
    };
    expect(marked(await fresh({}, config).issue(number))).toContain('our-app[bot]');
    expect(
      marked(await fresh(github.env(github.addToken('our-app[bot]'))).issue(number)),
    ).toContain('our-app[bot]');
  });

  test('a permission is asked for once, and again when it may have changed', async () => {
    const { board, human, store, time } = it;
    await human.file({ ...story, body: 'Parent: #1\n\nMore' }, 'maintainer');
    const newest = async () => (await board.scan()).issues.at(-1);
    expect(await newest()).toMatchObject({
      parent: 1,
      body: 'Parent: #1\n\nMore',
      author: { canWrite: true },
    });
    store.repo.collaborators.maintainer = 'read';
    expect((await newest()).author.canWrite).toBe(true);
    time.aheadMs += 5 * 60_000;
    expect((await newest()).author.canWrite).toBe(false);
  });

  test.each(['arch:plan', 'qe:verify'])('a second status label, %s, is a move', async (status) => {
    const number = await it.human.file(story);
    it.store.label(number, `status/${status}`);
    const issue = (await it.board.scan()).issues.at(-1);
    expect(issue.status).toBe(status);
    await it.board.apply(changeTo(issue));
    expect(it.store.get(number).labels).toEqual(['kind/story', `status/${status}`]);
  });

  test("an issue's type names its kind, unless a label states another", async () => {
    const { board, store } = await start('labels');
    const numbers = [[], ['bug'], ['kind/chore'], []].map((labels) =>
      store.file('operator', { title: 'Accounts', labels }),
    );
    const kinds = async () => (await board.scan()).issues.map((issue) => kindOf(compact, issue));
    expect(await kinds()).toEqual(['story', 'bug', 'chore', 'story']);
    ['Epic', 'Epic', 'Epic', 'Task'].forEach((type, index) => store.setType(numbers[index], type));
    expect(await kinds()).toEqual(['epic', 'epic', 'chore', 'story']);
  });

  test('a label that the repo has in another letter case serves as ours', async () => {
    it.store.addLabel({ name: 'Status/Error', color: 'ff0000' });
    const issue = await it.board.issue(await it.human.file(story));
    await it.board.apply(changeTo(issue, { status: 'error' }));
    expect((await it.board.issue(issue.number)).status).toBe('error');
  });

  test('reads every page of issues and comments, and no pull request', async () => {
    const { board, store } = it;
    const before = (await board.scan()).issues.length;
    const pull = store.file('operator', { title: 'A pull request', isPull: true });
    for (let count = 1; count <= 110; count++) store.file('operator', { title: `Issue ${count}` });
    for (let count = 1; count <= 205; count++)
      store.comment('operator', pull + 110, `Comment ${count}`);
    const { issues } = await board.scan();
    expect(issues).toHaveLength(before + 110);
    expect(
      issues
        .at(-1)
        .comments.map(({ body }) => body)
        .slice(-2),
    ).toEqual(['Comment 204', 'Comment 205']);
    expect(await board.issue(pull)).toBeUndefined();
  });

  test('a token that cannot do the job is told what it lacks', async () => {
    const { fresh, github, repository, store, human } = it;
    const issue = await it.board.issue(await human.file(story));
    const withToken = (token) => fresh(github.env(token));
    const readOnly = withToken(github.addWorkflowToken(repository, { issues: 'read' }));
    await expect(readOnly.apply(changeTo(issue))).rejects.toThrow(
      /Cannot comment on #\d+ in acme\/team: .* needs 'issues: write'/,
    );
    await expect(fresh({ GH_TOKEN: '' }).scan()).rejects.toThrow(/no GitHub token. Set GH_TOKEN/);
    await expect(withToken('expired').scan()).rejects.toThrow(/refuses the token/);
    store.repo.isPrivate = true;
    await expect(withToken(github.addToken('stranger')).apply(changeTo(issue))).rejects.toThrow(
      /token has 'issues: read'/,
    );
  });
});

describe('board setup', () => {
  test.each(['User', 'Organization'])(
    'for a %s adds what is missing, and clears no card',
    async (ownerType) => {
      const { box, ctx, team, github, human, store, fresh } = await start('labels', {
        ownerType,
        remote: 'home.git',
      });
      const number = await human.file(story);
      await expect(setupBoard(ctx, team)).rejects.toThrow(
        /'project' scope.*GITHUB_TOKEN has neither/,
      );
      expect(store.labels.map(({ name }) => name)).toEqual(
        expect.arrayContaining(['kind/epic', 'kind/chore', 'priority/high', 'status/error']),
      );
      expect(await setupBoard(ctx, team, { labelsOnly: true })).toMatchObject({
        changed: false,
        labels: [],
      });

      const env = github.env(github.addToken('operator'));
      const setUp = () => setupBoard(box.context({ env }), team);
      github.fail(isWrite, { landed: true });
      await expect(setUp()).rejects.toThrow('cannot be reached');
      expect(await setUp()).toMatchObject({ pushed: true, cards: 1, project: { number: 1 } });
      const [project, second] = github.projects;
      const { config } = await openTeam(ctx);
      expect([second, config.github.project]).toEqual([
        undefined,
        { owner: store.repo.owner, number: 1 },
      ]);
      expect([project.statusOf(store.get(number).id), store.get(number).labels]).toEqual([
        story.status,
        ['kind/story'],
      ]);
      await expect(fresh({}, config).scan()).rejects.toThrow(/'project' scope/);

      const board = fresh(env, config);
      const parked = store.get(await human.file({ title: 'Parked' })).id;
      project.setOptions([
        ...project.options.filter(({ name }) => name !== 'qe:verify'),
        { name: 'Icebox' },
      ]);
      project.move(parked, 'Icebox');
      const change = changeTo(await board.issue(number), { status: 'qe:verify' });
      await expect(board.apply(change)).rejects.toThrow(
        /no option 'qe:verify'. Run 'botminter board setup'/,
      );
      expect(await setUp()).toMatchObject({
        changed: false,
        labels: [],
        options: ['qe:verify'],
        cards: 0,
      });
      expect((await board.scan()).issues.map(({ status }) => status)).toEqual([
        story.status,
        'Icebox',
      ]);
      expect(await board.apply(change)).toBe('applied');
    },
  );
});
