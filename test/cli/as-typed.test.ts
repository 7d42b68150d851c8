import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, expect, test } from '@jest/globals';
import { diagnoseMember } from '../../src/inspect/member-checks.js';
import { showPrompt } from '../../src/inspect/show-prompt.js';
import { createIssue, fileIssue } from '../../src/operator/commands.js';
import { requestReview } from '../../src/operator/review.js';
import { openToWrite } from '../../src/operator/session.js';
import { adoptRepo } from '../../src/team/adopt/adopt-repo.js';
import { openTeam } from '../../src/team/team.js';
import { ensureWorkspace } from '../../src/workspace/ensure.js';
import { Sandbox } from '../helpers/sandbox.js';
import { mintTeam, withoutBundle } from '../helpers/team.js';

const box = new Sandbox();
const inTeam = { cwd: 'shop-team' };
const practice = { profile: 'compact', members: ['generalist'], pinned: false };
let adopted;

beforeAll(async () => {
  await mintTeam(box, { ...practice, repo: 'my-team', workspaces: true });
  box.git('.', 'init', '-qb', 'main', 'shop');
  box.commit('shop', { 'src/a.txt': 'A\n' });
  const ctx = withoutBundle(box.context({ cwd: 'shop/src' }));
  adopted = await adoptRepo(ctx, { url: '..', sandbox: 'off' });
});

test('a team for the clone that you are in goes beside it, and is found from there', async () => {
  expect(adopted.dir).toBe(box.path('shop-team'));
  expect(box.git('shop', 'status', '--porcelain')).toBe('');
  await expect(openTeam(box.context({ cwd: 'shop/src' }))).rejects.toThrow("'cd ../../shop-team'");
});

test("two teams in one folder each have their own generalist's workspace", async () => {
  const ctx = box.context(inTeam);
  const { dir } = await ensureWorkspace(ctx, await openTeam(ctx), 'generalist');
  expect(dir).toBe(box.path('shop-team.workspace-generalist'));
});

test('a team keeps its workspace when its history is squashed, and when it moves behind a link', async () => {
  await mintTeam(box, { ...practice, repo: 'far/team', workspaces: true });
  fs.rmSync(box.path('far/team/.git'), { recursive: true });
  box.git('far/team', 'init', '-qb', 'main');
  box.commit('far/team', { 'notes.md': '' });
  fs.renameSync(box.path('far/team'), box.path('far/crew'));
  fs.symlinkSync('crew', box.path('far/team'));
  const ctx = box.context({ cwd: 'far/crew' });
  const { dir } = await ensureWorkspace(ctx, await openTeam(ctx), 'generalist');
  expect(dir).toBe(box.path('far/workspace-generalist'));
});

test('a team that replaces a deleted one does not take over its workspace', async () => {
  // Git dates a commit in seconds.
  await sleep(1000);
  fs.rmSync(box.path('my-team'), { recursive: true });
  const { ctx, team } = await mintTeam(box, { ...practice, repo: 'my-team', project: 'other' });
  await expect(ensureWorkspace(ctx, team, 'generalist')).rejects.toThrow('an earlier team');
  const checks = await diagnoseMember(ctx, team, 'generalist');
  expect(checks.find(({ name }) => name === 'workspace').state).toBe('failed');
});

test('a branch is reviewed once, however it is named', async () => {
  box.git('shop', 'checkout', '-qb', 'mine');
  box.commit('shop', { 'b.txt': 'B\n' });
  box.git('shop', 'checkout', '-q', 'main');
  const review = (name) => requestReview(box.context(inTeam), { name });
  expect(await review('origin/mine')).toBe(await review('mine'));
});

test('a kind may be typed in any case, and a filter that matches nothing says what there is', async () => {
  const number = await createIssue(box.context(inTeam), { title: 'Slow', kind: 'Bug ' });
  const list = (kind) => box.ok(['board', 'list', '--kind', kind], inTeam);
  expect(await list('BUG')).toContain(`#${number}  bug`);
  expect(await list('bgu')).toMatch(/^No such issues\. The kinds in use: .*bug/);
  expect(await box.ok(['board', 'show', ` #${number} `], inTeam)).toContain('Slow');
});

test('`prompt` says that an issue at a gate waits for a verdict', async () => {
  const ctx = box.context(inTeam);
  const atGate = { kind: 'chore', title: 'Tidy', body: '', status: 'po:accept' };
  const issue = await fileIssue(await openToWrite(ctx), atGate);
  await expect(showPrompt(ctx, { member: 'generalist', issue })).rejects.toThrow('for a verdict');
});

test.each([
  ['board show', 'unquoted #'],
  ['board reject 1 too slow', 'in quotes'],
  ['approve 1', "'botminter board approve'"],
])('%j is refused with its likely cause', async (line, hint) => {
  const { code, stderr } = await box.run(line.split(' '), inTeam);
  expect([code, stderr]).toEqual([2, expect.stringContaining(hint)]);
});
