import { chmodSync, renameSync, rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { readClaims, swapClaim } from '../../../src/member/claims/claim-record.js';
import { keepClaims } from '../../../src/member/claims/keep-claims.js';
import { waitFor } from '../../helpers/sandbox.js';
import { Rig } from './rig.js';

const QUICK = { claim_timeout_seconds: 1 };
const notesOf = async (rig, issue) => (await rig.issue(issue)).comments.map((c) => c.note?.type);
const refuseBoardWrites = (rig) =>
  rig.box.write('home.git/hooks/update', '#!/bin/sh\n[ "$1" != refs/heads/main ]\n', 0o755);

/** Scans now and then, as a member does, until `isDone` likes a result. */
const scanUntil = (member, mayDispatch, isDone) =>
  waitFor('a scan', async () => {
    await new Promise((resolve) => setTimeout(resolve, 250));
    return isDone(await member.scan(mayDispatch));
  });

test('members that scan at once take different issues, and each step is taken once', async () => {
  const rig = new Rig({ project: null });
  for (const status of ['build', 'build', 'accept']) await rig.file('story', status);
  const members = await Promise.all(['dev-1', 'dev-2', 'dev-3'].map((name) => rig.member(name)));
  const scans = await Promise.all(members.map((member) => member.scan(true)));
  // A member passes over an issue that another holds just then, and finds it on its next scan.
  for (const [index, member] of members.entries()) {
    if (!scans[index].dispatch) scans[index] = await member.scan(true);
  }
  expect(scans.flatMap(({ dispatch }) => dispatch?.issue ?? []).sort()).toEqual([1, 2]);
  expect((await notesOf(rig, 3)).filter((type) => type === 'request')).toHaveLength(1);
  expect(members.flatMap(({ told }) => told)).toHaveLength(1);
  expect(await readClaims(members[0].setup.clone)).toMatchObject([
    { issue: 1, hat: 'dev_implementer' },
    { issue: 2, hat: 'dev_implementer' },
  ]);
  await Promise.all(members.map(({ scanner }) => scanner.close()));
  expect(rig.claims()).toBe('');
});

test("a silent member's issue is taken over; it then changes nothing, and loses no work", async () => {
  const rig = new Rig({ config: QUICK });
  await rig.file('story', 'build');
  const [slow, other] = [await rig.member('dev-1'), await rig.member('dev-2')];
  await slow.begin();
  slow.write({ 'code/app/slow.txt': 'slow' });
  await slow.scanner.close();

  await scanUntil(other, false, () => rig.claims() === '');
  await other.work({ 'code/app/other.txt': 'other' });
  await slow.end();

  expect(await notesOf(rig, 1)).toEqual(expect.not.arrayContaining(['failure']));
  expect((await notesOf(rig, 1)).filter((type) => type === 'outcome')).toHaveLength(1);
  expect(rig.show('botminter/issue-1^{tree}')).not.toContain('slow.txt');
  const [branch] = /botminter\/rescued\/\S+/.exec(slow.lines.join('\n'));
  expect(rig.show(`${branch}:slow.txt`)).toBe('slow');
  expect(rig.claims()).toBe('');
});

test('a claim is renewed while its hat runs, and losing it ends the hat', async () => {
  const rig = new Rig({ project: null, config: QUICK });
  await rig.file('story', 'build');
  const member = await rig.member();
  const { signal } = await member.begin();
  const tip = () => rig.box.git('home.git', 'rev-parse', 'refs/botminter/claims/1');
  const first = tip();
  await waitFor('a renewal', () => tip() !== first);
  expect(signal.aborted).toBe(false);
  await waitFor('the loss', () => {
    rmSync(rig.box.path('home.git/refs/botminter/claims/1'), { force: true });
    return signal.aborted;
  });
  await member.end({ kind: 'interrupted', reason: 'lost' });
  expect(await notesOf(rig, 1)).not.toContain('failure');
});

test('one process renews the claim, and another concludes the job', async () => {
  const rig = new Rig({ project: null, config: QUICK });
  await rig.file('story', 'build');
  const first = await rig.member();
  await first.begin();
  await first.scanner.close();
  const [{ beat }] = await readClaims(first.setup.clone);
  const stop = keepClaims(first.setup);
  await waitFor('a renewal', async () => (await readClaims(first.setup.clone))[0].beat > beat);
  await stop();
  const second = await rig.member();
  second.hat = first.hat;
  await second.end();
  expect((await rig.issue(1)).status).toBe('finish');
  expect(rig.claims()).toBe('');
});

test.each([
  ['behind', '2001-01-01T00:00:00Z'],
  ['ahead', '2201-01-01T00:00:00Z'],
])('a claim from a clock that is far %s is watched, not taken', async (_, renewedAt) => {
  const rig = new Rig({ project: null });
  await rig.file('story', 'build');
  const member = await rig.member();
  const record = { id: 'x', issue: 1, member: 'dev-2', since: renewedAt, renewedAt, beat: 0 };
  await swapClaim(member.setup.clone, undefined, { ...record, timeoutMs: 3_600_000 });
  expect(await member.scan(true)).toEqual({
    summary: 'no work found',
    acted: false,
    expectsWork: true,
  });
  expect(rig.claims()).toBe('refs/botminter/claims/1');
});

test('an outcome that the board refuses stays in the claim, and another member replays it', async () => {
  const rig = new Rig({ project: null, config: QUICK });
  await rig.file('epic', 'design');
  const member = await rig.member();
  await member.begin();
  member.write({ 'team-repo/knowledge/designs/epic-1.md': '# The design' });
  const hook = refuseBoardWrites(rig);
  await member.end();
  await expect(member.scan(true)).rejects.toThrow(/#1: .*refused a push/);

  chmodSync(hook, 0o644);
  const other = await rig.member('dev-2');
  await scanUntil(other, false, ({ acted }) => acted);
  expect((await member.scan(true)).summary).toBe('no work found');
  expect((await notesOf(rig, 1)).slice(-2)).toEqual(['outcome', 'request']);
  expect(rig.show('main:knowledge/designs/epic-1.md', 'home.git')).toBe('# The design');
  expect(rig.claims()).toBe('');
});

test('an outcome outlasts a home that is away when the hat ends', async () => {
  const rig = new Rig({ project: null });
  await rig.file('story', 'build');
  const member = await rig.member();
  await member.begin();
  renameSync(rig.box.path('home.git'), rig.box.path('away.git'));
  expect(await member.end()).toEqual([{ topic: 'to.board_scanner', payload: '' }]);
  renameSync(rig.box.path('away.git'), rig.box.path('home.git'));
  expect((await member.scan(true)).summary).toContain('#1 build → finish');
});

test('a member that starts on another machine takes its own claim back at once', async () => {
  const rig = new Rig({ project: null });
  await rig.file('story', 'build');
  const before = await rig.member();
  const { event } = await before.begin();
  await before.scanner.close();
  rmSync(rig.box.path('dev-1'), { recursive: true });
  const after = await rig.member();
  expect(await after.scanner.prepare('dev_implementer', [event])).toBe('skip');
  expect((await after.scan(true)).dispatch.issue).toBe(1);
  await after.scanner.close();
});
