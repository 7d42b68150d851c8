import { expect, test } from '@jest/globals';
import { historyOf } from '../../src/history/history.js';
import { readClaims } from '../../src/job/claim-record.js';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { pricedTeam } from '../inspect/priced-team.js';
import { Rig } from './rig.js';

// `spend N` reports a request of N dollars. The agent then does what the test tells it.
const CLAUDE = `#!/bin/sh
me=\${0%/bin/*}/agents/$BOTMINTER_MEMBER
cat >"$me.prompt"
limit=$(echo "$*" | sed -n 's/.*--max-budget-usd=//p')
echo "$limit" >>"\${me%/*}/limits"
emit() { echo "{\\"topic\\":\\"outcome.$1\\",\\"payload\\":\\"Done.\\"}" >>"$RALPH_EVENTS_FILE"; }
spend() { echo "{\\"type\\":\\"assistant\\",\\"message\\":{\\"id\\":\\"m$1\\",\\"model\\":\\"m\\",\\"usage\\":{\\"input_tokens\\":$1,\\"output_tokens\\":0},\\"content\\":[]}}"; }
exhaust() { echo "{\\"type\\":\\"result\\",\\"is_error\\":true,\\"subtype\\":\\"error_max_budget_usd\\",\\"total_cost_usd\\":$limit}"; }
[ -z "$FIRST" ] || spend $FIRST
echo "$BOTMINTER_ISSUE $PWD" >"$me.new" && mv "$me.new" "$me.started"
until [ -e "$me.go" ]; do [ -e "$0" ] || exit 1; sleep 0.1; done
mv "$me.go" "$me.gone" && . "$me.gone"
`;

/** Each hat has cost `firstUsd` by the time that the test sees it start. */
function pricedRig(firstUsd, config = {}, projectIn = () => null) {
  const box = new Sandbox();
  const script = CLAUDE.replaceAll('$FIRST', firstUsd ? `${firstUsd * 10}` : '');
  const cli = { backend: 'claude', command: box.write('bin/claude', script, 0o755), args: [] };
  const rig = new Rig({
    box,
    project: projectIn(box),
    loop: { cli, event_loop: { cooldown_delay_seconds: 1 } },
    config: { issue_budget_usd: 30, prices: { m: { input: 100_000, output: 0 } }, ...config },
  });
  const limits = () => box.read('agents/limits').trim().split('\n').map(Number);
  const costs = async (number) =>
    historyOf(await rig.issue(number)).flatMap(({ runs }) => runs?.[0].cost?.usd ?? []);
  return { rig, box, limits, costs };
}

test('what init writes stops a reviewer that always rejects, at the budget', async () => {
  const box = new Sandbox();
  const team = await pricedTeam(box, { process: undefined });
  team.plan(`cost=40; echo "$BOTMINTER_ISSUE" >>"$here/paid"
case $BOTMINTER_HAT in *reviewer) outcome=rejected; echo No >"$BOTMINTER_REPORT" ;; esac`);
  for (const title of ['One', 'Two']) await team.human.file({ kind: 'story', title });

  const stdout = await team.once();
  expect(stdout).toContain('Budgets: $50.00 a day for a member (daily_budget_usd), $50.00 for an');
  expect(stdout).toContain('the daily budget of $50.00 is spent');
  const paid = () => box.read('paid').trim().split('\n').sort();
  expect(paid()).toHaveLength(2);
  const doctor = await box.run(['doctor'], { cwd: 'team' });
  expect(doctor.stdout).toMatch(/ok +budgets +Budgets: \$50\.00 a day/);

  // However many days pass, each story then stops at its own.
  box.git('team', 'pull', '-q');
  box.commit('team', {
    'team/dev-1/member.yml': 'role: generalist\ndaily_budget_usd: unlimited\n',
  });
  box.git('team', 'push', '-q');
  expect((await team.once()).match(/is in error\. This issue has cost \$80\.00/g)).toHaveLength(2);
  expect(paid()).toEqual(['1', '1', '2', '2']);
});

test('unlimited lifts both limits', async () => {
  const box = new Sandbox();
  const team = await pricedTeam(box, {
    config: { issue_budget_usd: 'unlimited' },
    memberYml: { daily_budget_usd: 'unlimited' },
  });
  team.plan(`cost=400; [ -e "$here/tried" ] || outcome=none; echo "$*" >>"$here/tried"`);
  await team.human.file({ kind: 'story', title: 'One' });
  expect(await team.once()).toContain('Budgets: unlimited a day');
  expect(box.read('tried').trim().split('\n')).toHaveLength(2);
  expect(box.read('tried')).not.toContain('--max-budget-usd');
});

test("hats that a person's edit, closing or move has ended count against the issue", async () => {
  const { rig, limits, costs } = pricedRig(8);
  const board = await rig.board();
  const member = rig.member();
  await rig.file('story', 'build');
  const paid = (count) => waitFor('its cost', async () => (await costs(1)).length === count);

  await member.begin();
  await board.amend(1, { body: 'Do it better.' });
  await member.started();

  await board.amend(1, { close: true });
  await paid(2);
  const path = '.github-sim/issues/1.md';
  const text = rig.show(`main:${path}`, 'home.git');
  expect(text).toContain('state: closed');
  rig.push('home', { [path]: `${text.replace('state: closed', 'state: open')}\n` });
  await member.started();

  await board.amend(1, { status: 'error' });
  await paid(3);
  await board.amend(1, { status: 'build' });
  await member.started();

  // This one delivers, and is overtaken.
  member.run.child.kill('SIGSTOP');
  member.act('emit done; touch "$me.over"');
  await waitFor('its end', () => rig.box.exists('agents/dev-1.over'));
  await board.amend(1, { title: 'Another story' });
  member.run.child.kill('SIGCONT');

  await member.says(/is in error\. This issue has cost \$32\.00/);
  await member.stop();
  expect(limits()).toEqual([30, 22, 14, 6]);
});

test("a lost machine's hat counts as far as its claim has told, and a sleeper's counts once", async () => {
  const { rig, box, limits, costs } = pricedRig(8, { claim_timeout_seconds: 3 });
  const [first, second, third] = ['dev-1', 'dev-2', 'dev-3'].map((name) => rig.member(name));
  await rig.file('story', 'build');
  const toldCost = () =>
    waitFor('a renewal', () =>
      rig.show('refs/botminter/claims/1:claim.json', 'home.git').includes('"usd":8'),
    );

  await first.begin();
  await toldCost();
  await first.loseMachine();

  await second.begin();
  await toldCost();
  second.run.child.kill('SIGSTOP');
  second.act('spend 30; emit done; touch "$me.over"');
  await waitFor('its end', () => box.exists('agents/dev-2.over'));

  await third.begin();
  expect(limits()).toEqual([30, 22, 14]);
  second.run.child.kill('SIGCONT');
  await second.says(/lost its claim/);
  await second.stop();
  expect(await costs(1)).toEqual([8, 8, 11]);

  third.act('exit 1');
  await third.started();
  await third.stop();
  expect(limits().at(-1)).toBe(3);
  // This clone has no run on record, and goes by the comments.
  const read = async (...args) => JSON.parse(await box.ok([...args, '--json'], { cwd: 'team' }));
  const spend = { runs: 4, usd: 35 };
  expect(await read('costs')).toMatchObject({ total: spend });
  expect(await read('log')).toMatchObject({ spend });
  expect(await read('log', '1')).toMatchObject({ spend });
});

test('three members work on one epic at once, within its budget', async () => {
  const { rig, limits } = pricedRig(0);
  const parent = await rig.file('chore');
  for (const title of ['One', 'Two', 'Three']) {
    await (await rig.board()).create({ kind: 'story', title, body: '', status: 'build', parent });
  }
  const members = ['dev-1', 'dev-2', 'dev-3'].map((name) => rig.member(name));
  await Promise.all(members.map((member) => member.begin()));
  expect(limits()).toEqual([10, 10, 10]);

  for (const member of members) member.act('exhaust');
  await waitFor('the stop', () =>
    members.some(({ output }) => output.includes('its children have cost $30.00')),
  );
  await Promise.all(members.map((member) => member.stop()));
  expect(limits()).toHaveLength(3);
});

test('a share goes by those reserved while its job was laid out, and a hat waits for one', async () => {
  // The first setup takes as long as the test says.
  const { rig, box, limits } = pricedRig(0, {}, (box) => ({
    setup: [
      `! mkdir ${box.path('slow')} || while [ -d ${box.path('slow')} -a ! -e ${box.path('go')} ]; do sleep 0.1; done`,
    ],
  }));
  const [first, second, third] = ['dev-1', 'dev-2', 'dev-3'].map((name) => rig.member(name));
  const board = await rig.board();
  const parent = await rig.file('chore');
  const file = (title) => board.create({ kind: 'story', title, body: '', status: 'build', parent });

  // As the only child, it is to get all $30.
  await file('One');
  first.launch();
  await waitFor('the setup', () => box.exists('slow'));
  await file('Two');
  await second.begin();
  box.write('go', '');
  await first.started();
  expect(limits()).toEqual([15, 15]);
  const claims = await readClaims(await rig.clone());
  expect(claims.map(({ shareUsd }) => shareUsd)).toEqual([15, 15]);

  await file('Three');
  third.launch();
  await third.says(/hats at work hold the rest of an issue's budget/);
  await second.end('spend 30; emit blocked');
  await third.started();
  expect(limits()).toEqual([15, 15, 6]);
  await Promise.all([first.stop(), third.stop()]);
});
