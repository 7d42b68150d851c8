import { expect, test } from '@jest/globals';
import { commentId } from '../../src/board/comment-id.js';
import { reused } from '../helpers/checkpoint.js';
import { Sandbox } from '../helpers/sandbox.js';
import { Rig } from './rig.js';

const BRANCH = 'botminter/issue-1';
const ISSUE = '.github-sim/issues/1.md';

/** A story at its gate. `before` is pushed to main first. */
const atGate = reused(async ({ before, ...options }) => {
  const rig = new Rig(options);
  const { box } = rig;
  if (before) rig.push('app', before);
  await rig.file('story', 'build');
  const member = rig.member();
  await member.work({ 'code/app/a.txt': 'a\n' });
  const cli = (...args) => box.run(args, { cwd: 'team' });
  return {
    ...{ rig, box, member, cli },
    once: () => member.launch('--once').done,
    tip: (name = BRANCH) => box.git('app.git', 'rev-parse', name),
    files: (name = 'main') => box.git('app.git', 'ls-tree', '--name-only', name).split('\n'),
    audit: async () => JSON.parse((await cli('audit', '--json')).stdout),
  };
});

test('a file that is purged from main does not come back under an earlier approval', async () => {
  const { rig, box, once, tip, files, cli } = await atGate({ before: { 'prod.env': 'x\n' } });
  const purged = tip('main');
  await cli('board', 'show', '1');
  box.git('app.git', 'update-ref', 'refs/heads/main', 'main^');
  await rig.reply(1, 'Approved');
  await once();
  expect(files()).toEqual(['README.md']);
  const request = await rig.lastComment(1, 'request');
  expect(request).toContain('`main` was rewritten');
  expect(request).toContain(
    `1 commit that no hat made** for this issue: \`${purged.slice(0, 12)}\` by \`operator\``,
  );
  expect(request).toContain('`prod.env` +1');
  // The commit is the same, so naming it does not show that its news was seen.
  expect((await cli('board', 'approve', '1', '--commit', tip())).stderr).toContain(
    'asked about again',
  );
});

test('nor does it if main is reset while the merge is checked', async () => {
  const box = new Sandbox();
  const reset = `git -C '${box.path('app.git')}' update-ref refs/heads/main main~2`;
  const checks = [`[ ! -e moved.txt ] || ! mkdir '${box.path('once')}' || ${reset}`];
  const { rig, once, files } = await atGate({
    box,
    project: { checks },
    before: { 'prod.env': '' },
  });
  rig.push('app', { 'moved.txt': '' });
  await rig.reply(1, 'Approved');
  await once();
  expect(files()).toEqual(['README.md']);
  expect(await rig.lastComment(1)).toContain('`main` was rewritten');
});

test("a person's push is checked and named, and only who has seen it can approve it", async () => {
  const project = { checks: ['! [ -e bad.txt ]'] };
  const { rig, once, tip, files, cli, member } = await atGate({ project });
  const seen = tip();
  expect((await cli('board', 'diff', '1')).stdout).toContain('a.txt');
  rig.push('app', { 'bad.txt': '' }, BRANCH);
  await once();
  const request = await rig.lastComment(1, 'request');
  expect(request).toContain('**The checks fail on this commit:**');
  expect(request).toContain(`\`${tip().slice(0, 12)}\` by \`operator\``);
  expect(request).toContain(
    `The report from build is **of an older commit**, \`${seen.slice(0, 12)}\``,
  );

  expect(await cli('board', 'approve', '1')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has changed since you last looked at it here'),
  });
  expect((await cli('board', 'approve', '1', '--commit', seen)).stderr).toContain(
    `not ${seen.slice(0, 12)}`,
  );
  expect((await cli('board', 'approve', '1', '--commit', 'HEAD')).code).toBe(2);
  expect(await rig.lastComment(1)).toBe(request);

  await cli('board', 'diff', '1');
  expect((await cli('board', 'approve', '1')).stdout).toContain(
    `#1 at commit ${tip().slice(0, 12)}.`,
  );
  const { prompt } = await member.begin();
  await member.stop();
  expect(prompt).toContain("The checks fail on this issue's own commit");
  expect(files()).toEqual(['README.md']);
});

test('under a changed URL, target or process an issue waits or is asked about again', async () => {
  const { rig, box, once, files, cli } = await atGate();
  const [config, process] = [box.read('home/botminter.yml'), box.read('home/process.yml')];
  await rig.reply(1, 'Approved');
  rig.push('home', { 'botminter.yml': config.replace(/ +url: .*\n/, '') });
  await once();
  expect(await rig.lastComment(1)).toContain('has code, but `app` has no `url` any more');

  rig.push('home', {
    'botminter.yml': config,
    'process.yml': process.replaceAll('accept', 'sign'),
  });
  await once();
  expect(await rig.lastComment(1)).toContain('which process.yml no longer has');
  box.git('team', 'pull', '-q');
  const { stdout, stderr } = await cli('validate', '.github-sim');
  expect(stdout + stderr).toMatch(/error.*This issue waits at 'accept'/);

  box.git('app.git', 'branch', 'release', 'main');
  const retargeted = config.replace(/( +)url:/, '$1branch: release\n$&');
  rig.push('home', { 'botminter.yml': retargeted, 'process.yml': process });
  await once();
  expect(await rig.lastComment(1)).toContain('It now goes into `release`, not `main`');
  expect([files(), files('release')]).toEqual([['README.md'], ['README.md']]);
});

test('a squash by hand whose branch is deleted ends the issue, and audit says who did it', async () => {
  const { rig, box, once, tip, audit } = await atGate();
  box.git('app', 'pull', '-q', '--squash', '../app.git', BRANCH);
  box.git('app', 'commit', '-qm', 'Squashed');
  box.git('app', 'push', '-q', '../app.git', 'main', `:${BRANCH}`);
  const merged = tip('main');
  rig.push('app', { 'a.txt': 'changed since\n' });
  await once();
  expect(await rig.issue(1)).toMatchObject({ state: 'closed', status: 'done' });
  expect(await audit()).toMatchObject({
    ok: true,
    changes: [{ issue: 1, merged, approval: { by: 'operator', via: 'merge' } }],
  });
});

test('an approval of a branch that is gone closes nothing', async () => {
  const { rig, box, once } = await atGate();
  box.git('app.git', 'branch', '-D', BRANCH);
  await once();
  expect(await rig.lastComment(1)).toContain('Its branch is gone. Restore that');
  await rig.reply(1, 'Approved');
  await once();
  expect((await rig.issue(1)).state).toBe('open');
});

test.each([
  ['merge', {}],
  ['squash', { project: { merge: 'squash' } }],
])('audit covers a %s, from any clone, and finds what went round the gate', async (_, options) => {
  const { rig, box, once, tip, cli, audit } = await atGate(options);
  const commit = tip();
  await cli('board', 'approve', '1', '--as', 'maintainer');
  await once();
  expect(box.git('app.git', 'log', '-1', '--format=%(trailers:key=Approved-by)', 'main')).toBe(
    'Approved-by: maintainer',
  );
  box.git('.', 'clone', '-q', 'home.git', 'elsewhere');
  const text = await box.ok(['audit'], { cwd: 'elsewhere' });
  expect(text).toMatch(/Approved at accept by maintainer with the CLI, \S+, committed by operator/);
  expect(text).toContain('Changed: 1 file, +1 −0');
  expect(await audit()).toMatchObject({
    ok: true,
    changes: [
      {
        issue: 1,
        project: 'app',
        branch: 'main',
        commit,
        merged: tip('main'),
        isOfEarlierRelease: false,
      },
    ],
  });

  rig.push('app', { 'by-a-person.txt': '' });
  box.write('app/rogue.txt', '');
  box.git('app', 'add', '-A');
  box.git('app', 'commit', '-qm', 'Sneak in', '--author=dev-1 <dev-1@botminter.invalid>');
  box.git('app', 'push', '-q', '../app.git', 'HEAD:main');
  const { code, stdout } = await cli('audit');
  expect([code, stdout.match(/^Fault .*/gm)]).toEqual([
    1,
    [
      `Fault app ${tip('main').slice(0, 12)}: No decision covers this commit by dev-1 on main: Sneak in`,
    ],
  ]);
  expect(await box.ok(['audit', '--since', '2999-01-01'], { cwd: 'team' })).toMatch(/^0 changes/);
});

test("audit finds a verdict that a member has committed in a person's name", async () => {
  const { box, once, audit } = await atGate();
  const rename = (from, to) => {
    box.git('team', 'pull', '-q');
    box.git('team/.github-sim/issues', 'mv', from, to);
    box.git('team', 'commit', '-qm', 'No name of the file hides it');
    box.git('team', 'push', '-q');
  };
  rename('1.md', 'greeting.md');
  box.git('.', 'clone', '-q', 'home.git', 'colleague');
  const env = { GIT_AUTHOR_NAME: 'dev-1', GIT_AUTHOR_EMAIL: 'dev-1@botminter.invalid' };
  await box.ok(['board', 'approve', '1', '--as', 'maintainer'], { cwd: 'team', env });
  await once();
  rename('greeting.md', '01.md');
  // A colleague's pull puts it behind a merge's second parent.
  box.commit('colleague', { 'notes.md': '' });
  box.git('colleague', 'pull', '-q', '--no-rebase', '--no-edit');
  box.git('colleague', 'push', '-q');
  expect(await audit()).toMatchObject({
    ok: false,
    faults: [
      { issue: 1, message: 'The verdict signed maintainer was committed by the member dev-1.' },
    ],
  });
});

test('audit finds a verdict whose note was edited, but a reply that was edited is no fault', async () => {
  const { rig, box, once, audit } = await atGate();
  await rig.reply(1, 'Rejected: no');
  await rig.reply(1, 'Approved');
  await once();
  const text = `${rig.show(`main:${ISSUE}`, 'home.git')}\n`;
  const edited = (from, to, path = ISSUE) => {
    box.git('team', 'pull', '-q');
    box.git('team', 'rm', '-qr', '.github-sim/issues');
    box.commit('team', { [path]: text.replace(from, to) });
    box.git('team', 'push', '-q');
    return audit();
  };
  const madeUp = { faults: [{ issue: 1, message: expect.stringContaining('matches no reply') }] };
  const signed = /"by":"\w+","via":"comment","reply":"\w+"/;
  const rejection = (await rig.issue(1)).comments.find(({ body }) => body === 'Rejected: no');
  const ofRejection = `"by":"operator","via":"comment","reply":"${commentId(rejection)}"`;
  expect(await edited(/"by":"\w+"/, '"by":"boss"')).toMatchObject(madeUp);
  expect(await edited(signed, '"by":"boss","via":"cli"')).toMatchObject(madeUp);
  expect(await edited(signed, ofRejection)).toMatchObject(madeUp);
  expect(await edited(/^Approved$/m, 'Oops', '.github-sim/issues/01.md')).toMatchObject({
    ok: true,
    changes: [{ approval: { isReplyGone: true } }],
  });
});

test("a hat's commit that a person amends is checked, and named as theirs", async () => {
  const { rig, box, once } = await atGate({ project: { checks: ['! [ -e bad.txt ]'] } });
  box.git('app', 'pull', '-q', '../app.git', BRANCH);
  box.write('app/bad.txt', '');
  box.git('app', 'add', '-A');
  box.git('app', 'commit', '-q', '--amend', '--no-edit');
  box.git('app', 'push', '-qf', '../app.git', `HEAD:${BRANCH}`);
  await once();
  const request = await rig.lastComment(1, 'request');
  expect(request).toContain('**The checks fail on this commit:**');
  expect(request).toMatch(/no hat made.* by `operator`[^]*of an older commit/);
});

test.each([
  ['a member', 'dev-1 <dev-1@botminter.invalid>', { ok: false }],
  [
    'a person who closes the issue',
    'Anna <anna@example.com>',
    { ok: true, changes: [{ approval: { by: 'Anna' } }] },
  ],
])('audit judges a merge by hand by %s', async (_, author, expected) => {
  const { box, once, cli, audit } = await atGate();
  box.git('app', 'pull', '-q', '--no-ff', '--no-rebase', '--no-commit', '../app.git', BRANCH);
  box.git('app', 'commit', '-qm', 'Merge it', `--author=${author}`);
  box.git('app', 'push', '-q', '../app.git', 'HEAD:main');
  await (expected.ok ? cli('board', 'close', '1') : once());
  expect(await audit()).toMatchObject(expected);
  expect(await box.ok(['board', 'show', '1'], { cwd: 'team' })).not.toContain('cancelled');
});

test('an issue that is squashed by hand and closed before a scan is not cancelled', async () => {
  const { box, cli } = await atGate();
  box.git('app', 'pull', '-q', '--squash', '--no-rebase', '../app.git', BRANCH);
  box.git('app', 'commit', '-qm', 'Squash it');
  box.git('app', 'push', '-q', '../app.git', 'HEAD:main');
  await cli('board', 'close', '1');
  expect(await box.ok(['board', 'show', '1'], { cwd: 'team' })).not.toContain('cancelled');
});

test('a fix that is pushed and merged by hand before the next scan ends the issue', async () => {
  const { rig, box, once, audit } = await atGate();
  rig.push('app', { 'typo.txt': '' }, BRANCH);
  box.git('app', 'push', '-q', '../app.git', 'HEAD:main');
  await once();
  expect((await rig.issue(1)).status).toBe('done');
  expect(await audit()).toMatchObject({ ok: true, changes: [{ issue: 1 }] });
});

test('the approval of a branch that was rebased by hand covers those commits', async () => {
  const { rig, box, once, tip, audit } = await atGate();
  rig.push('app', { 'other.txt': '' });
  box.git('app', 'fetch', '-q', '../app.git', BRANCH);
  box.git('app', 'cherry-pick', 'FETCH_HEAD');
  box.git('app', 'push', '-q', '../app.git', 'HEAD:main');
  await rig.reply(1, 'Approved');
  await once();
  expect(await audit()).toMatchObject({ ok: true, changes: [{ merged: tip('main') }] });
});

test("an epic with its children's code is not closed without its project, and may be fast-forwarded", async () => {
  const rig = new Rig();
  const { box } = rig;
  const member = rig.member();
  await rig.file('epic', 'design');
  await member.work({ 'team-repo/knowledge/designs/epic-1.md': 'd\n' });
  await rig.reply(1, 'Approved');
  await member.begin();
  const event = JSON.stringify({
    topic: 'outcome.done',
    payload: '# story: One\nDo.\n# story: Two\nDo.',
  });
  await member.end(`printf '%s\\n' '${event}' >>"$RALPH_EVENTS_FILE"`);
  await member.work({ 'code/app/a.txt': 'a\n' });
  await member.scan();
  const config = box.read('home/botminter.yml');
  rig.push('home', { 'botminter.yml': config.replace(/ +url: .*\n/, '') });
  await box.ok(['board', 'close', '3'], { cwd: 'team' });
  await member.launch('--once').done;
  await rig.reply(1, 'Approved');
  await member.launch('--once').done;
  expect(await rig.lastComment(1)).toContain("its children's code is on its branch");

  rig.push('home', { 'botminter.yml': config });
  await member.launch('--once').done;
  box.git('app.git', 'update-ref', 'refs/heads/main', BRANCH);
  await member.launch('--once').done;
  expect(await box.ok(['audit'], { cwd: 'team' })).toContain('by somebody, who merged it by hand');
});
