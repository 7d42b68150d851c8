import { expect, test } from '@jest/globals';
import { serve } from '../console/served.js';
import { APP, hostedTeam, TEAM } from '../helpers/hosted-team.js';
import { Sandbox } from '../helpers/sandbox.js';
import { SHORT_PROCESS } from '../job/short-process.js';

test("a runner keeps a demo's pictures out of a public team repo, and links to them", async () => {
  const box = new Sandbox();
  const process = SHORT_PROCESS.replace('checks: true', 'checks: true\n    demo: true');
  const team = await hostedTeam(box, { files: { 'process.yml': process } });
  const { github, operator } = team;
  github.repos.get(TEAM).isPrivate = false;
  const png = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
  const picture = box.write('picture', png);
  team.plan(`echo 'cat ${picture} story-1.txt >"$BOTMINTER_DEMO_OUT/a.png"' >"$BOTMINTER_DEMO"`);
  await team.file('Greet');
  const inputs = { command: 'launch', member: 'generalist', once: true, 'project-token': operator };
  await team.runner().ok(inputs);

  expect(await team.lastComment(1)).toMatch(
    /- After: \[`a\.png`\]\(http\S+\/acme\/app\/blob\/\w{40}\/after\/a\.png\)/,
  );
  const albums = github.pushes.filter(({ refs }) => String(refs).includes('botminter/demos/'));
  expect(albums.map(({ fullName }) => fullName)).toEqual([APP]);
  const { url, get } = await serve(box, { env: github.env(operator) });
  const [{ after }] = (await get('issue/1')).demos;
  const response = await fetch(url + after.pictures[0].path);
  expect(response.headers.get('content-type')).toBe('image/png');
  expect(Buffer.from(await response.arrayBuffer())).toEqual(
    Buffer.concat([png, Buffer.from('1\n')]),
  );
});
