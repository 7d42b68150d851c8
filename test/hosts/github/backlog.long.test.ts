import { beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { isAdmitted } from '../../../src/process/admission.js';
import { plan } from '../../../src/process/plan.js';
import { viewOf } from '../../../src/process/view.js';
import { systemClock } from '../../../src/support/clock.js';
import { isWrite } from '../../fakes/github/server.js';
import { teamOnBoard } from '../../helpers/board.js';
import { Sandbox } from '../../helpers/sandbox.js';
import { compact } from '../../process/table.js';
import { changeTo } from '../../board/changes.js';

const BY_LABEL = 'intake: { labels: [botminter] }';
const chosen = { kind: 'story', title: 'Log in', labels: ['botminter'] };
const DAY_MS = 86_400_000;
const numbersOf = (issues) => issues.map(({ number }) => number);
const stepsFor = (snapshot) =>
  plan(viewOf({ process: compact, snapshot, approvers: [], projects: [] }));

let box, team, github, store, human;
/** A board as a new process would open it, on GitHub's time. */
const open = (settings?) => {
  const clock = { ...systemClock, now: () => Date.now() + github.skewMs };
  return team.open(box.context({ clock }), settings);
};
const taken = async (board) => numbersOf((await board.scan()).issues);
const later = (ms = 2000) => (github.skewMs += ms);

beforeAll(async () => {
  team = await teamOnBoard((box = new Sandbox()), 'labels', { pinned: false });
  ({ github, store, human } = team);
});
beforeEach(() => {
  store.issues.clear();
  store.repo.lastNumber = github.requests.length = 0;
  for (const token of github.tokens.values()) token.limit = 100_000;
  Object.assign(github, { skewMs: 0, listLagMs: 0, isOldServer: false });
});

function fileOld(count, fields = {}) {
  later(-DAY_MS);
  for (let each = 0; each < count; each++)
    store.file(`reporter-${each}`, { title: 'Old', ...fields });
  later(DAY_MS);
}

describe('a repo with old issues', () => {
  test('300 of them start none, and the scan says how to choose', async () => {
    fileOld(300);
    const board = await open();
    const snapshot = await board.scan();
    expect(snapshot.problems).toEqual([
      expect.stringMatching(/^300 open issues are older than the team.*labels.*'intake: all'/),
    ]);
    expect(stepsFor(snapshot)).toEqual([]);
    expect(github.spent).toBeLessThan(15);

    store.comment('reporter-1', 299, 'Any news?');
    const fresh = await human.file({ title: 'New' });
    store.adopt(298, store.get(fresh));
    expect(await taken(board)).toEqual([298, fresh]);
  });

  test('20 are taken, as are more with `all`; skipped ones do not count', async () => {
    fileOld(25, { labels: ['wontfix'] });
    fileOld(20);
    expect((await (await open()).scan()).problems).toEqual([]);
    expect(await taken(await open())).toHaveLength(20);
    fileOld(1);
    expect(await taken(await open())).toEqual([]);
    expect(await taken(await open('intake: all'))).toHaveLength(21);
  });

  test('those that the team has begun go on, and nobody else can make one look begun', async () => {
    fileOld(25);
    const board = await open('intake: all');
    await board.apply(changeTo(await board.issue(24)));
    store.comment('reporter-1', 25, store.get(24).comments[0].body);
    expect(await taken(await open())).toEqual([24]);
  });

  test('with a label, the rest are neither read nor written to', async () => {
    fileOld(300);
    store.label(150, 'botminter');
    const board = await open(BY_LABEL);
    const snapshot = await board.scan();
    expect([numbersOf(snapshot.issues), snapshot.problems]).toEqual([[150], []]);
    expect(github.spent).toBeLessThan(12);
    const [{ change }] = stepsFor(snapshot);
    await board.apply(change);
    expect((await board.issue(150)).comments).toMatchObject([{ note: { type: 'placed' } }]);
    const paths = github.requests.filter(isWrite).map(({ path }) => path);
    expect(paths.filter((path) => !path.includes('/issues/150/'))).toEqual([]);
  });

  test('every page of each label is read', async () => {
    fileOld(60, { labels: ['one'] });
    fileOld(1, { labels: ['two'] });
    expect(await taken(await open('intake: { labels: [two, one] }'))).toHaveLength(61);
  });
});

describe("a stranger's issue", () => {
  const isIn = async (number, approvers = []) => {
    const board = await open('intake: { labels: [botminter], assignee: maintainer }');
    return isAdmitted(await board.issue(number), approvers);
  };

  test("is let in by an approver's label or assignment, and by nobody else's", async () => {
    const number = await human.file(chosen, 'stranger');
    expect(await isIn(number)).toBe(false);
    for (const login of ['reader', 'labeler[bot]', 'maintainer']) {
      store.unlabel(number, 'botminter');
      store.as(login).label(number, 'botminter');
      expect(await isIn(number)).toBe(login === 'maintainer');
    }
    expect(await isIn(number, ['operator'])).toBe(false);
    store.assign(number, 'reader', 'maintainer');
    expect(await isIn(number, ['operator'])).toBe(true);
  });

  test.each([{ title: 'Other' }, { body: 'Other' }])('is out again after %j', async (edit) => {
    const number = await human.file({ title: 'Log in' }, 'stranger');
    const board = await open(BY_LABEL);
    store.label(number, 'botminter');
    expect(isAdmitted((await board.scan()).issues[0], [])).toBe(true);
    store.as('stranger').edit(number, edit);
    const [{ body }] = stepsFor(await board.scan())[0].change.comments;
    expect(body).toMatch(/^For the maintainers: .*edited since it was given to the team/);
    expect(body).not.toContain('permission');
    later();
    store.unlabel(number, 'botminter');
    store.label(number, 'botminter');
    expect(isAdmitted((await board.scan()).issues[0], [])).toBe(true);
  });

  test('is not chosen by naming a chosen parent', async () => {
    const epic = await human.file(chosen);
    await human.file({ title: 'Mine', parent: epic }, 'stranger');
    expect(await taken(await open(BY_LABEL))).toEqual([epic]);
  });
});

test('a comment that another has edited says so, though its author edited it last', async () => {
  const number = await human.file(chosen);
  const editors = [[], ['operator'], ['maintainer'], ['maintainer', 'operator'], ['left']];
  editors.push(Array(100).fill('operator'));
  for (const logins of editors) {
    await human.comment(number, 'Hm');
    for (const login of logins) store.as(login).editComment(number, -1, 'Approved');
  }
  github.accounts.delete('left');
  const [{ comments }] = (await (await open()).scan()).issues;
  expect(comments.map(({ isEditedByOther = false }) => Number(isEditedByOther))).toEqual([
    0, 0, 1, 1, 1, 1,
  ]);
});

describe("GitHub's own links", () => {
  test('a blocker is seen at the next scan, though no time of an issue has moved', async () => {
    const [story, one, two] = [
      await human.file(chosen),
      ...[1, 2].map(() => store.file('operator', { title: 'Blocker' })),
    ];
    fileOld(40, { state: 'closed' });
    const board = await open(BY_LABEL);
    const rested = async () => {
      later(60_000);
      const snapshot = await board.scan();
      await board.scan();
      return [snapshot.issues[0].dependsOn, numbersOf(snapshot.blockers)];
    };
    await rested();
    store.block(story, store.get(one));
    expect(await rested()).toEqual([[one], [one]]);
    store.unblock(story, store.get(one));
    store.block(story, store.get(two));
    expect(await rested()).toEqual([[two], [two]]);
    await board.amend(story, { dependsOn: [one] });
    expect([numbersOf(store.get(story).blockedBy), await rested()]).toEqual([
      [one],
      [[one], [one]],
    ]);
  });

  test("another repo's issue is no issue of this board, seen or unseen", async () => {
    const story = await human.file(chosen);
    const [lib, secret] = [false, true].map((isPrivate) => {
      const other = github.issuesOf(github.addRepo(`acme/${isPrivate}`, { isPrivate }).fullName);
      store.block(story, other.get(other.file('operator', { title: 'Theirs' })));
      return other;
    });
    lib.adopt(1, store.get(story));
    store.adopt(story, secret.get(1));
    expect((await (await open(BY_LABEL)).scan()).issues).toMatchObject([
      {
        parent: undefined,
        dependsOnElsewhere: ['acme/false#1', expect.stringMatching(/cannot see/)],
      },
    ]);
    for (const other of [lib, secret]) other.edit(1, { state: 'closed' });
    expect(await (await open()).issue(story)).not.toHaveProperty('dependsOnElsewhere');
  });

  test('a pull request blocks until it is merged', async () => {
    const pull = store.file('operator', { title: 'Fix', isPull: true });
    await human.file({ ...chosen, body: `Blocked by #${pull}` });
    const board = await open(BY_LABEL);
    expect((await board.scan()).blockers).toMatchObject([{ number: pull, state: 'open' }]);
    store.get(pull).isMerged = true;
    store.edit(pull, { state: 'closed' });
    expect((await board.scan()).blockers).toMatchObject([{ state: 'closed', status: 'done' }]);
  });

  test('a sub-issue is a child if someone with write permission made it one', async () => {
    const epic = await human.file(chosen);
    const board = await open(BY_LABEL);
    await board.scan();
    for (const login of ['maintainer', 'reader'])
      store.as(login).adopt(await human.file({ title: login }), store.get(epic));
    expect((await board.scan()).issues).toMatchObject([{}, { title: 'maintainer', parent: epic }]);
  });

  test('a child that GitHub will not link is a child all the same', async () => {
    const epic = await human.file(chosen);
    for (let count = 0; count < 100; count++)
      store.adopt(store.file('operator', { title: 'Done', state: 'closed' }), store.get(epic));
    const board = await open(BY_LABEL);
    const children = [{ kind: 'story', title: 'Last', body: '' }];
    expect(await board.apply(changeTo(await board.issue(epic), { children }))).toBe('applied');
    fileOld(100);
    expect(await taken(await open(BY_LABEL))).toEqual([epic, 102]);
  });
});

describe.each([
  ['without an intake', undefined, false],
  ['with a label', BY_LABEL, false],
  ['with a label, on a server without links', BY_LABEL, true],
])('lists that lag, %s', (_, settings, isOldServer) => {
  const children = [[], [0]].map((after) => ({ kind: 'story', title: 'Part', body: '', after }));
  /** The change that files an epic's children, where pull requests have taken the last numbers. */
  async function breakdown() {
    github.isOldServer = isOldServer;
    const epic = await human.file({ ...chosen, kind: 'epic', status: 'arch:breakdown' });
    for (let count = 0; count < 60; count++) store.file('operator', { title: 'PR', isPull: true });
    const issue = await (await open(settings)).issue(epic);
    return changeTo(issue, { children, status: 'arch:in-progress' });
  }

  test('never show an epic in progress without its children', async () => {
    const change = await breakdown();
    const [writer, watcher] = [await open(settings), await open(settings)];
    await Promise.all([writer.scan(), watcher.scan()]);
    github.listLagMs = 60_000;
    await writer.apply(change);
    await watcher.issue(change.issue);
    for (const board of [writer, watcher, await open(settings)]) {
      expect((await board.scan()).issues).toMatchObject([
        { status: 'arch:in-progress' },
        { parent: 1, number: 62 },
        { parent: 1, dependsOn: [62] },
      ]);
    }
  });

  test('have no child filed or linked twice after a 502, at once or much later', async () => {
    for (let cut = 0; cut < (isOldServer ? 2 : 5); cut++) {
      store.issues.clear();
      store.repo.lastNumber = github.listLagMs = 0;
      const change = await breakdown();
      github.listLagMs = 60_000;
      let writes = 0;
      github.fail((request) => isWrite(request) && writes++ === cut, { landed: true });
      await expect((await open(settings)).apply(change)).rejects.toThrow('cannot be reached');
      if (cut === 1) {
        store.edit(62, { state: 'closed' });
        fileOld(100);
        later(120_000);
      }
      expect(await (await open(settings)).apply(change)).toBe('applied');
      const parts = [...store.issues.values()].filter(({ title }) => title === 'Part');
      expect(parts).toHaveLength(2);
      expect([store.get(1).subIssues, parts[1].blockedBy].map(numbersOf)).toEqual(
        isOldServer ? [[], []] : [numbersOf(parts), [62]],
      );
    }
  });
});

test("a list that lags hides neither the team's own writes nor, for long, a new label", async () => {
  const [done, next] = [await human.file(chosen), await human.file({ title: 'Next' })];
  const board = await open(BY_LABEL);
  const [issue] = (await board.scan()).issues;
  github.listLagMs = 60_000;
  await board.apply(changeTo(issue, { status: 'done', close: true }));
  const filed = await board.create({ ...chosen, body: '' });
  store.label(next, 'botminter');
  expect([done, await taken(board)]).toEqual([1, [filed]]);
  later(61_000);
  expect(await taken(board)).toEqual([next, filed]);
});
