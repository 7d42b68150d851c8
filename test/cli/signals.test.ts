import { expect, test } from '@jest/globals';
import { ASSISTANT, quickLoop, RALPH_YML, scanResults, waitForScan } from '../helpers/member.js';
import { CLI, Sandbox } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

test('a hang-up stops a member, unless it was started as nohup starts it', async () => {
  const box = new Sandbox();
  await mintTeam(box, { pinned: false, files: { [RALPH_YML]: quickLoop() } });
  const nextScans = (count) =>
    waitForScan(box, /./, { after: scanResults(box).length + count - 1 });
  const hangUpOn = async (stdin) => {
    const args = ['-c', `exec "$@" ${stdin}`, 'sh', process.execPath, CLI, 'launch', ASSISTANT];
    const run = box.spawn('sh', args, { cwd: 'team' });
    await nextScans(1);
    run.child.kill('SIGHUP');
    return run;
  };
  expect((await (await hangUpOn('</dev/null')).done).stdout).toContain('has stopped');
  const shielded = await hangUpOn('0>/dev/null');
  await nextScans(2);
  expect(shielded.stdout).not.toContain('has stopped');
});
