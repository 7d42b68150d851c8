import { rmSync } from 'node:fs';
import { afterEach, describe, expect, test } from '@jest/globals';
import { disposeSandboxes, Sandbox, waitFor } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { Rig } from './rig.js';
import { SHORT_PROCESS } from './short-process.js';

// Or a member that a test has left would poll until the file ends.
afterEach(disposeSandboxes);

const DESIGN = 'knowledge/designs/epic-1.md';
const DRAFTS = 'workspace-dev-1/set-aside/issue-1-arch_designer';
const OFFERED = '.workspace-dev-1.job-1/set-aside/issue-1-arch_designer';
const KILL = 'kill -9 $PPID; exit';
const STOP = 'kill -TERM $PPID; exec sleep 60';

async function designing() {
  const rig = new Rig({ project: null });
  await rig.file('epic', 'design');
  const member = rig.member();
  await member.begin();
  member.write({ [`team-repo/${DESIGN}`]: 'An hour of work' });
  return { rig, member };
}

describe('a document that is not published', () => {
  test.each([
    ['is stopped', ({ member }) => member.stop()],
    ['fails', ({ member }) => member.end('exit 1')],
    ['emits no outcome', ({ member }) => member.end('true')],
    ['is cut off', ({ member }) => member.kill()],
    [
      'loses its claim',
      ({ rig, member }) => {
        rig.box.git('home.git', 'update-ref', '-d', 'refs/botminter/claims/1');
        return member.end();
      },
    ],
    [
      "conflicts with a person's edit",
      ({ rig, member }) => {
        rig.push('home', { [DESIGN]: 'Theirs' });
        return member.end();
      },
    ],
  ])('is offered to the next attempt when its hat %s', async (_, end) => {
    const { rig, member } = await designing();
    await end({ rig, member });
    const next = rig.member();
    expect((await next.begin()).prompt).toContain(rig.box.path(OFFERED, '1-1', DESIGN));
    for (const drafts of [DRAFTS, OFFERED]) {
      expect(rig.box.read(`${drafts}/1-1/${DESIGN}`)).toBe('An hour of work');
    }
    expect(rig.box.git('home.git', 'log', '-p', 'main')).not.toContain('An hour of work');
    await next.stop();
  });

  test('outlasts later attempts, and goes when one is published', async () => {
    const { rig, member } = await designing();
    await member.stop();
    await member.begin();
    member.write({ [`team-repo/${DESIGN}`]: 'A start' });
    await member.stop();
    await member.begin();
    await member.stop();
    expect(rig.box.read(`${DRAFTS}/1-1/${DESIGN}`)).toBe('An hour of work');

    const { prompt } = await member.work({ [`team-repo/${DESIGN}`]: 'Final' });
    expect(prompt).toContain(rig.box.path(OFFERED, '1-2', DESIGN));
    expect(rig.show(`main:${DESIGN}`, 'home.git')).toBe('Final');
    expect(rig.box.exists(DRAFTS)).toBe(false);
  });

  test('stays when another of the same hat is published', async () => {
    const rig = new Rig({ project: null });
    rig.push('home', { 'process.yml': SHORT_PROCESS.replace('writes: [', 'writes: [risks.md, ') });
    await rig.file('epic', 'design');
    const member = rig.member();
    await member.begin();
    member.write({ [`team-repo/${DESIGN}`]: 'Design', 'team-repo/risks.md': 'Risks' });
    await member.stop();
    await member.work({ [`team-repo/${DESIGN}`]: 'Final' });
    expect(rig.box.read(`${DRAFTS}/1-1/risks.md`)).toBe('Risks');
    expect(rig.box.exists(`${DRAFTS}/1-1/${DESIGN}`)).toBe(false);
  });

  test("is not offered for the rework of another member's", async () => {
    const { rig, member } = await designing();
    await member.stop();
    await rig.member('dev-2').work({ [`team-repo/${DESIGN}`]: 'Theirs' });
    await rig.reply(1, 'Rejected: say more');
    const { prompt } = await member.begin();
    expect(prompt).toContain('say more');
    expect(prompt).not.toContain('set-aside');
    await member.stop();
  });

  test('is offered in a later round while it is the only copy', async () => {
    const { rig, member } = await designing();
    await member.stop();
    await member.work();
    await rig.reply(1, 'Rejected: it is missing');
    const { prompt } = await member.work({ [`team-repo/${DESIGN}`]: 'Final' });
    expect(prompt).toContain(rig.box.path(OFFERED, '1-1', DESIGN));
    expect(rig.box.exists(DRAFTS)).toBe(false);
  });

  test('is the newest one after kills and stops, also on a new machine', async () => {
    const box = new Sandbox();
    const team = await workingTeam(box, { process: SHORT_PROCESS, board: 'labels' });
    await team.human.file({ kind: 'epic', title: 'An epic' });
    const write = (text) =>
      `mkdir -p team-repo/knowledge/designs; echo ${text} >team-repo/${DESIGN}`;
    const offered = async () => {
      team.plan(
        `cat $(printf %s "$prompt" | grep -o '/[^ ]*set-aside.*md') >"$here/seen"; ${STOP}`,
      );
      await team.launch('dev-1', '--once').done;
      return box.read('seen');
    };
    for (const plan of [`${write('One')}; ${KILL}`, `${write('Two')}; ${STOP}`, KILL]) {
      team.plan(plan);
      await team.launch('dev-1', '--once').done;
    }
    expect(await offered()).toBe('Two\n');
    rmSync(box.path('workspace-dev-1'), { recursive: true });
    rmSync(box.path('seen'));
    expect(await offered()).toBe('Two\n');
  });
});

describe('a hat that is cut off', () => {
  test.each(['files', 'labels'])('is paid for three times at most, on %s', async (board) => {
    const box = new Sandbox();
    const team = await workingTeam(box, { process: SHORT_PROCESS, board });
    await team.human.file({ kind: 'story', title: 'A story' });
    team.plan(KILL);
    for (let run = 0; run < 3; run++) {
      expect((await team.launch('dev-1', '--once').done).signal).toBe('SIGKILL');
    }
    const { stdout } = await team.launch('dev-1', '--once').done;
    expect(stdout).toContain('is in error. The hat may be what ends its member');
    expect((await team.board.issue(1)).status).toBe('error');
    expect(team.calls()).toHaveLength(3);
  });

  test('is counted from its claim when the disk is gone too, and anew after a retry', async () => {
    const rig = new Rig({ project: null });
    await rig.file('story', 'build');
    const dieOnNewMachine = async () => {
      const member = rig.member();
      await member.scan();
      if ((await rig.issue(1)).status === 'error') await rig.reply(1, 'Retry');
      await member.begin();
      await member.loseMachine();
    };
    for (let run = 0; run < 5; run++) await dieOnNewMachine();
    const counts = (await rig.issue(1)).comments.flatMap(({ body }) => /\d\/3/.exec(body) ?? []);
    expect(counts).toEqual(['1/3', '2/3', '3/3', '1/3']);
    // A rule needs to know of each run whether it was confined.
    expect((await rig.issue(1)).comments.at(-1).note.runs).toMatchObject([{ isConfined: false }]);
  });

  test('is counted though the record of its run is gone', async () => {
    const rig = new Rig({ project: null });
    await rig.file('story', 'build');
    const member = rig.member();
    await member.begin();
    await member.kill();
    rmSync(rig.box.path(member.workspace, '.ralph/runs'), { recursive: true });
    expect(await member.scan()).toContain('#1 hat cut off');
    expect((await rig.issue(1)).comments.at(-1).body).toContain('(1/3)');
  });

  test('by its checks is counted too', async () => {
    const box = new Sandbox();
    const process = `max_failures: 1${SHORT_PROCESS}`;
    const team = await workingTeam(box, { process, project: { checks: [KILL] } });
    await team.human.file({ kind: 'story', title: 'A story' });
    const signals = [];
    while (signals.length < 5) signals.push((await team.launch('dev-1', '--once').done).signal);
    expect(signals).toEqual([...Array(4).fill('SIGKILL'), null]);
    expect((await team.board.issue(1)).status).toBe('error');
    expect(box.git('app.git', 'show', 'botminter/issue-1:story-1.txt')).toBe('1');
  });

  test('keeps its outcome when the scan that checks it is interrupted', async () => {
    const box = new Sandbox();
    const runs = box.path('runs');
    const checks = [
      `echo >>'${runs}'; [ $(wc -l <'${runs}') -gt 2 ] || { kill -INT $PPID; sleep 1; }`,
    ];
    const team = await workingTeam(box, { process: SHORT_PROCESS, project: { checks } });
    await team.human.file({ kind: 'story', title: 'A story' });
    team.plan(`echo code >code/app/a.txt; emit done; ${KILL}`);
    await team.launch('dev-1', '--once').done;
    const scan = () => box.run(['board', 'scan'], { cwd: 'workspace-dev-1' });
    expect([(await scan()).signal, (await scan()).signal]).toEqual(['SIGINT', 'SIGINT']);
    expect((await scan()).stdout).toContain('#1 build → finish');
    expect(team.calls()).toHaveLength(1);
  });

  test('is marked in its claim by a later renewal, if the home refused that at its start', async () => {
    const rig = new Rig({ project: null, config: { claim_timeout_seconds: 20 } });
    await rig.file('story', 'build');
    const script = '#!/bin/sh\n! git show "$3:claim.json" 2>/dev/null | grep -q isRunning\n';
    const hook = rig.box.write('home.git/hooks/update', script, 0o755);
    await rig.member().begin();
    const claim = () => JSON.parse(rig.show('refs/botminter/claims/1:claim.json', 'home.git'));
    expect(claim().isRunning).toBeUndefined();
    rmSync(hook);
    await waitFor('the mark', () => claim().isRunning);
    expect(claim()).toMatchObject({ hat: 'dev_implementer', isRunning: true });
  });

  test.each([
    [
      'has not started',
      async (rig, member) => {
        // It hangs until the member's disk is gone.
        member.env = rig.box.beforeGit(
          `[ "$1 $2" != "ls-remote --symref" ] || { while [ -e '${rig.box.path(member.workspace)}' ]; do sleep 0.2; done; exit; }`,
        );
        member.launch();
        await member.says(/dispatched #1/);
      },
    ],
    [
      'is worn by a person',
      async (rig, member) => {
        await member.scan();
        await rig.box.ok(['board', 'scan'], { cwd: member.workspace });
      },
    ],
    [
      'has ended while its project was away',
      async (rig, member) => {
        await member.begin();
        member.write({ 'code/app/half.txt': 'half' });
        const bringBack = rig.takeAway('app.git');
        await member.stop();
        bringBack();
      },
    ],
  ])('is not inferred from the claim of a hat that %s', async (_, leave) => {
    const rig = new Rig();
    await rig.file('story', 'build');
    const member = rig.member();
    await leave(rig, member);
    await member.loseMachine();
    expect(rig.claims()).toBe('refs/botminter/claims/1');
    await rig.member().scan();
    expect(rig.claims()).toBe('');
    expect(await rig.notes(1)).not.toContain('cut-off');
  });

  test("is not counted when it is stopped, or when a person's `board scan` handed it out", async () => {
    const box = new Sandbox();
    const team = await workingTeam(box, { process: SHORT_PROCESS });
    await team.human.file({ kind: 'story', title: 'A story' });
    team.plan(STOP);
    await team.launch('dev-1', '--once').done;
    expect(team.calls()).toHaveLength(1);
    for (let scans = 0; scans < 2; scans++) {
      expect(await box.ok(['board', 'scan'], { cwd: 'workspace-dev-1' })).toContain('Next: dev_');
    }
    expect((await team.board.issue(1)).comments.map(({ note }) => note.type)).toEqual(['placed']);
  });
});
