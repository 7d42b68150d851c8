import { mkdirSync, symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import which from 'which';
import { Rig } from '../job/rig.js';

const KEY = 'sk-dummy-0123456789abcdef';

/** A project with one file in Git LFS. The member's own git has never heard of LFS. */
function lfsProject(project) {
  const rig = new Rig({ project, env: { MODEL_API_KEY: KEY } });
  const { box } = rig;
  box.git('app', 'lfs', 'install', '--local');
  box.git('app', 'lfs', 'track', '*.bin');
  box.commit('app', { 'old.bin': 'old' });
  box.git('app', 'remote', 'add', 'origin', `file://${box.path('app.git')}`);
  box.git('app', 'push', '-q', 'origin', 'main');
  return rig;
}

test("hats and checks get large files, and a hat's own reach the server, but none with a secret", async () => {
  const rig = lfsProject({
    checks: ['grep -x old old.bin', '[ ! -e new.bin ] || grep -x new new.bin'],
  });
  const { box } = rig;
  for (const title of ['A', 'B']) await rig.file('story', 'build', title);
  const member = rig.member();
  await member.begin();
  expect([box.read(`${member.code}/old.bin`), box.git(member.code, 'status', '-s')]).toEqual([
    'old',
    '',
  ]);
  await member.end(
    'cd code/app; printf new >new.bin; git add -A; git commit -qm New; printf left >left.bin; emit done',
  );
  rig.push('app', { 'moved.txt': '' });
  await rig.reply(1, 'Approved');
  await rig.member('dev-2').scan();
  expect(rig.show('main:left.bin')).toContain('oid sha256:');
  box.git('app', 'pull', '-q', 'origin', 'main');
  expect(['new.bin', 'left.bin'].map((path) => box.read(`app/${path}`))).toEqual(['new', 'left']);

  await member.work({ 'code/app/key.bin': KEY });
  expect(await rig.lastComment(2)).toContain('hold the value of MODEL_API_KEY');
});

test("the size limit is each hat's own, and its message does not blame the server", async () => {
  const rig = lfsProject({ max_change_mb: 1 });
  await rig.file('story', 'build');
  const member = rig.member();
  const add = (name) =>
    `yes ${name} | head -c 600000 >code/app/${name}.bin; git -C code/app add -A; git -C code/app commit -qm Add`;
  await member.begin();
  // Each ends without an outcome, so that one process runs all three hats.
  for (const name of ['one', 'two']) {
    member.act(add(name));
    await member.started();
  }
  expect(rig.show('botminter/issue-1:two.bin')).toContain('size 600000');
  await member.end(`${add('three')}; ${add('four')}; emit done`);
  const comment = await rig.lastComment(1);
  expect(comment).toMatch(/Git LFS files .* over the limit of 1 MB.*max_change_mb/);
  expect(comment).not.toContain('server');
});

test('doctor says so where a project needs git-lfs and the machine has none', async () => {
  const { box } = lfsProject({});
  mkdirSync(box.path('bin'));
  for (const tool of ['git', 'sh']) symlinkSync(which.sync(tool), box.path('bin', tool));
  const doctor = async (env) => (await box.run(['doctor'], { cwd: 'team', env })).stdout;
  expect(await doctor({ PATH: box.path('bin') })).toMatch(/uses Git LFS.*Install git-lfs/s);
  expect(await doctor({})).not.toContain('Git LFS');
  box.git('app.git', 'symbolic-ref', 'HEAD', 'refs/heads/master');
  expect(await doctor({ PATH: box.path('bin') })).toMatch(/ok +project app/);
});
