import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { isAlive, Sandbox, waitFor } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { SHORT_PROCESS } from './short-process.js';

// Each agent leaves code and its process id, and waits.
const HOLD = `[ -e "$here/go" ] || {
  echo "half $issue" >code/app/half.txt; echo "at work"; echo $$ >"$here/new-$issue"; mv "$here/new-$issue" "$here/pid-$issue"
  until [ -e "$here/go" ]; do [ -e "$here/agent.sh" ] || exit 1; sleep 0.1; done; }`;

/** One member with three slots, all busy, and a fourth story that waits. */
async function busy({ plan = HOLD, flags = [] } = {}) {
  const box = new Sandbox();
  const team = await workingTeam(box, {
    process: SHORT_PROCESS,
    project: {},
    memberYml: { slots: 3 },
  });
  team.plan(plan);
  for (const title of ['A', 'B', 'C', 'D']) await team.human.file({ kind: 'story', title });
  const member = team.launch('dev-1', '--verbose', ...flags);
  const pidOf = (issue) =>
    waitFor(
      `the agent of #${issue}`,
      () => box.exists(`pid-${issue}`) && Number(box.read(`pid-${issue}`)),
    );
  const pids = [await pidOf(1), await pidOf(2), await pidOf(3)];
  const statuses = () =>
    Promise.all([1, 2, 3, 4].map(async (n) => (await team.board.issue(n)).status));
  const halves = () =>
    [1, 2, 3].map((n) => box.git('app.git', 'show', `botminter/issue-${n}:half.txt`));
  return { box, team, member, pids, pidOf, statuses, halves };
}

const HALVES = ['half 1', 'half 2', 'half 3'];

test('status shows every slot, closing one issue frees only its slot, and a stop ends the rest', async () => {
  const { box, team, member, pids, pidOf, halves } = await busy();
  const [status] = JSON.parse(await box.ok(['status', '--json'], { cwd: 'team' })).members;
  expect(status).toMatchObject({ state: 'working', slots: 3, issue: 1, hat: 'dev_implementer' });
  expect(status.jobs.map(({ issue }) => issue)).toEqual([1, 2, 3]);
  expect((await box.ok(['status'], { cwd: 'team' })).match(/dev_implementer on #\d/g)).toHaveLength(
    3,
  );
  expect(member.stdout).toContain('#2 | at work');
  expect(team.calls()).toHaveLength(3);

  await team.human.close(2);
  pids.push(await pidOf(4));
  expect(pids.map(isAlive)).toEqual([true, false, true, true]);
  await box.ok(['stop', 'dev-1'], { cwd: 'team' });
  expect(pids.filter(isAlive)).toEqual([]);
  expect([halves(), box.git('home.git', 'for-each-ref', 'refs/botminter/claims')]).toEqual([
    HALVES,
    '',
  ]);
});

test('at the end of a shift every hat finishes, no other starts, and all their memories survive', async () => {
  const remember = `ralph tools memory add "Lesson $issue"; ralph tools task add "Task $issue"
    echo "Note $issue" >>.ralph/agent/scratchpad.md; echo "$issue" >"own-$issue.txt"; echo "$issue" >shared.txt`;
  const { box, team, member, statuses } = await busy({ plan: `${remember}; ${HOLD}` });
  const cwd = 'workspace-dev-1';
  await box.ok(['tools', 'memory', 'add', 'Lesson 0'], { cwd });
  box.write(`${cwd}/.ralph/stop-requested`, '');
  box.write('go', '');
  expect((await member.done).code).toBe(0);
  expect([await statuses(), team.calls().length]).toEqual([
    ['accept', 'accept', 'accept', 'build'],
    3,
  ]);
  const found = (file, word) =>
    box
      .read(`${cwd}/.ralph/agent/${file}`)
      .match(new RegExp(`(?<=${word} )\\d`, 'g'))
      .sort()
      .join('');
  expect([
    found('memories.md', 'Lesson'),
    found('tasks.jsonl', 'Task'),
    found('scratchpad.md', 'Note'),
  ]).toEqual(['0123', '123', '123']);
  const saved = box.git('home.git', 'ls-tree', '-r', '--name-only', 'workspace/dev-1');
  expect([saved.match(/own-\d/g).length, saved.match(/shared\.txt/g).length]).toEqual([3, 3]);
});

test('after a kill, every orphan is ended, every slot gives up its code, and an outcome counts', async () => {
  const { box, team, member, pids, statuses, halves } = await busy({
    plan: `[ "$issue" != 2 ] || emit done; ${HOLD}`,
  });
  member.child.kill('SIGKILL');
  await member.done;
  // Fewer slots now than there are jobs to take up.
  box.git('team', 'pull', '-q');
  box.commit('team', { 'team/dev-1/member.yml': 'role: generalist\n' });
  box.git('team', 'push', '-q');
  await team.launch('dev-1', '--for', '1ms').done;
  expect([pids.filter(isAlive), halves()]).toEqual([[], HALVES]);
  expect(await statuses()).toEqual(['build', 'accept', 'build', 'build']);
  expect((await team.board.issue(3)).comments.at(-1).body).toMatch(
    /cut off[^]*<sub>custom · time unknown · cost unknown<\/sub>$/,
  );
  const runs = box.path('workspace-dev-1/.ralph/runs');
  const endings = readdirSync(runs, { recursive: true })
    .filter((file) => file.endsWith('.json'))
    .map((file) => JSON.parse(readFileSync(join(runs, file), 'utf8')).reason);
  expect(endings).toEqual(['cut off', 'cut off', 'cut off']);
});

// Like Claude Code, it stops after the request that passes its limit. A hat needs `requests` of them.
// None spends before all have started, or a quick one could use up what a slow one would get.
const spender = (requests, hats) => `#!/bin/sh
cat >/dev/null
touch "$0.$BOTMINTER_ISSUE"
for n in $(seq 600); do [ $(ls "$0".* | wc -l) -lt ${hats} ] || break; sleep 0.1; done
for arg; do case $arg in --max-budget-usd=*) limit=\${arg#*=} ;; esac; done
for n in $(seq ${requests}); do
  echo "$BOTMINTER_ISSUE" >>"\${0%/*}/requests"; sleep 0.1
  if awk "BEGIN { exit !($n >= $limit && $n < ${requests}) }"; then
    echo '{"type":"result","subtype":"error_max_budget_usd","is_error":true,"total_cost_usd":'$n'}'; exit 1
  fi
done
echo '{"topic":"outcome.done"}' >>"$RALPH_EVENTS_FILE"
echo '{"type":"result","subtype":"success","total_cost_usd":'$n'}'`;

test.each([
  ['four hats overshoot it by at most a request each', 4, 100, 10, 14, 'build'],
  ['one hat that needs more than its share still gets to its end', 1, 6, 6, 9, 'accept'],
])('of a daily budget of ten requests, %s', async (_, stories, needed, least, most, status) => {
  const box = new Sandbox();
  const cli = {
    backend: 'claude',
    command: box.write('bin/claude', spender(needed, stories), 0o755),
  };
  const memberYml = { slots: 4, daily_budget_usd: 10 };
  const team = await workingTeam(box, { process: SHORT_PROCESS, cli, memberYml });
  for (let n = 0; n < stories; n++) await team.human.file({ kind: 'story', title: 'A story' });
  await team.once();
  const requests = box.read('bin/requests').trim().split('\n');
  expect(new Set(requests).size).toBe(stories);
  expect(requests.length).toBeGreaterThanOrEqual(least);
  expect(requests.length).toBeLessThanOrEqual(most);
  expect(JSON.parse(box.read('workspace-dev-1/.ralph/spend.json')).total).toBe(requests.length);
  expect((await team.board.issue(1)).status).toBe(status);
});
