import { expect, test } from '@jest/globals';
import { confinedTeam } from '../helpers/confined.js';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { Rig } from './rig.js';
import { SHORT_PROCESS } from './short-process.js';

test('a steer outlasts a kill, with the work before it, and costs no attempt', async () => {
  const rig = new Rig();
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  member.write({ 'code/app/half.txt': 'half\n' });
  await rig.reply(1, 'Steer: use v2');
  expect((await member.started()).prompt).toContain('You were interrupted');
  await member.kill();
  await member.scan();

  const other = rig.member('dev-2');
  const { prompt } = await other.work();

  expect(prompt).toMatch(/was interrupted before it could report[^]*A person steers[^]*use v2/);
  expect(rig.show('botminter/issue-1:half.txt')).toBe('half');
  expect((await rig.notes(1)).filter(Boolean)).toEqual(['cut-off', 'outcome', 'auto', 'request']);
});

test("on GitHub, a person takes an issue before its first hat, and never into the team's checkout", async () => {
  const box = new Sandbox();
  const team = await workingTeam(box, { board: 'project', process: SHORT_PROCESS, project: {} });
  const run = (...args) => box.ok(args, { cwd: 'team' });
  await team.human.file({ kind: 'story', title: 'One' });
  // As where the team lives in its project's repo.
  box.git('team', 'remote', 'add', 'app', box.path('app.git'));
  const refused = await box.start(['board', 'take', '1', '--in', '.'], { cwd: 'team' }).done;
  expect(refused.stderr).toContain("is the team's checkout");

  expect(await run('board', 'take', '1')).toContain(`checked out in ${box.path('app-issue-1')}`);
  box.commit('app-issue-1', { 'mine.txt': 'mine\n' });
  box.git('app-issue-1', 'push', '-q');
  await run('board', 'give', '1');

  const mine = box.git('app-issue-1', 'rev-parse', '--short=12', 'HEAD');
  expect(await run('prompt', 'dev-1', '--issue', '1')).toContain(`are a person's:\n- ${mine}`);
  expect(team.store.get(1).comments.map(({ body }) => body)).toEqual(['Take over', 'Hand back']);
});

test("the sandbox's limits hold for the process that follows a steer", async () => {
  const box = new Sandbox();
  const team = await confinedTeam(box, {
    sandbox: { memory_mb: 100 },
    process: `max_failures: 1\n${SHORT_PROCESS}`,
  });
  team.agent(`case $prompt in
    *"use v2"*) node -e 'globalThis.held = Buffer.alloc(150e6, 1); setTimeout(() => {}, 60000)'; emit done ;;
    *) touch asleep; sleep 200 ;;
  esac`);
  await team.human.file({ kind: 'story', title: 'One' });
  const shift = team.once();
  await waitFor('the hat', () => box.exists('.workspace-dev-1.job-1/asleep'));
  await team.human.comment(1, 'Steer: use v2');
  await shift;

  expect(team.records()).toMatchObject([
    { ending: 'failed', reason: expect.stringContaining('memory_mb') },
  ]);
});
