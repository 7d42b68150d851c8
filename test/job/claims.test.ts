import { chmodSync, rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { readClaims, swapClaim } from '../../src/job/claim-record.js';
import { waitFor } from '../helpers/sandbox.js';
import { Rig } from './rig.js';

const QUICK = { claim_timeout_seconds: 2 };

const count = async (rig, issue, type) =>
  (await rig.notes(issue)).filter((other) => other === type).length;

test('members that scan at once take different issues, and each step is taken once', async () => {
  const rig = new Rig({ project: null });
  for (const status of ['build', 'build', 'accept']) await rig.file('story', status);
  const members = ['dev-1', 'dev-2', 'dev-3'].map((name) => rig.member(name));
  for (const member of members) member.launch();
  const output = () => members.map((member) => member.output).join('');
  await waitFor(
    'two hats and a request',
    () => output().match(/ starts |your review/g)?.length === 3,
  );
  expect(
    output()
      .match(/#\d(?= dev_implementer starts)/g)
      .sort(),
  ).toEqual(['#1', '#2']);
  expect((await readClaims(await rig.clone())).filter(({ hat }) => hat)).toMatchObject([
    { issue: 1, hat: 'dev_implementer' },
    { issue: 2, hat: 'dev_implementer' },
  ]);
  await Promise.all(members.map((member) => member.stop()));
  expect(await count(rig, 3, 'request')).toBe(1);
  expect(members.flatMap(({ told }) => told)).toHaveLength(1);
  expect(rig.claims()).toBe('');
});

test("a silent member's issue is taken over; it then changes nothing, and loses no work", async () => {
  const rig = new Rig({ config: QUICK });
  await rig.file('story', 'build');
  const [slow, other] = [rig.member('dev-1'), rig.member('dev-2')];
  await slow.begin();
  slow.write({ 'code/app/slow.txt': 'slow' });
  slow.run.child.kill('SIGSTOP');
  await other.work({ 'code/app/other.txt': 'other' });
  const ended = slow.end();
  slow.run.child.kill('SIGCONT');
  await ended;

  expect([await count(rig, 1, 'failure'), await count(rig, 1, 'outcome')]).toEqual([0, 1]);
  expect(rig.show('botminter/issue-1^{tree}')).not.toContain('slow.txt');
  const [branch] = /botminter\/rescued\/[\w-]+/.exec(slow.output);
  expect(rig.show(`${branch}:slow.txt`)).toBe('slow');
  expect(await rig.lastComment(1)).toContain(branch);
  expect(rig.claims()).toBe('');
});

test('a claim is renewed while its hat runs, and losing it ends the hat', async () => {
  const rig = new Rig({ project: null, config: QUICK });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  const tip = () => rig.box.git('home.git', 'rev-parse', 'refs/botminter/claims/1');
  const first = tip();
  await waitFor('a renewal', () => tip() !== first);
  expect(member.output).not.toContain('did not finish');
  await waitFor('the loss', () => {
    rmSync(rig.box.path('home.git/refs/botminter/claims/1'), { force: true });
    return member.output.includes('#1 dev_implementer was interrupted');
  });
  await member.stop();
  expect(await rig.notes(1)).not.toContain('failure');
});

test('a claim from a clock that is far behind or ahead is watched, not taken', async () => {
  const rig = new Rig({ project: null });
  for (const renewedAt of ['2001-01-01T00:00:00Z', '2201-01-01T00:00:00Z']) {
    const issue = await rig.file('story', 'build');
    const record = {
      id: `x${issue}`,
      issue,
      member: 'dev-2',
      since: renewedAt,
      renewedAt,
      beat: 0,
    };
    await swapClaim(await rig.clone(), undefined, { ...record, timeoutMs: 3_600_000 });
  }
  const member = rig.member();
  member.launch('--once');
  await waitFor('it to stay for the claims', () => member.scans.length >= 3);
  await member.stop();
  expect(member.scans.slice(0, 3)).toEqual(Array(3).fill('no work found'));
  expect(rig.claims()).toBe('refs/botminter/claims/1\nrefs/botminter/claims/2');
});

test('an outcome that the board refuses stays in the claim, and another member replays it', async () => {
  const rig = new Rig({ project: null, config: QUICK });
  await rig.file('epic', 'design');
  const member = rig.member();
  await member.begin();
  member.write({ 'team-repo/knowledge/designs/epic-1.md': '# The design' });
  const script = '#!/bin/sh\n[ "$1" != refs/heads/main ]\n';
  const hook = rig.box.write('home.git/hooks/update', script, 0o755);
  member.act('emit done');
  await member.says(/scan failed: #1: .*refused a push/);
  await member.stop();

  chmodSync(hook, 0o644);
  const other = rig.member('dev-2');
  other.launch();
  await other.says(/outcome replayed[^]*review requested/);
  await other.stop();
  expect(await member.scan()).toContain('no work found');
  expect((await rig.notes(1)).slice(-2)).toEqual(['outcome', 'request']);
  expect(rig.show('main:knowledge/designs/epic-1.md', 'home.git')).toBe('# The design');
  expect(rig.claims()).toBe('');
});

test('an outcome outlasts a home that is away when the hat ends', async () => {
  const rig = new Rig({ project: null });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  const bringBack = rig.takeAway('home.git');
  member.act('emit done');
  await member.says(/has finished[^]*$/);
  const { length } = member.scans;
  await waitFor('a failed scan', () => member.scans.slice(length).join().includes('scan failed'));
  bringBack();
  await member.says(/#1 build → finish/);
  expect(member.output.match(/dev_implementer starts/g)).toHaveLength(1);
});

test('a member that starts on another machine takes its own claim back at once', async () => {
  const rig = new Rig({ project: null });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  await member.loseMachine();
  expect((await member.begin()).issue).toBe(1);
});
