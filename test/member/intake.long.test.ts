import { expect, test } from '@jest/globals';
import { isWrite } from '../fakes/github/server.js';
import { teamOnBoard } from '../helpers/board.js';
import { isAlive, Sandbox, waitFor } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { SHORT_PROCESS } from '../job/short-process.js';

test('a dry run and `doctor` say what would be started, and write nothing', async () => {
  const box = new Sandbox();
  const options = { members: ['generalist'], pinned: false };
  const { github, store } = await teamOnBoard(box, 'labels', options);
  github.skewMs = -86_400_000;
  for (let number = 1; number <= 30; number++) store.file('reporter', { title: `Old ${number}` });
  github.skewMs = 0;
  const run = (args, env = {}) => box.run(args, { cwd: 'team', env });
  const dryRun = (env?) => run(['launch', 'generalist', '--dry-run'], env);
  const doctor = async () =>
    JSON.parse((await run(['doctor', '--json'])).stdout).checks.find(
      ({ name }) => name === 'board',
    );

  const unchosen = await dryRun();
  expect(unchosen.stdout).toContain('The team would start on none.');
  expect(unchosen.stderr).toContain('30 open issues are older than the team');
  expect(JSON.stringify(await doctor())).toMatch(/30 open issues are older.*'intake: all'/);

  const config = `${box.read('team/botminter.yml')}intake: { labels: [botminter] }\n`;
  box.commit('team', { 'botminter.yml': config });
  store.edit(1, { body: 'Blocked by #3' });
  github.skewMs = 2000;
  for (const number of [1, 2, 3, 4]) store.label(number, 'botminter');
  store.label(3, 'priority/critical');
  store.label(4, 'wontfix');
  store.as('reader').label(5, 'botminter');
  expect((await dryRun()).stdout).toMatch(
    /Intake: issues labelled botminter.* 4 open issues\.\n.*these:\n {2}#3 Old 3\n {2}#2 Old 2\nDry run/,
  );
  expect(JSON.stringify(await doctor())).toContain('would start on #3, #2.');
  // `doctor` tries the token with a request that is refused for being empty.
  expect(github.requests.filter((sent) => isWrite(sent) && sent.status !== 422)).toEqual([]);

  const { stdout } = await dryRun({ GH_TOKEN: '' });
  expect(stdout).toMatch(/Cannot tell what the team would start on.*GH_TOKEN[^]*Dry run complete/);
});

test("an approver's label starts a stranger's issue, taking it off ends the hat, and it can go on", async () => {
  const box = new Sandbox();
  const config = { intake: { labels: ['botminter'] } };
  const team = await workingTeam(box, { board: 'labels', process: SHORT_PROCESS, config });
  const { store } = team;
  for (const title of ['Not chosen', 'Chosen']) store.file('stranger', { title });
  store.label(2, 'kind/story', 'botminter');
  team.plan('echo $$ >"$here/pid"; sleep 600');
  const member = team.launch('dev-1');
  const pid = await waitFor('the hat', () => box.exists('pid') && Number(box.read('pid')));
  const said = store.get(2).comments.length;
  store.unlabel(2, 'botminter');
  await waitFor('its end', () => !isAlive(pid));
  await waitFor('the release', () => !box.git('home.git', 'for-each-ref', 'refs/botminter/claims'));
  expect([store.get(2).comments.length, team.calls().length]).toEqual([said, 1]);

  team.plan('');
  store.label(2, 'botminter');
  await waitFor('the gate', () => store.get(2).labels.includes('status/accept'));
  await box.ok(['stop', 'dev-1'], { cwd: 'team' });
  await member.done;
  expect(store.get(1)).toMatchObject({ labels: [], comments: [] });
  expect(store.get(2).comments.filter(({ body }) => body.includes('let in'))).toEqual([]);
});
