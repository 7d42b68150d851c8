import { expect, test } from '@jest/globals';
import { ASSISTANT, waitForScan, WORKSPACE } from '../helpers/member.js';
import { ROOT, Sandbox } from '../helpers/sandbox.js';

test('the main job runs through just', async () => {
  const box = new Sandbox();
  const start = (...args) => box.spawn('just', args, { cwd: 'my team' });
  const just = async (...args) => {
    const { code, stdout, stderr } = await start(...args).done;
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    return stdout;
  };
  await box.spawn('just', ['init', `--repo=${box.path('my team')}`, '--profile=rh-scrum'], {
    cwd: ROOT,
  }).done;
  await just('add-member', ASSISTANT);
  await just('create-workspace', ASSISTANT);
  expect(await just('launch', ASSISTANT, '--dry-run')).toContain('Dry run complete.');
  const member = start('launch', ASSISTANT);
  await waitForScan(box, /no work found/);
  await just('stop', ASSISTANT);
  expect((await member.done).code).toBe(0);
  expect(await just('validate', '--poll-log', `../${WORKSPACE}/poll-log.txt`)).toContain(
    'is valid',
  );
});
