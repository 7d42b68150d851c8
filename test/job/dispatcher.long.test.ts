import { afterEach, describe, expect, test } from '@jest/globals';
import { launchMember } from '../../src/member/launch.js';
import { systemClock } from '../../src/support/clock.js';
import { FakeTelegram } from '../fakes/telegram.js';
import { disposeSandboxes, isAlive, Sandbox, waitFor } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { Rig } from './rig.js';
import { SHORT_PROCESS } from './short-process.js';

// Or a member that a test has left would poll until the file ends.
afterEach(disposeSandboxes);

describe('while a hat works', () => {
  test('an approval is merged, and the poll log goes on and stays valid', async () => {
    const rig = new Rig({ project: { checks: ['true'] } });
    for (const title of ['One', 'Two']) await rig.file('story', 'build', title);
    const member = rig.member();
    await member.begin();
    member.act('echo a >code/app/a.txt; emit done');
    expect((await member.started()).issue).toBe(2);
    await member.says(/#1 review requested/);
    await rig.reply(1, 'Approved');
    await member.says(/#1 accept → done/);
    expect(rig.show('main:a.txt')).toBe('a');
    await waitFor('a quiet scan', () => member.scans.at(-1) === '#2 dev_implementer under way');
    await rig.box.ok(['validate', '--poll-log', `${member.workspace}/poll-log.txt`]);
    expect(member.output).not.toContain('did not finish');
  });

  // slots.long.test.ts closes one on files.
  test.each([
    ['files', 'move'],
    ['labels', 'close'],
    ['labels', 'edit'],
  ])('on %s, a person who does %s ends it, and its code is kept', async (board, verb) => {
    const box = new Sandbox();
    const team = await workingTeam(box, { process: SHORT_PROCESS, project: {}, board });
    team.plan(`[ -e "$here/pid" ] && exec sleep 600
      echo half >code/app/half.txt; echo $$ >"$here/pid.new"; mv "$here/pid.new" "$here/pid"; exec sleep 600`);
    await team.human.file({ kind: 'story', title: 'A story' });
    const member = team.launch('dev-1');
    const pid = await waitFor('the agent', () => box.exists('pid') && Number(box.read('pid')));
    await team.human[verb](1, verb === 'move' ? 'error' : { title: 'Another thing' });
    await waitFor('its end', () => member.stdout.includes("a person's change wins"));
    expect(isAlive(pid)).toBe(false);
    expect(box.git('app.git', 'show', 'botminter/issue-1:half.txt')).toBe('half');
    const notes = (await team.board.issue(1)).comments.map(({ note }) => note.type);
    expect(notes).toEqual(expect.not.arrayContaining(['failure', 'outcome']));
    member.child.kill();
    await member.done;
  });

  test('/status names it, and `pause` ends it with its code kept', async () => {
    const fake = await FakeTelegram.start();
    const env = { ...fake.env, RALPH_TELEGRAM_CHAT_ID: '1001' };
    const rig = new Rig({ env, loop: { RObot: { enabled: true, timeout_seconds: 600 } } });
    await rig.file('story', 'build');
    const member = rig.member();
    try {
      await member.begin();
      member.write({ 'code/app/half.txt': 'half' });
      rig.box.write(`${member.dir}/.ralph/outbox/1.txt`, 'Half way');
      await fake.message(/Half way/);
      fake.say('/status');
      await fake.message(/is wearing dev_implementer on #1 since/);
      rig.push('home', { 'team/dev-1/member.yml': 'role: dev\npaused: true\n' });
      expect(await member.run.done).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('is paused'),
      });
    } finally {
      await fake.stop();
    }
    expect(rig.show('botminter/issue-1:half.txt')).toBe('half');
    expect([rig.claims(), await rig.notes(1)]).toEqual([
      '',
      expect.not.arrayContaining(['failure']),
    ]);
  });

  test('guidance reaches the next prompts, and no event starts a hat of the process', async () => {
    const box = new Sandbox();
    const team = await workingTeam(box, { process: SHORT_PROCESS, project: {} });
    team.plan(`printf %s "$prompt" >"$here/prompt-$BOTMINTER_HAT-$BOTMINTER_ISSUE"
      [ "$BOTMINTER_HAT" != ralph ] || { ralph emit work.dev_implementer Go; exit; }
      [ "$issue" != 1 ] || until [ -e "$here/go" ]; do sleep 0.1; done`);
    for (const title of ['One', 'Two']) await team.human.file({ kind: 'story', title });
    const member = team.launch('dev-1', '--once');
    await waitFor('the hat', () => box.exists('prompt-dev_implementer-1'));
    await box.ok(['emit', 'human.guidance', 'Use tabs'], { cwd: 'workspace-dev-1' });
    await waitFor('the refusal', () =>
      member.stderr.includes('work.dev_implementer starts nothing'),
    );
    box.write('go', '');
    await member.done;
    expect(team.calls().filter((call) => call.includes('dev_implementer dev-1'))).toEqual([
      '1 dev_implementer dev-1',
      '2 dev_implementer dev-1',
    ]);
    expect(box.read('prompt-ralph-')).toContain('Use tabs');
    expect(box.read('prompt-ralph-')).not.toContain('work.dev_implementer');
    expect(box.read('prompt-dev_implementer-2')).toContain('Use tabs');
  });
});

test('a shift whose last hat ends in the middle of a scan still asks for the review', async () => {
  const box = new Sandbox();
  const team = await workingTeam(box, { process: SHORT_PROCESS, board: 'labels' });
  team.plan('until [ -e "$here/go" ]; do sleep 0.1; done');
  await team.human.file({ kind: 'story', title: 'A story' });
  const member = team.launch('dev-1');
  await waitFor('a quiet scan', () => member.stdout.includes('under way'));
  const answer = await team.github.delay(({ path }) => path.endsWith('/issues'));
  box.write('workspace-dev-1/.ralph/stop-requested', '');
  box.write('go', '');
  await waitFor('its end', () => !box.git('home.git', 'for-each-ref', 'refs/botminter/claims'));
  await systemClock.sleep(500);
  answer();
  await member.done;
  expect((await team.board.issue(1)).comments.at(-1).note.type).toBe('request');
});

test('a shift whose last hat ends during a sync still asks for the review', async () => {
  const rig = new Rig({ project: null });
  const { box } = rig;
  // The hat's outcome waits for a sync to begin, and that sync waits for the test.
  const waits = `hold() { touch "${box.dir}/$1"; until [ -e "${box.dir}/$2" ]; do sleep 0.1; done; }
    [ -e "${box.dir}/armed" ] && case "$*" in
      push*:refs/heads/main) hold pushing syncing ;;
      *'Sync workspace'*) hold syncing ended ;;
    esac`;
  rig.env = box.beforeGit(waits);
  await rig.file('epic', 'design');
  const member = rig.member();
  await member.begin();
  box.write('armed', '');
  const done = member.end();
  await waitFor('the outcome', () => box.exists('pushing'));
  rig.push('home', { 'knowledge/note.md': 'A note' });
  await waitFor('its end', () =>
    rig.show('main:.github-sim/issues/1.md', 'home.git').includes('status/design-review'),
  );
  await systemClock.sleep(1000);
  box.write('ended', '');
  await done;
  expect((await rig.notes(1)).at(-1)).toBe('request');
});

test('--once is not idle when the step after its last hat has failed', async () => {
  const rig = new Rig({ project: null, loop: { event_loop: { cooldown_delay_seconds: 3 } } });
  await rig.file('epic', 'design');
  const refusesRequests = `#!/bin/sh
    [ "$1" != refs/heads/main ] || ! git grep -q 'Review requested' "$3"`;
  rig.box.write('home.git/hooks/update', refusesRequests, 0o755);
  const member = rig.member();
  const { done } = member.launch('--once');
  await member.started();
  member.act('emit done');
  const { code, stderr } = await done;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/scan failed: #1.*refused a push/)]);
});

test('an issue whose hat ends in the middle of a scan keeps its turn', async () => {
  const box = new Sandbox();
  const team = await workingTeam(box, {
    process: SHORT_PROCESS,
    board: 'labels',
    project: { checks: ['[ ! -e wrong ]'] },
  });
  team.plan('touch code/app/wrong; until [ -e "$here/go" ]; do sleep 0.1; done');
  await team.human.file({ kind: 'story', title: 'Urgent', priority: 'critical' });
  await team.human.file({ kind: 'story', title: 'Plain' });
  const member = team.launch('dev-1');
  await waitFor('a quiet scan', () => member.stdout.includes('under way'));
  const answer = await team.github.delay(({ path }) => path.endsWith('/issues'));
  box.write('go', '');
  await waitFor('its end', () => !box.git('home.git', 'for-each-ref', 'refs/botminter/claims'));
  await systemClock.sleep(500);
  answer();
  await waitFor('the next hat', () => team.calls().length > 1);
  expect(team.calls()[1]).toBe('1 dev_implementer dev-1');
});

test('a check that hangs at a merge takes no slot, and ends when its issue is closed', async () => {
  const box = new Sandbox();
  const hang = box.path('hang');
  const checks = [`[ ! -e a.txt ] || [ ! -e '${hang}' ] || exec sleep 600`];
  const rig = new Rig({ box, project: { checks } });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.work({ 'code/app/a.txt': 'a' });
  box.write('hang', '');
  rig.push('app', { 'moved.txt': 'So the merge has other files to check.' });
  await rig.reply(1, 'Approved');
  await rig.file('story', 'build');
  expect((await member.begin()).issue).toBe(2);
  await (await rig.board()).amend(1, { close: true });
  await member.says(/#1 merge called off/);
  expect(rig.show('main^{tree}')).not.toContain('a.txt');
});

test.each([
  ['reaches its timeout', 'echo "Error: 401 Unauthorized, rate limited"; exec sleep 60'],
  ['is killed', 'echo "Error: 429 Too Many Requests"; kill -9 $$'],
  ['exits', 'echo "Next I will handle the 401 Unauthorized case"; exit 1'],
])('a hat that speaks of a refusal and then %s has failed once', async (_, script) => {
  const timeout = script.includes('sleep') ? 5 : 600;
  const hats = { dev_implementer: { triggers: ['to.dev'], timeout } };
  const rig = new Rig({ project: null, loop: { hats } });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  expect((await member.end(script)).code).toBe(0);
  expect(await rig.lastComment(1)).toContain('Attempt 1/3');
  expect((await member.begin()).issue).toBe(1);
});

test('a refused credential ends the member, and fails no issue', async () => {
  const rig = new Rig({ project: null });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  member.act('echo "Invalid API key"; exit 1');
  expect(await member.run.done).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Authentication failed'),
  });
  expect([rig.claims(), await rig.notes(1)]).toEqual(['', []]);
});

test('an issue whose hat has used its max_activations waits at no cost, also after a restart', async () => {
  const hats = { dev_implementer: { triggers: ['to.dev'], max_activations: 1 } };
  const rig = new Rig({ project: null, loop: { hats } });
  for (const title of ['One', 'Two']) await rig.file('story', 'build', title);
  const member = rig.member();
  await member.work();
  const script = `#!/bin/sh\necho "$1" >>'${rig.box.write('pushes', '')}'\n`;
  rig.box.write('home.git/hooks/update', script, 0o755);
  expect((await member.launch('--once').done).code).toBe(0);
  expect(member.scans.at(-1)).toContain('dev_implementer has used its max_activations of 1');
  expect(member.output.match(/ starts \(|Iteration/g)).toHaveLength(1);
  expect(rig.box.read('pushes')).not.toContain('claims');
});

test.each([['team'], ['team/team/dev-1']])(
  'a word to a member in %s is refused, with the place for it',
  async (cwd) => {
    const { box } = new Rig({ project: null });
    for (const command of [
      'emit human.guidance Hi',
      'tools interact progress Hi',
      'tools memory add Hi',
    ]) {
      expect(await box.run(command.split(' '), { cwd })).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/Run the command in the member's workspace, \S+workspace-/),
      });
    }
    expect(box.git('team', 'status', '--porcelain', '--ignored')).toBe('');
  },
);

test("a hat that is ended with its shift's token has failed", async () => {
  const rig = new Rig({ project: null });
  await rig.file('story', 'build');
  let skew = 0;
  const clock = { ...systemClock, now: () => Date.now() + skew };
  const options = { member: 'dev-1', place: 'laptop', tokenMs: 3_600_000 };
  const { signal } = new AbortController();
  const shift = launchMember(rig.box.context({ cwd: 'team', clock }), { ...options, signal });
  await waitFor('the agent', () => rig.box.exists('agents/dev-1.started'));
  skew = 59 * 60_000;
  expect((await shift).reason).toBe('shift-over');
  expect(await rig.lastComment(1)).toMatch(/token ran out\. Attempt 1\/3/);
});

test('an outcome outlasts a stop during its checks, and its code is pushed', async () => {
  const box = new Sandbox();
  const checks = [`[ -e '${box.path('go')}' ] || exec sleep 600`];
  const rig = new Rig({ box, project: { checks } });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  member.act('echo a >code/app/a.txt; emit done');
  await member.says(/Checking/);
  expect((await member.stop()).stderr).toContain('The outcome is kept');
  expect(rig.show('botminter/issue-1:a.txt')).toBe('a');
  box.write('go', '');
  expect(await member.scan()).toContain('#1 build → finish');
});
