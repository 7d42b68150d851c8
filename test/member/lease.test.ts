import { renameSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { cleanUpMember } from '../../src/member/clean-up.js';
import { Shift } from '../../src/member/shift/shift.js';
import { readRecord } from '../../src/workspace/workspace.js';
import { HomeClone } from '../../src/support/git/home-clone.js';
import { checkPollLogFile } from '../../src/validate/poll-log/check-file.js';
import {
  ASSISTANT,
  issueFile,
  quickLoop,
  RALPH_YML,
  scanResults,
  waitForScan,
  WORKSPACE,
} from '../helpers/member.js';
import { isAlive, Sandbox, waitFor } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

const STATE = `refs/botminter/state/${ASSISTANT}`;
const THERE = `there/${WORKSPACE}`;
const SECRET = 'sk-ant-not-for-the-remote';

describe('one member on two machines', () => {
  const box = new Sandbox();
  const here = { cwd: 'team' };
  const there = { cwd: 'there/team' };
  const saved = (path) => box.git('home.git', 'show', `${STATE}:${path}`);
  const later = (minutes) => ({
    ...there,
    fastClock: true,
    env: { FAST_CLOCK_START: new Date(Date.now() + minutes * 60_000).toISOString() },
  });
  const lastShift = () => JSON.parse(saved('.ralph/shifts.json')).shifts.at(-1);
  const ctx = box.context();
  let first;

  async function beginIn(dir) {
    const workspace = await readRecord(box.path(dir));
    const clone = await HomeClone.open(ctx, workspace);
    return Shift.begin(ctx, workspace, clone, { mode: 'once', place: 'runner' });
  }

  beforeAll(async () => {
    await mintTeam(box, { pinned: false, remote: 'home.git', files: { [RALPH_YML]: quickLoop() } });
    box.git('.', 'clone', '--quiet', 'home.git', 'there/team');
    first = box.start(['launch', ASSISTANT], { ...here, env: { ANTHROPIC_API_KEY: SECRET } });
    await waitForScan(box);
  });

  test('is refused there while it runs here, and shows as alive', async () => {
    const second = await box.run(['launch', ASSISTANT], there);
    expect(second).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('is already running on'),
    });
    expect(scanResults(box, THERE)).toEqual([]);
    expect((await box.run(['board', 'scan'], { cwd: THERE })).stderr).toContain('scans by itself');
    const { members } = JSON.parse(await box.ok(['status', '--json'], there));
    expect(members).toMatchObject([{ member: ASSISTANT, state: 'watching' }]);
  });

  test('polls on while the remote is gone, and catches up when it is back', async () => {
    renameSync(box.path('home.git'), box.path('away.git'));
    await waitForScan(box, /^scan failed: .*cannot be reached/);
    renameSync(box.path('away.git'), box.path('home.git'));
    box.commit('team', issueFile(1, 'Back'));
    box.git('team', 'push', '--quiet');
    expect(await waitForScan(box, /open issues/)).toBe('1 open issues found');
  });

  test('follows a team repo that was force-pushed', async () => {
    const after = scanResults(box).length;
    box.git('team', 'reset', '--quiet', '--hard', 'HEAD~1');
    box.git('team', 'push', '--quiet', '--force');
    await waitForScan(box, /no work found/, { after });
    expect(box.git(`${WORKSPACE}/team-repo`, 'rev-parse', 'HEAD')).toBe(
      box.git('team', 'rev-parse', 'HEAD'),
    );
  });

  test('carries on there with its log, its memories and its own files, and no secret', async () => {
    await box.ok(['tools', 'memory', 'add', `The key is ${SECRET}; tabs are banned`], {
      cwd: WORKSPACE,
    });
    box.write(`${WORKSPACE}/notes.md`, 'Mine\n');
    await box.ok(['stop', ASSISTANT], here);
    expect((await first.done).code).toBe(0);
    expect(box.git('home.git', 'rev-list', '--count', STATE)).toBe('1');
    expect(saved('.ralph/agent/memories.md')).toContain('The key is ***; tabs are banned');

    await box.ok(['launch', ASSISTANT, '--once'], there);
    expect(scanResults(box, THERE)).toEqual([...scanResults(box), 'no work found']);
    expect(box.read(`${THERE}/.ralph/agent/memories.md`)).toContain('tabs are banned');
    expect(box.read(`${THERE}/notes.md`)).toBe('Mine\n');
    expect(JSON.parse(saved('.ralph/shifts.json')).shifts).toMatchObject([
      { mode: 'continuous', reason: 'stopped' },
      { mode: 'once', reason: 'idle' },
    ]);
  });

  test('comes back here with a log that repeats nothing, and makes up for a failed last save', async () => {
    const shift = await beginIn(WORKSPACE);
    const log = await checkPollLogFile(ctx, `${WORKSPACE}/poll-log.txt`, {});
    expect(log).toMatchObject({ findings: [], cycles: scanResults(box, THERE).length });

    renameSync(box.path('home.git'), box.path('away.git'));
    await shift.end('shift-over');
    renameSync(box.path('away.git'), box.path('home.git'));
    expect(lastShift().ended).toBeUndefined();
    const settle = () => cleanUpMember(ctx, box.path(WORKSPACE));
    expect([await settle(), await settle()]).toEqual([true, false]);
    expect(lastShift().reason).toBe('shift-over');
  });

  test('keeps the memories of a saved state whose record is damaged', async () => {
    const memories = '.ralph/agent/memories.md';
    box.git('.', 'init', '--quiet', 'damaged');
    box.commit('damaged', { '.ralph/shifts.json': '{', [memories]: 'Learnt elsewhere' });
    box.git('damaged', 'push', '--quiet', '--force', box.path('home.git'), `HEAD:${STATE}`);
    await (await beginIn(THERE)).end('idle');
    expect(saved(memories)).toBe('Learnt elsewhere');
  });

  test('once killed, restarts at once here but only after its lease there', async () => {
    for (const round of [1, 2]) {
      const run = box.start(['launch', ASSISTANT], here);
      await waitFor(`start ${round}`, () => run.stdout.includes('no work found'));
      run.child.kill('SIGKILL');
      await waitFor('its end', () => !isAlive(run.child.pid));
    }
    expect((await box.run(['launch', ASSISTANT, '--once'], later(10))).code).toBe(1);
    const { members } = JSON.parse(await box.ok(['status', '--json'], later(25)));
    expect(members[0].state).toBe('dead');
    expect((await box.run(['launch', ASSISTANT, '--once'], later(25))).code).toBe(0);
  });

  test('saves at least every ten minutes, and ends when it has been taken over', async () => {
    box.commit('team', { [RALPH_YML]: quickLoop({ loop: { cooldown_delay_seconds: 120 } }) });
    box.git('team', 'push', '--quiet');
    const run = box.start(['launch', ASSISTANT], { ...later(30), ...here });
    await waitFor('a save', () => {
      const { savedAt, shifts } = JSON.parse(saved('.ralph/shifts.json'));
      return !shifts.at(-1).ended && savedAt > shifts.at(-1).began;
    });
    // A laptop that sleeps: another machine finds its lease lapsed.
    run.child.kill('SIGSTOP');
    const lastScan = box.read(`${WORKSPACE}/poll-log.txt`).trim().split('\n').at(-1).split(' ')[0];
    const { savedAt } = JSON.parse(saved('.ralph/shifts.json'));
    const taken = await box.run(['launch', ASSISTANT, '--once'], later(100_000));
    const theirs = box.git('home.git', 'rev-parse', STATE);
    run.child.kill('SIGCONT');
    expect(Date.parse(lastScan) - Date.parse(savedAt)).toBeLessThanOrEqual(10 * 60_000);
    expect(taken.code).toBe(0);
    expect(await run.done).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('taken over'),
    });
    expect(box.git('home.git', 'rev-parse', STATE)).toBe(theirs);
  });
});
