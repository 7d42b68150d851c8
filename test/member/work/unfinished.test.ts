import { rmSync } from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { Sandbox } from '../../helpers/sandbox.js';
import { workingTeam } from '../../helpers/working-team.js';
import { Rig } from './rig.js';
import { SHORT_PROCESS } from './short-process.js';

const DESIGN = 'knowledge/designs/epic-1.md';
const DRAFTS = 'dev-1/set-aside/issue-1-arch_designer';
const STOPPED = { kind: 'interrupted', reason: 'stopped' };

async function designing() {
  const rig = new Rig({ project: null });
  await rig.file('epic', 'design');
  const member = await rig.member();
  await member.begin();
  member.write({ [`team-repo/${DESIGN}`]: 'An hour of work' });
  return { rig, member };
}

describe('a document that is not published', () => {
  test.each([
    ['is stopped', ({ member }) => member.end(STOPPED)],
    ['fails', ({ member }) => member.end({ kind: 'failed', reason: 'It timed out' })],
    ['emits no outcome', ({ member }) => member.end({ kind: 'succeeded', events: [] })],
    ['is cut off', ({ member }) => member.scanner.close()],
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
    const next = await rig.member();
    expect((await next.begin()).prompt).toContain(rig.box.path(DRAFTS, '1', DESIGN));
    expect(rig.box.read(`${DRAFTS}/1/${DESIGN}`)).toBe('An hour of work');
    expect(rig.box.git('home.git', 'log', '-p', 'main')).not.toContain('An hour of work');
    await next.end(STOPPED);
  });

  test('outlasts later attempts, and goes when one is published', async () => {
    const { rig, member } = await designing();
    await member.end(STOPPED);
    await member.begin();
    member.write({ [`team-repo/${DESIGN}`]: 'A start' });
    await member.end(STOPPED);
    await member.begin();
    await member.end(STOPPED);
    expect(rig.box.read(`${DRAFTS}/1/${DESIGN}`)).toBe('An hour of work');

    const { prompt } = await member.work({ [`team-repo/${DESIGN}`]: 'Final' });
    expect(prompt).toContain(rig.box.path(DRAFTS, '2', DESIGN));
    expect(rig.show(`main:${DESIGN}`, 'home.git')).toBe('Final');
    expect(rig.box.exists(DRAFTS)).toBe(false);
  });
});

describe('a hat that is cut off', () => {
  test.each(['files', 'labels'])('is paid for three times at most, on %s', async (board) => {
    const box = new Sandbox();
    const team = await workingTeam(box, { process: SHORT_PROCESS, board });
    await team.human.file({ kind: 'story', title: 'A story' });
    team.plan('kill -9 $PPID; exit');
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
      const member = await rig.member();
      await member.scan();
      if ((await rig.issue(1)).status === 'error') await rig.reply(1, 'Retry');
      await member.begin();
      await member.scanner.close();
      rmSync(rig.box.path('dev-1'), { recursive: true });
    };
    for (let run = 0; run < 5; run++) await dieOnNewMachine();
    const counts = (await rig.issue(1)).comments.flatMap(({ body }) => /\d\/3/.exec(body) ?? []);
    expect(counts).toEqual(['1/3', '2/3', '3/3', '1/3']);
  });

  test("is not counted when it is stopped, or when a person's `board scan` handed it out", async () => {
    const box = new Sandbox();
    const team = await workingTeam(box, { process: SHORT_PROCESS });
    await team.human.file({ kind: 'story', title: 'A story' });
    team.plan('kill -TERM $PPID; exec sleep 60');
    await team.launch('dev-1', '--once').done;
    expect(team.calls()).toHaveLength(1);
    for (let scans = 0; scans < 2; scans++) {
      expect(await box.ok(['board', 'scan'], { cwd: 'workspace-dev-1' })).toContain('Next: dev_');
    }
    expect((await team.board.issue(1)).comments.map(({ note }) => note.type)).toEqual(['placed']);
  });
});
