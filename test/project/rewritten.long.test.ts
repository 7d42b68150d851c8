import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { Rig } from '../job/rig.js';

const BRANCH = 'botminter/issue-1';
const save = (message) => `git add -A; git commit -qm '${message}'`;

/** A story whose branch a person has prepared with good.txt, and then bad.txt and a bad line. */
async function prepared() {
  const rig = new Rig();
  await rig.file('story', 'build');
  const git = (...args) => rig.box.git('app.git', ...args);
  git('branch', BRANCH, 'main');
  rig.push('app', { 'good.txt': 'one\ntwo\n' }, BRANCH);
  rig.push('app', { 'bad.txt': 'BAD\n', 'good.txt': 'one\nBAD\ntwo\n' }, BRANCH);
  return {
    rig,
    git,
    member: rig.member(),
    files: (branch = BRANCH) => git('ls-tree', '--name-only', branch).split('\n'),
    dropLast: () => git('branch', '-f', BRANCH, `${BRANCH}~`),
  };
}

test.each([
  [
    'force-pushes',
    ({ rig, dropLast }) => (dropLast(), rig.push('app', { 'other.txt': '' }, BRANCH)),
    ['good.txt', 'other.txt'],
  ],
  ['resets', ({ dropLast }) => dropLast(), ['good.txt']],
  ['deletes', ({ git }) => git('branch', '-D', BRANCH), []],
])(
  "a person %s the branch during a hat: only the hat's own commits join it",
  async (_, act, kept) => {
    const story = await prepared();
    const { rig, git, member, files } = story;
    await member.begin();
    act(story);
    await member.end(
      `cd code/app; echo a >a; ${save('First')}; echo b >b; echo more >>bad.txt; ${save('Second')}; emit done`,
    );
    expect(files()).toEqual(['README.md', 'a', 'b', ...kept]);
    expect(git('log', '--all', '--patch')).not.toContain('BAD');
    expect(git('log', '-2', '--format=%an %s', BRANCH)).toBe('dev-1 Second\ndev-1 First');
    expect(await rig.lastComment(1, 'outcome')).toMatch(/dropped `bad.txt`/);
    expect(await rig.lastComment(1, 'request')).not.toContain('Second');
  },
);

test('what was dropped comes back through no rescue branch, new or old', async () => {
  const { rig, git, member, files, dropLast } = await prepared();
  await member.begin();
  await member.end(
    'cd code/app; echo old >old; git stash -qu; git branch x stash; echo 1 >one; emit done',
  );
  const [older] = /botminter\/rescued\/[\w-]+/.exec(await rig.lastComment(1));

  await member.begin();
  git('branch', '-f', BRANCH, `${BRANCH}~`);
  dropLast();
  await member.end(
    `cd code/app; echo new >new; git stash -qu; printf 'one\\nBAD\\nmine\\n' >good.txt; emit done`,
  );
  const comment = await rig.lastComment(1);
  expect(comment).toMatch(/rewrote .* good.txt conflict/);
  const [conflicting, stashed] = comment.match(/botminter\/rescued\/[\w-]+/g);
  expect(rig.show(`${conflicting}:good.txt`)).toContain('mine');
  expect(git('log', '--patch', BRANCH, conflicting, stashed)).not.toContain('BAD');

  await member.begin();
  await member.end(`cd code/app; git merge ${older}; git merge --no-edit ${stashed}; emit done`);
  expect(files()).toEqual(['README.md', 'good.txt', 'new', 'old']);
  expect(git('log', '--patch', BRANCH)).not.toContain('BAD');
});

/** Pushes a commit of an hour ago, or of `when`, by a member of another team. */
function leave(
  rig,
  branch,
  file,
  { email = 'dev@botminter.invalid', when = Date.now() - 3_600_000, dated = 'COMMITTER' } = {},
) {
  const { box } = rig;
  box.git('app', 'checkout', '-q', '--detach', 'main');
  box.write(`app/${file}`, 'old');
  const date = `${Math.floor(when / 1000)} +0000`;
  const env = { ...box.env, GIT_AUTHOR_EMAIL: email, [`GIT_${dated}_DATE`]: date };
  execFileSync('sh', ['-ec', save('Old')], { cwd: box.path('app'), env });
  box.git('app', 'push', '-q', '../app.git', `HEAD:refs/heads/${branch}`);
  return box.git('app', 'rev-parse', 'HEAD');
}

test("an earlier team's branches are never built on, merged or destroyed", async () => {
  const rig = new Rig();
  const old = [
    leave(rig, 'botminter/issue-1', 'old-epic'),
    leave(rig, 'botminter/issue-2', 'old-story', { email: 'custom@example.com' }),
    leave(rig, 'botminter/rescued/issue-2-0123abcd', 'old-rescue'),
  ];
  await rig.file('epic', 'design');
  const member = rig.member();
  await member.work({ 'team-repo/knowledge/designs/epic-1.md': 'A design' });
  await rig.reply(1, 'Approved');
  await member.work({ '.ralph/report.md': 'One.\n# story: A\nDo a.' });
  const { prompt } = await member.work({ 'code/app/a.txt': 'a' });
  expect(prompt).not.toContain('botminter/rescued');
  await member.launch('--once').done;
  await rig.reply(1, 'Approved');
  await member.scan();

  const git = (...args) => rig.box.git('app.git', ...args);
  expect(git('ls-tree', '--name-only', 'main')).toBe('README.md\na.txt');
  // The new ones are merged, and so deleted.
  expect(git('for-each-ref', '--format=%(objectname)', 'refs/heads/botminter').split('\n')).toEqual(
    old,
  );
  expect(member.output).toMatch(/#1 does not build on .* now botminter\/old\/issue-1-/);
});

test('a gate does not ask about such a branch, and one of a hat that left no note is built on', async () => {
  const rig = new Rig();
  await rig.file('story', 'accept');
  // Somebody has rebased it since.
  leave(rig, 'botminter/issue-1', 'old', { dated: 'AUTHOR' });
  await rig.file('story', 'build');
  leave(rig, 'botminter/issue-2', 'half', { when: Date.now() });
  await rig.member().work({ 'code/app/rest': 'rest' });
  expect(await rig.lastComment(1, 'request')).not.toContain('`old`');
  expect(rig.show('botminter/issue-2^{tree}')).toMatch(/half\nrest/);
});
