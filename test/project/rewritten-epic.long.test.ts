import { expect, test } from '@jest/globals';
import { reused } from '../helpers/checkpoint.js';
import { Rig } from '../job/rig.js';

const [EPIC, STORY] = ['botminter/issue-1', 'botminter/issue-2'];

/** A story of an epic whose last commit has added bad.txt and a bad line. */
const storyOfEpic = reused(async () => {
  const rig = new Rig();
  const member = rig.member();
  await rig.file('epic', 'design');
  await member.work({ 'team-repo/knowledge/designs/epic-1.md': 'A design' });
  await rig.reply(1, 'Approved');
  await member.work({ '.ralph/report.md': 'One.\n# story: A\nDo a.' });
  const git = (...args) => rig.box.git('app.git', ...args);
  git('branch', EPIC, 'main');
  rig.push('app', { 'good.txt': 'one\ntwo\n' }, EPIC);
  rig.push('app', { 'bad.txt': 'BAD\n', 'good.txt': 'one\nBAD\ntwo\n' }, EPIC);
  return {
    rig,
    box: rig.box,
    member,
    dropLast: () => git('branch', '-f', EPIC, `${EPIC}~`),
    files: () => git('ls-tree', '--name-only', EPIC).split('\n'),
    everything: () => git('log', '--all', '--patch'),
    git,
  };
});

test("a story's merge brings back nothing that its epic has lost", async () => {
  const { rig, member, files, everything, git } = await storyOfEpic();
  await member.begin();
  // It is rewritten once the story's work is on the server.
  const hook = `#!/bin/sh\ngrep -q ${STORY} && rm "$0" && git branch -f ${EPIC} ${EPIC}~; true\n`;
  rig.box.write('app.git/hooks/post-receive', hook, 0o755);
  await member.end('cd code/app; echo a >a; git add -A; git commit -qm Own; emit done');
  await member.launch('--once').done;
  expect(files()).toEqual(['README.md', 'a', 'good.txt']);
  expect(everything()).not.toContain('BAD');
  expect(git('log', '--format=%s', EPIC)).toContain('Own');
  expect(member.output).toContain(`${STORY} is rebuilt`);
});

test("nor does a story's first push", async () => {
  const { rig, member, dropLast, files } = await storyOfEpic();
  await member.begin();
  dropLast();
  const hook = '#!/bin/sh\ngit log --all --patch >>pushed\n';
  rig.box.write('app.git/hooks/post-receive', hook, 0o755);
  await member.end('echo a >code/app/a; emit done');
  await member.launch('--once').done;
  expect(files()).toEqual(['README.md', 'a', 'good.txt']);
  expect(rig.box.read('app.git/pushed')).not.toContain('BAD');
});

test('work that then conflicts goes to the next hat, without what was dropped', async () => {
  const { rig, member, dropLast, everything } = await storyOfEpic();
  await member.begin();
  await member.end(`printf 'one\\nBAD\\nmine\\n' >code/app/good.txt; exit 1`);
  dropLast();
  const { prompt } = await member.begin();
  const [rescued] = /botminter\/rescued\/[\w-]+/.exec(prompt);
  expect(rig.show(`${rescued}:good.txt`)).toContain('mine');
  expect(everything()).not.toContain('BAD');
  await member.stop();
});

test("a person's change on the story is not lost with what was dropped", async () => {
  const { rig, member, dropLast, files } = await storyOfEpic();
  await member.begin();
  await member.end('echo a >code/app/a; exit 1');
  rig.push('app', { 'bad.txt': 'BAD\nMine\n' }, STORY);
  dropLast();
  await member.work();
  await member.launch('--once').done;
  expect(rig.show(`${STORY}:bad.txt`)).toContain('Mine');
  expect(files()).toEqual(['README.md', 'good.txt']);
  expect(await rig.lastComment(2)).toContain("could lose a person's changes to");
});
