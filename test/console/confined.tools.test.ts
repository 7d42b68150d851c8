import { expect, test } from '@jest/globals';
import { confinedTeam } from '../helpers/confined.js';
import { Sandbox } from '../helpers/sandbox.js';
import { serve } from './served.js';

test('a confined agent cannot reach the console, even with its link', async () => {
  const box = new Sandbox();
  const team = await confinedTeam(box);
  const { url, get } = await serve(box);
  const ask = (flags) => `curl -s -m 20 ${flags} '${url}api/frame'; echo " exit $?"`;
  team.agent([ask('--noproxy "*"'), ask('--noproxy "" -x "$HTTP_PROXY"'), 'emit done'].join('\n'));
  await team.human.file({ kind: 'story', title: 'Greet' });
  await team.once();
  const [{ log, hosts }] = team.records();
  expect(log).toMatch(/^ exit 7\n[^]*it is this machine/);
  expect(hosts).toEqual({ reached: [], refused: [new URL(url).host] });
  expect((await get('frame')).team).toBe('team');
});
