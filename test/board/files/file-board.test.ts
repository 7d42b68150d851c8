import { beforeAll, expect, jest, test } from '@jest/globals';
import { HomeClone } from '../../../src/support/git/home-clone.js';
import { openBoard } from '../../../src/team/open-board.js';
import { Sandbox } from '../../helpers/sandbox.js';
import { changeTo } from '../changes.js';

const box = new Sandbox();
const issueFile = (number, rest = '') =>
  `---\nnumber: ${number}\ntitle: Issue ${number}\nstate: open\nlabels: [status/a]\n---\n${rest}`;
const at = (name) => `.github-sim/issues/${name}`;
let board, clone;

beforeAll(async () => {
  box.git('.', 'init', '-qb', 'main', 'team');
  box.git('team', 'config', 'receive.denyCurrentBranch', 'updateInstead');
  const signed = ['dev-1', 'dev', 'qe', 'operator'].map(
    (name) => `### @${name} — 2026-03-01\nApproved\n`,
  );
  box.commit('team', {
    'team/dev-1/member.yml': 'role: dev\n',
    'process.yml': 'roles: {qe: x}\nkinds: {bug: done}\nstatuses: {}\n',
    [at('README.md')]: 'How we file issues',
    [at('1.md')]: issueFile(1, signed.join('')),
    [at('1 copy.md')]: issueFile(1),
    [at('002-login.md')]: issueFile(2),
    [at('3.md')]: issueFile(30),
    [at('4.md')]: 'x'.repeat(4 * 2 ** 20 + 1),
    [at('10.md')]: '---\ntitle: [\n---\n',
  });
  const ctx = box.context({ cwd: 'team' });
  clone = await HomeClone.open(ctx, {
    dir: ctx.cwd,
    home: { url: ctx.cwd, branch: 'main', isRemote: false },
  });
  board = openBoard(ctx, clone, { board: 'files' });
});

test('each unreadable file is a problem, and the scan goes on', async () => {
  const { issues, problems } = await board.scan();
  expect(issues.map(({ number }) => number)).toEqual([1, 2]);
  expect(problems).toEqual([
    expect.stringMatching(/10\.md:\d+:\d+: Not valid YAML/),
    expect.stringMatching(/3\.md:2:1: number is 30, but the file is named for 3/),
    expect.stringMatching(/4\.md: The file is over the limit/),
    expect.stringMatching(/1 copy\.md: .*1\.md has number 1 too/),
  ]);
  await expect(board.apply(changeTo({ number: 10, title: '', body: '' }))).rejects.toThrow(
    'Cannot read issue #10',
  );
});

test('a member, its role and a role of the process are no humans', async () => {
  const { comments } = await board.issue(1);
  expect(comments.map(({ author }) => author.isBot)).toEqual([true, true, true, false]);
});

test('a change is one commit, and takes no number of an unreadable file', async () => {
  const before = box.git('team', 'rev-parse', 'HEAD');
  const children = [{ kind: 'bug', title: 'Child', body: '' }];
  await board.apply(changeTo(await board.issue(2), { status: 'b', children }));
  expect(box.git('team', 'log', '--format=%s', '--name-only', `${before}..`)).toBe(
    `Move #2 to b\n\n${at('002-login.md')}\n${at('11.md')}`,
  );
  expect(box.read(`team/${at('002-login.md')}`)).toMatch(/^### @dev — \S+Z\n\n💻 <!-- botminter /m);
});

test('a second status label is a move, and the next change drops the first', async () => {
  const path = at('002-login.md');
  box.commit('team', { [path]: box.read(`team/${path}`).replace('[', '[status/c, ') });
  expect((await board.issue(2)).status).toBe('c');
  await board.apply(changeTo(await board.issue(2), { id: 'step-2' }));
  expect(await board.issue(2)).toMatchObject({ status: 'c', labels: ['status/c'] });
});

test('the working tree is not the board, and a refused change can be applied later', async () => {
  const change = changeTo(await board.issue(1), { status: 'b' });
  box.write(`team/${at('1.md')}`, issueFile(1).replace('open', 'closed'));
  expect((await board.issue(1)).state).toBe('open');
  await expect(board.apply(change)).rejects.toThrow(/refused a push.*Commit or stash/);
  box.git('team', 'checkout', '--', '.');
  expect(await board.apply(change)).toBe('applied');
});

test('a scan reads only what has changed', async () => {
  const snapshot = await board.scan();
  const spawned = jest.spyOn(clone.git, 'attempt');
  expect(await board.scan()).toBe(snapshot);
  expect(spawned).not.toHaveBeenCalled();
  box.commit('team', { 'notes.md': 'Elsewhere' });
  expect(await board.scan()).toBe(snapshot);
  box.commit('team', { [at('12.md')]: issueFile(12) });
  expect((await board.scan()).issues[0]).toBe(snapshot.issues[0]);
});
