import { rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { reused } from '../helpers/checkpoint.js';
import { Sandbox } from '../helpers/sandbox.js';
import { addsALineTo, workBacklog } from './backlog.js';
import { Rig } from './rig.js';
import { SHORT_PROCESS } from './short-process.js';

const short = { process: SHORT_PROCESS };

test.each([
  ['a changelog need no rework', 'CHANGELOG.md', 3],
  ['code are reworked once each', 'list.js', 5],
])('three stories that each add a line to %s', async (_, file, cost) => {
  const backlog = { ...short, stories: 3, plan: addsALineTo(file), files: { [file]: '- 0\n' } };
  const { box, calls, approvals } = await workBacklog(backlog);
  expect([calls, approvals]).toEqual([cost, cost]);
  expect(box.git('app.git', 'show', `main:${file}`).split('\n').sort()).toEqual([
    '- 0',
    '- 1',
    '- 2',
    '- 3',
  ]);
});

test('whatever git commands its agents play, every commit that main points at passes the checks in a fresh clone', async () => {
  const save = 'git add -A; git commit -qm Work';
  const need = (path) =>
    `mkdir -p needs $(dirname ${path}); echo x >${path}; echo ${path} >needs/$n`;
  const moves = [
    ...[need('src/$n'), need('src/$n'), need('lib/$n'), `git init -q web$n; ${need('web$n/a')}`],
    ...[save, save, 'git checkout -b b$n origin/base', 'git checkout --detach', 'git stash -u'],
    ...['git reset HEAD~', 'git rebase origin/base', 'git merge origin/base', 'echo $n >clash.js'],
    'echo src >>.git/info/exclude',
  ];
  const plays = fc.sample(fc.array(fc.constantFrom(...moves), { minLength: 3, maxLength: 6 }), {
    seed: 13,
    numRuns: Number(process.env.PLAYED_STORIES ?? 5),
  });
  const cases = plays.map(
    (play, index) =>
      `${index + 1}) ${play.map((move, n) => `n=$issue-${n}; ${move}`).join('; ')} ;;`,
  );
  const checks =
    'for need in needs/*; do cat "$(cat "$need")" || exit; done; ! grep "^<<<<" clash.js';
  const { box, issues } = await workBacklog({
    process: `max_failures: 1\n${SHORT_PROCESS}`,
    stories: plays.length,
    plan: `(cd code/app; case $issue in\n${cases.join('\n')}\nesac) 2>&1`,
    files: { '.gitignore': 'lib/\n', 'needs/0': 'clash.js', 'clash.js': '0\n' },
    checks,
  });
  expect(new Set(issues.map(({ status }) => status))).toEqual(new Set(['done', 'error']));
  box.git('.', 'clone', '-q', 'app.git', 'fresh');
  for (const commit of box
    .git('fresh', 'rev-list', '--first-parent', 'main')
    .split('\n')
    .slice(0, -1)) {
    box.git('fresh', 'checkout', '-q', commit);
    expect((await box.spawn('sh', ['-c', checks], { cwd: 'fresh' }).done).code).toBe(0);
  }
}, 900_000);

const afterApproval = reused(async (project) => {
  const box = new Sandbox();
  const checks = [`BOX='${box.dir}'; echo >>"$BOX/runs"; [ ! -e moved.txt ] || . "$BOX/check.sh"`];
  const rig = new Rig({ box, project: { checks, ...project } });
  await rig.file('story', 'build', 'Fix #7 in the login');
  await rig.member().work({ 'code/app/a.txt': 'a\n' });
  rig.push('app', { 'moved.txt': '' });
  await rig.reply(1, 'Approved');
  return { box, rig };
});

/** A story that a person has approved, on a main that has moved since. `check` may use $BOX. */
async function approvedStory(check, project?) {
  const { box, rig } = await afterApproval(project);
  box.write('check.sh', check);
  return { rig, member: rig.member(), runs: () => box.read('runs').length - 1 };
}

test('a check that fails once at the merge is run again and called flaky, and the approval stands', async () => {
  const { rig, member, runs } = await approvedStory('! mkdir "$BOX/failed"');
  await member.launch('--once').done;
  expect(await rig.lastComment(1)).toMatch(/Merged into the default branch.*so it is flaky/);
  expect(runs()).toBe(2);
});

const HANG = '[ ! -e a.txt ] || exec sleep 600';

test("a check that hangs at the merge ends at the project's limit", async () => {
  const { member } = await approvedStory(HANG, { check_timeout_seconds: 3 });
  expect((await member.begin()).prompt).toContain('ran past its time limit of 3s');
  await member.stop();
});

test('other work goes on while it hangs, and a stop is no failure', async () => {
  const { rig, member } = await approvedStory(HANG);
  await rig.file('epic', 'design');
  expect((await member.begin()).issue).toBe(2);
  await member.stop();
  expect(await rig.lastComment(1)).toBe('Approved');
});

test('a main that moves during every run of the checks is given up after three, and the issue and status say so', async () => {
  const push = 'git -C "$BOX/app" commit -qm More --allow-empty';
  const change = `date +%N >"$BOX/app/moved.txt"; git -C "$BOX/app" add -A; ${push}`;
  const { rig, member, runs } = await approvedStory(
    `${change}; git -C "$BOX/app" push -q ../app.git HEAD:main`,
  );
  await member.launch('--once').done;
  expect(runs()).toBe(3);
  expect(await rig.lastComment(1)).toMatch(
    /waits to be merged: main got new commits each of the 3/,
  );
  expect(await rig.box.ok(['status'], { cwd: 'team' })).toMatch(/#1.*main got new commits/s);
});

test("a squash is one commit with the issue's title, and is known as merged after a crash", async () => {
  const { rig, member } = await approvedStory('true', { merge: 'squash' });
  const approved = rig.box.git('home.git', 'rev-parse', 'main');
  await rig.member('dev-2').launch('--once').done;
  const log = () => rig.box.git('app.git', 'log', '--format=%s by %an', 'main').split('\n');
  expect(log()).toEqual([
    'Fix issue 7 in the login by dev-2',
    'Edit by operator',
    'Edit by operator',
  ]);
  expect(rig.show('main')).toMatch(/Co-authored-by: dev-1[^]*\+a/);

  rig.push('app', { 'a.txt': 'changed since\n' });
  rig.box.git('home.git', 'update-ref', 'refs/heads/main', approved);
  await member.launch('--once').done;
  expect([(await rig.issue(1)).status, log().length]).toEqual(['done', 4]);
  const squashed = rig.box.git('app.git', 'rev-parse', 'main~1').slice(0, 12);
  expect(await rig.lastComment(1)).toContain(`as \`${squashed}\``);
});

test("a story starts with main in its epic's branch and in its own, and is told of a conflict", async () => {
  const rig = new Rig({ project: { checks: ['sh check.sh'] } });
  await rig.file('epic', 'design');
  const member = rig.member();
  await member.work();
  await rig.reply(1, 'Approved');
  await member.work({ '.ralph/report.md': 'One.\n# story: A\nDo a.' });
  rig.box.git('app.git', 'branch', 'botminter/issue-1', 'main');
  rig.push('app', { 'sibling.txt': '' }, 'botminter/issue-1');
  await member.begin();
  member.write({ 'code/app/a.js': 'story\n' });
  await member.stop();

  rig.push('app', { 'check.sh': 'true\n' });
  await member.begin();
  expect(rig.box.git(member.code, 'ls-files')).toBe('README.md\na.js\ncheck.sh\nsibling.txt');
  expect(rig.show('botminter/issue-1:check.sh')).toBe('true');
  await member.stop();

  rig.push('app', { 'a.js': 'main\n' });
  expect((await member.begin()).prompt).toMatch(/these files conflict:\n\n- `a.js`/);
  await member.end('cd code/app; git merge origin/base; echo both >a.js; emit done');
  await member.launch('--once').done;
  expect(rig.show('botminter/issue-1:a.js')).toBe('both');
});

test('commits are by the member, close no issue of the project, and the prompt says how to cite', async () => {
  const rig = new Rig({ env: { GIT_AUTHOR_NAME: 'operator', GIT_AUTHOR_EMAIL: 'op@example.com' } });
  await rig.file('story', 'build', 'Closes #3');
  const member = rig.member();
  expect((await member.begin()).prompt).toContain('`Refs: issue 1`');
  const commit = (name, body) => `echo >${name}; git add -A; git commit -qm ${name} -m '${body}'`;
  await member.end(
    `cd code/app; ${commit('a', 'Fixes #1')}; ${commit('b', 'Why.')}; echo >c; emit done`,
  );
  await rig.reply(1, 'Approved');
  await member.scan();
  const log = (format) => rig.box.git('app.git', 'log', `--format=${format}`, 'main', '^main^');
  expect(log('%an <%ae>').split('\n')).toEqual(Array(4).fill('dev-1 <dev-1@botminter.invalid>'));
  expect(log('%B')).not.toContain('#');
  expect(log('%B')).toMatch(/b\n\nWhy\.[^]*a\n\nFixes issue 1/);
});

test('a branch that the server cannot move is named with the reason, costs no attempt, and is no lost race', async () => {
  const rig = new Rig();
  await rig.file('story', 'build');
  const member = rig.member();
  const lock = rig.box.write('app.git/refs/heads/botminter/issue-1.lock', '');
  await member.begin();
  member.act('echo a >code/app/a.txt; emit done');
  await member.says(
    /cannot move botminter\/issue-1.*issue-1\.lock.*kept on the branch botminter\/rescued/,
  );
  rmSync(lock);
  await member.says(/review requested/);
  await member.stop();
  expect(await rig.notes(1)).not.toContain('failure');

  rig.box.write('app.git/refs/heads/main.lock', '');
  await rig.reply(1, 'Approved');
  await member.scan();
  expect(await rig.lastComment(1)).toMatch(/main refused the push.*main\.lock/);
});

test("a branch that is in the way of the team's is named before a hat is paid", async () => {
  const rig = new Rig();
  rig.box.git('app.git', 'branch', 'botminter', 'main');
  await rig.file('story', 'build');
  expect((await rig.member().launch('--once').done).stderr).toMatch(
    /has a branch 'botminter'.*Rename/,
  );
});
