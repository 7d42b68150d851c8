import { rmSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { Sandbox } from '../helpers/sandbox.js';
import { Rig } from './rig.js';

async function storyAtTheGate(options, files = { 'code/app/a.txt': 'a\n' }) {
  const rig = new Rig(options);
  await rig.file('story', 'build');
  const member = rig.member();
  await member.work(files);
  return { rig, member };
}

test('the default branch gets exactly the commit that was approved, also where it is checked out', async () => {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', 'app.git');
  box.commit('app.git', { 'README.md': 'An app' });
  box.git('.', 'clone', '-q', 'app.git', 'app');
  const { rig, member } = await storyAtTheGate({ box, project: { url: box.path('app.git') } });
  await rig.reply(1, 'Approved');
  rig.push('app', { 'late.txt': 'late' }, 'botminter/issue-1');
  await member.scan();
  expect(await rig.lastComment(1)).toContain('has changed');
  expect(rig.show('main^{tree}')).not.toContain('a.txt');

  const reviewed = rig.box.git('app.git', 'rev-parse', 'botminter/issue-1');
  await rig.reply(1, 'Approved');
  await member.scan();
  expect(rig.box.git('app.git', 'rev-parse', 'main^2')).toBe(reviewed);
  expect(box.read('app.git/a.txt')).toBe('a\n');
  expect(await rig.issue(1)).toMatchObject({ status: 'done', state: 'closed' });
  expect(member.told).toHaveLength(2);
});

test("stories meet on their epic's branch, and a conflict goes back to the developer", async () => {
  const rig = new Rig();
  await rig.file('epic', 'design');
  const [one, two] = [rig.member('dev-1'), rig.member('dev-2')];
  await one.work();
  await rig.reply(1, 'Approved');
  await one.work({ '.ralph/report.md': 'Two.\n# story: A\nDo a.\n# story: B\nDo b.' });
  await one.begin();
  await two.work({ 'code/app/list.txt': 'b\n' });
  one.write({ 'code/app/list.txt': 'a\n' });
  await one.end();

  const { prompt, issue } = await one.begin();
  expect([issue, prompt]).toEqual([2, expect.stringMatching(/conflicts with[^]*list\.txt/)]);
  expect(() => rig.box.git(one.code, 'merge', 'origin/base')).toThrow();
  one.write({ 'code/app/list.txt': 'a\nb\n' });
  await one.end();
  expect(rig.show('botminter/issue-1:list.txt')).toBe('a\nb');
  expect(rig.show('main^{tree}')).not.toContain('list.txt');

  await rig.reply(1, 'lgtm');
  await two.scan();
  expect(rig.show('main:list.txt')).toBe('a\nb');
});

test('checks run on the merged code, without secrets, and a failure goes back', async () => {
  const checks = ['echo "token: ${GH_TOKEN-none}"; ! cat a.txt b.txt'];
  const options = { project: { checks }, env: { GH_TOKEN: 'a-secret-token' } };
  const { rig, member } = await storyAtTheGate(options);
  rig.push('app', { 'b.txt': 'b\n' });
  await rig.reply(1, 'Approved');
  const begun = await member.begin();
  expect(begun.prompt).toMatch(/checks fail once this is merged[^]*token: none/);
  expect(rig.show('main^{tree}')).not.toContain('a.txt');
  await member.end('echo b >code/app/b.txt; emit done');
  expect(await rig.lastComment(1)).toMatch(/The check .* exited with code 1[^]*token: none/);
});

test('a branch that refuses the merge is waited for, until a person has squashed it in', async () => {
  const { rig, member } = await storyAtTheGate();
  const hook = rig.box.write('app.git/hooks/update', '#!/bin/sh\necho Not here; exit 1', 0o755);
  await rig.reply(1, 'Approved');
  await member.scan();
  expect(await rig.lastComment(1)).toMatch(/waits to be merged: main refused.*Not here/);
  expect(await member.scan()).not.toContain('#1 commented on');

  rmSync(hook);
  rig.push('app', { 'a.txt': 'a\n' });
  await rig.member().scan();
  expect((await rig.issue(1)).status).toBe('done');
  expect(rig.box.git('app.git', 'rev-list', '--count', 'main')).toBe('2');
});

describe('whatever an agent does to its clone', () => {
  const KEY = 'sk-dummy-0123456789abcdef';
  const rig = new Rig({ env: { MODEL_API_KEY: KEY } });
  const branch = 'botminter/issue-1';
  const git = (...args) => rig.box.git(member.code, ...args);
  let member;

  test.each([
    ['breaks its index', () => member.write({ 'code/app/.git/index': 'junk' })],
    ['amends what is pushed', () => git('add', '-A') + git('commit', '--amend', '-m', 'New')],
    ['goes on on a branch of its own', () => git('checkout', '-qb', 'mine')],
    [
      'commits, and then looks at the base',
      () => git('add', '-A') + git('commit', '-m', 'Work') + git('checkout', '-q', 'origin/base'),
    ],
    ['deletes .git', () => rmSync(`${member.code}/.git`, { recursive: true })],
    [
      'adds hooks, filters and a remote',
      () => {
        const trap = `touch ${rig.box.path('sprung')}`;
        for (const hook of ['pre-commit', 'pre-push', 'post-checkout']) {
          rig.box.write(`${member.code}/.git/hooks/${hook}`, `#!/bin/sh\n${trap}`, 0o755);
        }
        member.write({ 'code/app/.gitattributes': '* filter=trap' });
        git('config', 'filter.trap.clean', trap);
        git('config', 'remote.origin.url', rig.box.path('home.git'));
      },
    ],
  ])(
    'it %s: a stop pushes its work, unforced, and is no failed attempt',
    async (name, misbehave) => {
      if (!member) {
        await rig.file('story', 'build');
        rig.box.git('app.git', 'config', 'receive.denyNonFastForwards', 'true');
        member = rig.member();
      }
      await member.begin();
      member.write({ 'code/app/work.txt': name });
      misbehave();
      await member.stop();
      expect(rig.show(`${branch}:work.txt`)).toBe(name);
      expect(rig.show(`${branch}:README.md`)).toBe('An app');
      expect(rig.box.exists('sprung')).toBe(false);
      expect((await rig.issue(1)).comments.map(({ note }) => note.type)).not.toContain('failure');
    },
  );

  test("a person's push meanwhile is merged in, or else wins", async () => {
    await member.begin();
    member.write({ 'code/app/work.txt': 'mine' });
    rig.push('app', { 'theirs.txt': 'theirs' }, branch);
    await member.stop();
    expect([rig.show(`${branch}:work.txt`), rig.show(`${branch}:theirs.txt`)]).toEqual([
      'mine',
      'theirs',
    ]);

    await member.begin();
    member.write({ 'code/app/work.txt': 'mine again' });
    rig.push('app', { 'work.txt': 'theirs' }, branch);
    await member.end();
    expect(rig.show(`${branch}:work.txt`)).toBe('theirs');
    const [rescued] = /botminter\/rescued\/[\w-]+/.exec(await rig.lastComment(1));
    expect(rig.show(`${rescued}:work.txt`)).toBe('mine again');
  });

  test('a push that the server refuses fails the attempt, and the work stays in the clone', async () => {
    const hook = rig.box.write('app.git/hooks/update', '#!/bin/sh\necho Too big; exit 1', 0o755);
    await member.work({ 'code/app/work.txt': 'big' });
    rmSync(hook);
    const [, kept] = /Too big.*(botminter\/rescued\/[\w-]+)/.exec(
      await rig.lastComment(1, 'failure'),
    );
    const clone = `${member.workspace}/.git/botminter/work/projects/app.git`;
    expect(rig.show(`${kept}:work.txt`, clone)).toBe('big');
    await member.begin();
    expect(git('show', `${kept}:work.txt`)).toBe('big');
    await member.stop();
  });

  test("commits that hold the model's key are not pushed, even in a binary that a later one removes", async () => {
    const before = rig.box.git('app.git', 'for-each-ref');
    await member.begin();
    rig.box.commit(member.code, { '.env': `\0KEY=${KEY}` });
    rmSync(rig.box.path(member.code, '.env'));
    await member.stop();
    expect(member.output).toContain('hold the value of MODEL_API_KEY');
    expect(rig.box.git('app.git', 'for-each-ref')).toBe(before);
  });

  test('work waits for a project that is away, and no other hat starts meanwhile', async () => {
    await member.begin();
    member.write({ 'code/app/work.txt': 'patient' });
    await rig.file('story', 'build');
    const bringBack = rig.takeAway('app.git');
    member.act('emit done');
    await member.says(/scan failed: #1: Project 'app'.*takes no push/);
    expect(member.run.stdout).not.toContain('dispatched #2');
    bringBack();
    await member.says(/build → finish/);
    await member.stop();
    expect(rig.show(`${branch}:work.txt`)).toBe('patient');
  });
});

test('a refusal that no hat can fix is put to a person after one hat, whose work the next one has', async () => {
  const rig = new Rig();
  await rig.file('story', 'build');
  const rule = '#!/bin/sh\necho Commits must have verified signatures.; exit 1';
  const hook = rig.box.write('app.git/hooks/pre-receive', rule, 0o755);
  const member = rig.member();
  await member.work({ 'code/app/a.txt': 'a', '.ralph/report.md': 'I added a.' });
  expect(await rig.lastComment(1, 'question')).toMatch(
    /verified signatures\. The work is kept[^]*no failed attempt[^]*I added a/,
  );
  expect(await rig.notes(1)).not.toContain('failure');
  expect(await rig.box.ok(['status'], { cwd: 'team' })).toMatch(/#1.*waits for an answer/s);

  rmSync(hook);
  await rig.reply(1, 'The rule is gone.');
  const [kept] = /botminter\/rescued\/[\w-]+/.exec((await member.begin()).prompt);
  await member.end(`git -C code/app merge ${kept} && emit done`);
  expect([(await rig.issue(1)).status, rig.show('botminter/issue-1:a.txt')]).toEqual([
    'accept',
    'a',
  ]);
});

test('a project that cannot be cloned holds up only the issues that need its code', async () => {
  const rig = new Rig({ project: { branch: 'trunk' } });
  await rig.file('story', 'build');
  const member = rig.member();
  const { code, stderr } = await member.launch('--once').done;
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/#1: Project 'app'.* has no branch 'trunk'/),
  ]);
  expect(rig.claims()).toBe('');
  await rig.file('epic', 'design');
  expect((await member.begin()).issue).toBe(2);
});
