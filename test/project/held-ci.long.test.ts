import { rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Rig } from '../job/rig.js';

const CI = '.github/workflows/ci.yml';
const MERGE_RESCUED = `git merge -q $(git branch --list 'botminter/rescued/*')`;

async function story(options?) {
  const rig = new Rig(options);
  await rig.file('story', 'build');
  const git = (...args) => rig.box.git('app.git', ...args);
  const cli = (...args) => rig.box.ok(args, { cwd: 'team' });
  return { rig, git, cli, member: rig.member(), pushed: () => git('log', '--all', '--patch') };
}

test("a change to CI is pushed only after an approver's approval of it, by any member, with no hat", async () => {
  const { rig, cli, member, pushed } = await story({ config: { approvers: ['ann'] } });
  await member.begin();
  await rig.reply(1, 'Approved');
  member.write({ [`code/app/${CI}`]: 'run: echo ```CANARY\n', 'code/app/a.txt': 'a\n' });
  await member.end();
  expect(await rig.lastComment(1)).toMatch(/held back[^]*````diff\n[^]*\+run: echo ```CANARY/);
  expect(await cli('status')).toMatch(/#1.*waits for a verdict on a change to CI/s);
  expect(await cli('board', 'diff', '1')).toMatch(/CANARY[^]*a\.txt/);

  await rig.reply(1, 'Approved');
  const other = rig.member('dev-2');
  await other.scan();
  expect([await rig.lastComment(1), pushed().includes('CANARY')]).toEqual([
    expect.stringContaining('is not an approver'),
    false,
  ]);

  const hook = rig.box.write(
    'app.git/hooks/update',
    '#!/bin/sh\necho No permission; exit 1',
    0o755,
  );
  await cli('board', 'approve', '1', '--as', 'ann');
  await other.scan();
  expect(await rig.lastComment(1)).toMatch(/No permission[^]*approve it again/);
  rmSync(hook);
  await rig.box.ok(['board', 'comment', '1', 'Approved', '--as', 'ann'], { cwd: 'team' });
  await other.scan();
  expect(rig.show(`botminter/issue-1:${CI}`)).toContain('CANARY');
  // That approval merges nothing.
  expect([(await rig.issue(1)).status, (await rig.notes(1)).at(-1)]).toEqual(['accept', 'request']);
  expect(rig.box.git('home.git', 'for-each-ref', 'refs/botminter/kept')).toBe('');

  await cli('board', 'reject', '1', 'Add b', '--as', 'ann');
  await member.work({ 'code/app/b.txt': 'b' });
  expect([rig.show('botminter/issue-1:b.txt'), (await rig.notes(1)).at(-1)]).toEqual([
    'b',
    'request',
  ]);
});

test('a rejection goes back to the hat, and neither a rescue branch nor its history carries the change', async () => {
  const { rig, member, pushed } = await story();
  await member.work({ [`code/app/${CI}`]: 'CANARY\n', 'code/app/a.txt': 'a' });
  await rig.reply(1, 'Rejected: leave CI alone');
  const other = rig.member('dev-2');
  expect((await other.begin()).prompt).toMatch(/Why this came back[^]*leave CI alone/);
  await other.end(
    `cd code/app; ${MERGE_RESCUED}; echo CANARY >Jenkinsfile; git stash -qu; git rm -q ${CI}; emit done`,
  );
  expect(await rig.lastComment(1)).toMatch(/a stash is not on.*refs\/botminter\/kept/);
  expect([rig.show('botminter/issue-1:a.txt'), pushed().includes('CANARY')]).toEqual(['a', false]);
});
