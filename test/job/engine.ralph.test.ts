import { expect, test } from '@jest/globals';
import { parseDocument } from 'yaml';
import { confinedTeam } from '../helpers/confined.js';
import { isAlive, Sandbox, waitFor } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { realCliTeam } from '../run/clis/real-cli.js';
import { SHORT_PROCESS } from './short-process.js';

async function teamOnRalph({ memberYml, ...options } = {}) {
  const box = new Sandbox();
  const team = await workingTeam(box, {
    process: SHORT_PROCESS,
    project: { checks: ['test ! -e broken'] },
    memberYml: { engine: 'ralph', ...memberYml },
    ...options,
  });
  await team.human.file({ kind: 'story', title: 'A story' });
  const show = () => box.ok(['board', 'show', '1'], { cwd: 'team' });
  return { ...team, box, show };
}

test('a story goes through every hat to its merge, with one call for each', async () => {
  const { box, human, once, calls, plan } = await teamOnRalph({ process: undefined });
  plan(`[ -e .ralph/current-events ] || exit 1
[ $BOTMINTER_HAT != qe_test_designer ] || echo test >code/app/test.txt`);
  await once();
  await human.comment(1, 'Approved');
  await once();
  expect(box.git('app.git', 'ls-tree', '--name-only', 'main').trim().split('\n')).toEqual([
    'README.md',
    'story-1.txt',
    'test.txt',
  ]);
  expect(calls()).toHaveLength(4);
});

test("a silent hat does not inherit the last one's outcome, and a failed check comes back", async () => {
  const { once, calls, plan, show } = await teamOnRalph();
  plan(`case $(($(wc -l <"$here/agent-calls"))) in
  1) touch code/app/broken ;;
  2) rm code/app/broken; exit ;;
esac`);
  await once();
  expect(calls()).toHaveLength(3);
  expect(await show()).toMatch(/test ! -e broken[^]*emitted no outcome[^]*build → finish/);
});

test('an outcome counts once when the member is killed just after it', async () => {
  const { box, launch, once, calls, plan, show } = await teamOnRalph();
  plan(`echo work >code/app/work.txt; emit done; echo $$ >"$here/pid"; exec sleep 100`);
  const member = launch('dev-1');
  const pid = await waitFor('the outcome', () => box.exists('pid') && box.read('pid').trim());
  member.child.kill('SIGKILL');
  await member.done;
  await once();
  expect([calls().length, isAlive(pid)]).toEqual([1, false]);
  expect(await show()).toContain('finish → accept');
});

test('slots work side by side, and the memories of each survive', async () => {
  const { box, human, once, plan } = await teamOnRalph({ memberYml: { slots: 2 } });
  await human.file({ kind: 'story', title: 'Another' });
  plan(`ralph tools memory add "Learnt on $issue" >/dev/null; touch "$here/at-$issue"
until [ -e "$here/at-1" ] && [ -e "$here/at-2" ]; do sleep 0.1; done`);
  await once();
  const memories = box.read('workspace-dev-1/.ralph/agent/memories.md');
  expect(memories.match(/Learnt on \d/g).sort()).toEqual(['Learnt on 1', 'Learnt on 2']);
});

test("a hat's timeout ends its agent", async () => {
  const { box, once, plan, show } = await teamOnRalph();
  const file = 'team/dev-1/ralph.yml';
  const config = parseDocument(box.read(`team/${file}`));
  config.setIn(['hats', 'dev_implementer', 'timeout'], 3);
  box.commit('team', { [file]: String(config) });
  box.git('team', 'pull', '-q', '--rebase');
  box.git('team', 'push', '-q');
  plan(`[ -e "$here/pid" ] || { echo $$ >"$here/pid"; exec sleep 100; }`);
  await once();
  expect(isAlive(box.read('pid').trim())).toBe(false);
  expect(await show()).toMatch(/Attempt 1\/3[^]*build → finish/);
});

test('a refused credential ends the launch, and uses no attempt', async () => {
  const { launch, plan, show } = await teamOnRalph();
  plan(`echo 'Invalid API key'; exit 1`);
  const { code, stderr } = await launch('dev-1', '--once').done;
  expect([code, stderr]).toEqual([1, expect.stringContaining('Authentication failed')]);
  expect(await show()).not.toContain('Attempt');
});

const ON_RALPH = { sandbox: 'auto', memberYml: { engine: 'ralph' } };

test('ralph and its agent are confined, and a spoilt marker is a failed attempt', async () => {
  const box = new Sandbox();
  const team = await confinedTeam(box, ON_RALPH);
  const canary = box.write('home/canary', 'canary');
  team.agent(`cat ${canary} >code/app/seen.txt; emit done
case $prompt in *'no outcome'*) ;; *) rm .ralph/current-events; mkfifo .ralph/current-events ;; esac`);
  await team.human.file({ kind: 'story', title: 'A story' });
  await team.once();
  expect((await team.board.issue(1)).status).toBe('accept');
  expect(box.git('app.git', 'show', 'botminter/issue-1:seen.txt')).toBe('');
  expect(team.records()).toMatchObject(Array(2).fill({ isConfined: true }));
});

test.each(['claude', 'codex'])(
  'the real %s, confined on ralph, reaches its model through the gateway, which meters it',
  async (name) => {
    const work = ({ step }) =>
      [{ bash: 'echo HOME=$HOME >code/app/env.txt; ralph emit outcome.done >/dev/null' }][step] ?? {
        text: 'Done.',
      };
    const { box, cli, team, agents } = await realCliTeam(name, work, ON_RALPH);
    box.env[cli.key] += '-revoked';
    expect((await team.run('launch', 'dev-1', '--once')).output).toContain('Authentication failed');
    box.env[cli.key] = cli.env[cli.key];
    await team.once();
    expect((await team.board.issue(1)).status).toBe('accept');
    expect(box.git('app.git', 'show', 'botminter/issue-1:env.txt')).toContain('HOME=/sandbox/home');
    expect(agents()).toMatchObject([
      { ending: 'auth' },
      { ending: 'succeeded', isConfined: true, cost: { usd: expect.closeTo(2 * cli.usd, 6) } },
    ]);
  },
);
