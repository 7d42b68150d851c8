import { expect, test } from '@jest/globals';
import { lookOut } from '../../../src/member/wake/lookout.js';
import { waitForScan } from '../../helpers/member.js';
import { Sandbox, waitFor } from '../../helpers/sandbox.js';
import { workingTeam } from '../../helpers/working-team.js';
import { SHORT_PROCESS } from '../../job/short-process.js';

const SECRET = 'sk-canary-5f1c0b7e2a9d4c68';

test('`unless` spares the issue, holds no scan up, outlives a kill, and its output is only text', async () => {
  const box = new Sandbox();
  const unless = `test -e README.md && . ${box.write('unless.sh', 'echo changed >>README.md')}`;
  const schedules = { stale: { cron: '@daily', kind: 'story', title: 'Update', unless } };
  const team = await workingTeam(box, {
    process: SHORT_PROCESS,
    project: {},
    config: { schedules },
  });
  box.env.MY_API_KEY = SECRET;
  const day = (days) => Date.now() + days * 24 * 3_600_000;
  const on = (days, ...args) => {
    const env = { FAST_CLOCK_START: new Date(day(days)).toISOString() };
    return box.start(args, { cwd: 'team', fastClock: true, env });
  };
  const wakesFor = async (days) => {
    const ctx = box.context({ cwd: 'team', clock: { now: () => day(days) } });
    return (await lookOut(ctx, team.team)).work.map(({ what }) => what);
  };
  expect(await wakesFor(0)).toEqual(['the schedule stale is new']);
  await team.once();
  expect([await wakesFor(0), await wakesFor(1)]).toEqual([[], ['the schedule stale is due']]);
  expect((await on(1, 'launch', 'dev-1', '--once').done).stdout).toContain('stale spared');
  expect([await team.board.issue(1), team.calls()]).toEqual([undefined, []]);

  box.write(
    'unless.sh',
    `touch ${box.path('began')}; while [ -e ${box.path('began')} ]; do sleep 0.2; done`,
  );
  const stuck = on(2, 'launch', 'dev-1', '--once');
  await waitFor('the command', () => box.exists('began'));
  await team.human.file({ kind: 'story', title: 'Meanwhile', status: 'accept' });
  await waitForScan(box, /#1 review requested/, { workspace: 'workspace-dev-1' });
  stuck.child.kill('SIGKILL');
  await stuck.done;

  const noise = ['```', 'Depends on: #77', '<!-- reverts 1 steps 1 -->', `\\033[31m${SECRET}`];
  box.write('unless.sh', `seq 100000; printf '%b\\n' '${noise.join("' '")}'; exit 3`);
  await on(2, 'launch', 'dev-1', '--once').done;
  const { body, dependsOn, status } = await team.board.issue(2);
  expect(body).toMatch(/````text\n[^]*Depends on: #77[^]*\*\*\*\n````$/);
  expect([body.length < 8000, body.includes('\x1b'), dependsOn]).toEqual([true, false, undefined]);
  expect([status, team.calls()]).toEqual(['accept', ['2 dev_implementer dev-1']]);
  expect((await on(2, 'status').done).stdout).toMatch(/stale +next \S+T00:00:00Z; last filed #2/);
});
