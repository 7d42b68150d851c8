import { expect, test } from '@jest/globals';
import { Rig } from '../job/rig.js';

test('a cancel ends the hat on this machine without waiting for the cooldown', async () => {
  const rig = new Rig({ loop: { event_loop: { cooldown_delay_seconds: 3600 } } });
  await rig.file('story');
  const member = rig.member();
  await member.begin();
  member.write({ 'code/app/half.txt': 'Half done' });
  await rig.box.ok(['board', 'cancel', '1', 'We have one already'], { cwd: 'team' });
  await member.says(/its hat is ended\. Its work is on botminter\/issue-1/);
  expect(rig.show('botminter/issue-1:half.txt')).toBe('Half done');
  expect(await rig.lastComment(1)).toBe('Closed: We have one already');
  await member.stop();
});
