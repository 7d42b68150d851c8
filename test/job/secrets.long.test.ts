import { rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { Sandbox } from '../helpers/sandbox.js';
import { Rig } from './rig.js';

const KEY = 'rk7Qe2Xv9Lm4Tz8Wb3Nc6Hd1';
const OTHER = 'pw5Ja8Ys2Uf6Gk9Ve4Ro7Ci3';

/** Every object that has reached the home or the project's server, as text. */
const pushed = ({ box }) =>
  ['home.git', 'app.git']
    .map((repo) => box.git(repo, 'cat-file', '--batch-all-objects', '--batch'))
    .join();

async function withStory(options, files = {}) {
  const rig = new Rig(options);
  await rig.file('story', 'build');
  const member = rig.member();
  if (Object.keys(files).length > 0) await member.scan();
  for (const [path, text] of Object.entries(files))
    rig.box.write(`${member.workspace}/${path}`, text);
  return { rig, member };
}

test("a key from the workspace's .env or from cli.env is neither pushed nor posted, and .env.local stays", async () => {
  const { rig, member } = await withStory(
    { loop: { cli: { env: { MAPS: '${FROM_OUTSIDE}' } } }, env: { FROM_OUTSIDE: OTHER } },
    { '.env': `STRIPE=${KEY}\n`, '.env.local': 'PLACE=only-here\n', '.env.example': 'PLACE=\n' },
  );
  // As a member leaves it that is killed before its next commit.
  rig.box.write(`${member.workspace}/left.txt`, OTHER);
  for (const [name, value] of [
    ['MAPS', '$MAPS'],
    ['STRIPE', '$(cut -d= -f2 .env)'],
  ]) {
    await member.begin();
    await member.end(`echo "It is ${value}." | tee code/app/key.txt notes.txt >.ralph/report.md
      ralph tools memory add "It is ${value}."; emit done`);
    expect(await rig.lastComment(1, 'failure')).toContain(`hold the value of ${name}`);
  }
  await member.begin();
  await member.end(`cp .env.local code/app/; echo work >code/app/a.txt
    echo "$MAPS and $(cat .env)" >.ralph/report.md; emit done`);
  expect(await rig.lastComment(1, 'outcome')).toContain('*** and STRIPE=***');
  expect(rig.show('botminter/issue-1:a.txt')).toBe('work');
  expect(rig.show('workspace/dev-1:.env.example', 'home.git')).toBe('PLACE=');
  const leaked = (text) => [KEY, OTHER, 'only-here'].filter((each) => text.includes(each));
  expect([leaked(pushed(rig)), leaked(member.output)]).toEqual([[], []]);
});

test('an .env that the setup copies in is masked in a failing check, and its key is not pushed, also after a kill', async () => {
  const box = new Sandbox();
  const project = {
    setup: [`cp '${box.write('vault', `STRIPE=${KEY}\n`)}' .env`],
    checks: ['test ! -e red || { cat .env; exit 1; }'],
  };
  const { rig, member } = await withStory({ box, project });
  await member.work({ 'code/app/red': '' });
  expect(await rig.lastComment(1, 'failure')).toContain('STRIPE=***');

  await member.work({ 'code/app/key.txt': KEY });
  expect(await rig.lastComment(1, 'failure')).toContain('hold the value of STRIPE');

  await member.begin();
  member.write({ 'code/app/again.txt': KEY });
  await member.kill();
  await member.scan();
  expect(await rig.lastComment(1)).toMatch(/hold the value of STRIPE.*Attempt 3/);
  expect([pushed(rig).includes(KEY), member.output.includes(KEY)]).toEqual([false, false]);
});

test('work that a secret has stopped stays here after a restart that no longer knows the value', async () => {
  const { rig, member } = await withStory({}, { '.env': `STRIPE=${KEY}\n` });
  await member.work({ 'code/app/key.txt': KEY, 'notes.txt': KEY });
  expect(await rig.lastComment(1, 'failure')).toContain('hold the value of STRIPE');

  rmSync(rig.box.path(`${member.workspace}/.env`));
  const { prompt } = await member.begin();
  const [branch] = /botminter\/[\w/-]*rescue[\w/-]*/.exec(prompt.split('# Rescued work')[1]);
  await member.end(`git -C code/app merge -q --ff-only ${branch} && emit done`);
  expect((await rig.notes(1)).filter((type) => type === 'failure')).toHaveLength(2);
  expect(await rig.lastComment(1, 'failure')).toContain('hold the value of STRIPE');
  expect(pushed(rig).includes(KEY)).toBe(false);
});
