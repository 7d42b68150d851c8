import { symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { takePictures } from '../../src/project/demo-pictures.js';
import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { SHORT_PROCESS } from './short-process.js';

const SECRET = 'canary-5f1c9d27e8b34a60';
const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');

test('a demo is masked, run again after a rework, and blocks nothing if it is unfit', async () => {
  const box = new Sandbox();
  box.env.DEPLOY_TOKEN = SECRET;
  const team = await workingTeam(box, {
    process: SHORT_PROCESS.replace('checks: true', 'checks: true\n    demo: true'),
    project: {},
  });
  const said = async (number) => (await team.board.issue(number)).comments.at(-1).body;
  box.write('script', `cat word\nprintf 'canary-5f1c\\033[1m9d27e8b34a60\\n'\nsleep 600 &\n`);
  team.plan(`echo "$prompt" >"$here/prompt"; echo first >code/app/word
    case $issue in
      1) cp "$here/script" "$BOTMINTER_DEMO" ;;
      2) seq 2000 >"$BOTMINTER_DEMO" ;;
    esac`);
  for (const title of ['Fit', 'Long']) await team.human.file({ kind: 'story', title });
  await team.once();
  expect(box.read('prompt')).toContain('$BOTMINTER_DEMO_OUT');
  expect(await said(1)).toMatch(
    /- Before:\n.*\n {2}cat: word: No such[^]*- After:\n.*\n {2}first\n {2}\*{3}\n/,
  );
  expect(await said(2)).toMatch(/^\*\*Review requested[^]*demo \*\*not run\*\*[^]*limit is 4000/);

  await team.human.comment(1, 'Rejected: another word');
  team.plan('echo second >code/app/word');
  await team.once();
  expect(await said(1)).toMatch(/- After:\n.*\n {2}second\n/);
  expect(await said(1)).not.toContain('older commit');
});

test('only a few small pictures are taken, which are what they claim and hold no secret', async () => {
  const box = new Sandbox();
  const files = {
    'a-drawing.png': '<svg xmlns="http://www.w3.org/2000/svg"/>',
    'a-drawing.svg': PNG,
    'a-large.png': Buffer.concat([PNG, Buffer.alloc(2 ** 20)]),
    'a-secret.png': Buffer.concat([PNG, Buffer.from(SECRET)]),
    'a](b.png': PNG,
    [`${SECRET}.png`]: PNG,
    ...Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`shot-${n}.png`, PNG])),
  };
  for (const [name, content] of Object.entries(files)) box.write(`job/out/${name}`, content);
  symlinkSync(box.write('outside.png', PNG), box.path('job/out/a-link.png'));
  symlinkSync(box.path('job/out'), box.path('job/linked'));
  const take = (folder) => takePictures({ env: { A_TOKEN: SECRET } }, box.path('job'), folder);
  const { pictures, problem } = await take('out');
  expect([...pictures.keys()]).toEqual([1, 2, 3, 4].map((n) => `shot-${n}.png`));
  expect(problem).toMatch(/^Left out: `a-drawing\.png, .*shot-5\.png`/);
  expect(problem).not.toContain(SECRET);
  expect((await take('linked')).pictures.size).toBe(0);
});
