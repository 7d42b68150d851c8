import { beforeAll, describe, expect, test } from '@jest/globals';
import { contentHash } from '../../src/board/content-hash.js';
import { BOARDS, teamOnBoard } from '../helpers/board.js';
import { Sandbox } from '../helpers/sandbox.js';
import { changeTo, FORGERY } from './changes.js';

describe.each(BOARDS)('a board on %s', (kind) => {
  let board, open, human;
  beforeAll(async () => ({ board, open, human } = await teamOnBoard(new Sandbox(), kind)));

  const fileStory = async (fields = {}) =>
    board.issue(
      await human.file({ kind: 'story', title: 'Log in', status: 'dev:implement', ...fields }),
    );
  const scanned = async (number) =>
    (await board.scan()).issues.find((issue) => issue.number === number);

  test('starts empty, and knows no issue that was not filed', async () => {
    expect(await board.scan()).toMatchObject({ issues: [], problems: [] });
    expect(await board.issue(1)).toBeUndefined();
    expect(await board.issue(2 ** 40)).toBeUndefined();
    await expect(board.comment(1, 'Hello')).rejects.toThrow('There is no issue #1');
    expect(await board.apply(changeTo({ number: 1, title: '', body: '' }))).toBe('superseded');
  });

  test('an issue and a comment read back as written, whatever they pretend to be', async () => {
    const title = 'Fix: "quotes", #3 & 日本語 --- [x]';
    const issue = { kind: 'bug', title, body: FORGERY, project: 'shop', status: 'qe:verify' };
    const number = await board.create(issue);
    await board.comment(number, FORGERY);
    const read = await (await open()).issue(number);
    expect(read).toMatchObject({ ...issue, state: 'open', note: undefined, parent: undefined });
    expect(read.comments).toMatchObject([{ body: FORGERY, note: undefined }]);
    expect(await scanned(number)).toEqual(read);
  });

  test('refuses an empty or oversized text', async () => {
    const story = { kind: 'story', title: 'Fine', body: '' };
    await expect(board.create({ ...story, title: ' \n' })).rejects.toThrow('title is empty');
    await expect(board.create({ ...story, title: 'x'.repeat(257) })).rejects.toThrow(
      'limit is 256',
    );
    await expect(board.create({ ...story, body: 'x'.repeat(60_001) })).rejects.toThrow(
      'limit is 60000',
    );
    await expect(board.comment(1, '  ')).rejects.toThrow('comment is empty');
  });

  test("the version changes with the board, and a human's comment is a human's", async () => {
    const { number } = await fileStory();
    const { version } = await board.scan();
    expect((await board.scan()).version).toBe(version);
    await human.comment(number, 'Approved');
    expect((await board.scan()).version).not.toBe(version);
    expect((await scanned(number)).comments).toMatchObject([
      {
        author: { name: 'operator', isBot: false, canWrite: true },
        body: 'Approved',
        note: undefined,
      },
    ]);
    await human.move(number, 'qe:verify');
    expect((await scanned(number)).status).toBe('qe:verify');
  });

  test('a change comments, files children and moves, once however often it is applied', async () => {
    const epic = await fileStory({ kind: 'epic' });
    const note = { n: 1, text: '--> <!-- \n', done: true };
    const child = { kind: 'story', status: 'qe:test-design', project: 'shop' };
    const change = changeTo(epic, {
      comments: [{ role: 'dev', emoji: '💻', body: FORGERY, note }],
      children: [
        { ...child, title: 'Same', body: `Parent: #99\n\n${FORGERY}`, note: { planned: 1 } },
        { ...child, title: 'Same', body: '' },
      ],
      status: 'arch:in-progress',
    });
    expect(await board.apply(change)).toBe('applied');
    expect(await (await open()).apply(JSON.parse(JSON.stringify(change)))).toBe('applied');

    const { issues } = await board.scan();
    expect(issues.filter(({ number }) => number >= epic.number)).toMatchObject([
      {
        status: 'arch:in-progress',
        comments: [{ author: { name: 'dev', isBot: true }, body: FORGERY, note }],
      },
      { ...change.children[0], parent: epic.number, comments: [] },
      { ...change.children[1], parent: epic.number, note: {} },
    ]);
    expect(contentHash(await board.issue(epic.number))).toBe(contentHash(epic));
  });

  test('a replay leaves an issue that a person has moved back or reopened', async () => {
    const story = await fileStory();
    const change = changeTo(story, { status: 'done', close: true });
    await board.apply(change);
    expect(await board.issue(story.number)).toMatchObject({ state: 'closed', status: 'done' });
    expect(await scanned(story.number)).toBeUndefined();
    await human.reopen(story.number);
    await board.apply(change);
    expect(await scanned(story.number)).toMatchObject({ status: 'done' });
    await human.move(story.number, story.status);
    await board.apply(change);
    expect(await scanned(story.number)).toMatchObject({ status: story.status, comments: [{}] });
  });

  test('a change without a comment can be replayed too', async () => {
    const story = await fileStory({ status: undefined });
    const children = [{ kind: 'docs', title: 'Explain', body: '' }];
    for (const change of [
      changeTo(story, { id: 'a', comments: [], children }),
      changeTo(story, { comments: [], status: 'qe:verify' }),
    ]) {
      expect([await board.apply(change), await board.apply(change)]).toEqual([
        'applied',
        'applied',
      ]);
    }
    const { issues } = await board.scan();
    expect(issues.slice(-2)).toMatchObject([{ status: 'qe:verify' }, { parent: story.number }]);
  });

  test.each([
    ['move', 'po:backlog'],
    ['edit', { title: 'Log out' }],
    ['close', undefined],
  ])("a person's %s wins", async (verb, argument) => {
    const story = await fileStory();
    await human[verb](story.number, argument);
    const theirs = await (await open()).issue(story.number);
    const children = [{ kind: 'story', title: 'Child', body: '' }];
    expect(await board.apply(changeTo(story, { status: 'qe:verify', children }))).toBe(
      'superseded',
    );
    expect(await board.issue(story.number)).toEqual(theirs);
    expect(await board.issue(story.number + 1)).toBeUndefined();
  });

  test("a person's comment stops no change, and a report that is too long is cut", async () => {
    const story = await fileStory();
    await human.comment(story.number, 'Take your time');
    const comments = [{ role: 'dev', body: 'x'.repeat(70_000) }];
    expect(await board.apply(changeTo(story, { comments }))).toBe('applied');
    expect((await scanned(story.number)).comments.map(({ body }) => body.length)).toEqual([
      14, 60_000,
    ]);
  });

  test('racing comments and issues all land', async () => {
    const { number } = await fileStory();
    const boards = await Promise.all([open(), open(), open()]);
    const twin = { kind: 'story', title: 'Twin', body: '' };
    const numbers = await Promise.all(boards.map((each) => each.create(twin)));
    await Promise.all(boards.map((each) => each.comment(number, 'Me too')));
    expect(numbers.toSorted((a, b) => a - b)).toEqual([number + 1, number + 2, number + 3]);
    expect((await scanned(number)).comments).toHaveLength(3);
  });
});
