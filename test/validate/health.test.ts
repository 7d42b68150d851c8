import { renameSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { utcStamp } from '../../src/support/clock.js';
import { validate } from '../../src/validate/validate.js';
import { Sandbox } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';
import { cycle, cycles, line, T0 } from './poll-logs.js';

const HOUR = 3600;
const MEMBER_FILE = 'team/human-assistant/member.yml';

async function health(box, now, options = {}) {
  const ctx = box.context({ cwd: 'team', clock: { now: () => now } });
  const { ok, members, findings } = await validate(ctx, {
    paths: [],
    strict: false,
    members: true,
    ...options,
  });
  return {
    ok,
    ...members[0],
    findings: findings.map(({ severity, message }) => `${severity}: ${message}`),
  };
}

describe('a member whose state is at a remote', () => {
  const box = new Sandbox();
  const stamp = (seconds) => utcStamp(T0 + seconds * 1000);
  const shift = (began, ended?, mode = 'continuous') => ({
    began: stamp(began),
    ended: ended && stamp(ended),
    mode,
    place: 'runner',
    host: 'runner-1',
  });
  const at = (seconds, options?) => health(box, T0 + seconds * 1000, options);

  function save(log, shifts, savedAt) {
    const record = { holder: 'elsewhere', savedAt: stamp(savedAt), shifts, spentUsd: 1.5 };
    box.commit('state', { 'poll-log.txt': log, '.ralph/shifts.json': JSON.stringify(record) });
    box.git(
      'state',
      'push',
      '-qf',
      box.path('home.git'),
      'HEAD:refs/botminter/state/human-assistant',
    );
  }

  beforeAll(async () => {
    await mintTeam(box, { remote: 'home.git', pinned: false });
    box.git('.', 'init', '-q', 'state');
  });

  test('is alive while its saves come, dead when they stop, and may rest if paused', async () => {
    save(cycles(0, 60, 180), [shift(0)], 180);
    expect(await at(600)).toEqual({
      ok: true,
      member: 'human-assistant',
      state: 'alive',
      lastScan: T0 + 180_000,
      cycles: 3,
      longestGapMs: 120_000,
      costUsd: 1.5,
      gaps: [expect.anything(), { at: T0 + 180_000, ms: 120_000 }],
      findings: [],
    });
    expect(await at(24 * HOUR)).toMatchObject({
      ok: false,
      state: 'dead',
      costUsd: 0,
      findings: [
        expect.stringMatching(/^error: human-assistant is dead: its last scan was 23h 57m ago/),
      ],
    });
    expect(await at(24 * HOUR, { members: false })).toEqual({ ok: true, findings: [] });
    box.write(`team/${MEMBER_FILE}`, 'role: human-assistant\npaused: true\n');
    expect(await at(24 * HOUR)).toMatchObject({ ok: true, state: 'paused', cycles: 3 });
    box.git('team', 'checkout', '.');
  });

  test('takes its limit from its own cooldown', async () => {
    const file = 'team/team/human-assistant/ralph.yml';
    save(cycles(0), [shift(0)], 2 * HOUR);
    expect((await at(2 * HOUR)).state).toBe('dead');
    box.write(file, box.read(file).replace(/(cooldown_delay_seconds:) 60/, '$1 7200'));
    expect((await at(2 * HOUR)).state).toBe('alive');
    box.git('team', 'checkout', '.');
  });

  const once = [shift(0, 5, 'once'), shift(2 * HOUR, 2 * HOUR + 5, 'once')];
  test.each([
    ['a hat at work', cycle(0, 'dispatched #1'), [shift(0)], HOUR, 'alive', []],
    ['a pause between shifts', cycles(0, HOUR), [shift(0, 30), shift(HOUR)], HOUR, 'alive', []],
    ['a new shift that has not scanned', cycles(0), [shift(0, 30), shift(HOUR)], HOUR, 'alive', []],
    ['hours between --once runs', cycles(0, 2 * HOUR), once, 7 * HOUR, 'waiting', []],
    [
      'no --once run for too long',
      cycles(0, 2 * HOUR),
      once,
      9 * HOUR,
      'dead',
      [/^error: .* is dead/],
    ],
    [
      'days of sleep on a hosted runner',
      cycles(0),
      [{ ...shift(0, 5, 'once'), place: 'runner', reason: 'idle' }],
      99 * HOUR,
      'waiting',
      [],
    ],
    [
      'a killed shift behind it',
      cycles(0, HOUR),
      [shift(0), shift(HOUR)],
      HOUR,
      'alive',
      [/^warning: .*line 4: A gap of 1h/],
    ],
    [
      'only failed starts',
      '',
      [shift(0, 1), shift(HOUR, HOUR + 1)],
      HOUR + 5,
      'dead',
      [/never finished a scan/],
    ],
    [
      'failing scans',
      cycle(0, 'scan failed: no way'),
      [shift(0)],
      60,
      'alive',
      [/^warning: .*scan failed: no way/],
    ],
    [
      'nothing but failing scans for half an hour',
      [0, 900, 1800].map((time) => cycle(time, 'scan failed: no way')).join(''),
      [shift(0)],
      1800,
      'alive',
      [/^error: Every scan .* has failed for 30m. Its last scan failed: no way/],
    ],
    [
      'a torn log',
      line(0, 'START') + cycle(60),
      [shift(-5)],
      60,
      'alive',
      [/^error: .*line 2: Expected a result/],
    ],
  ])('with %s', async (_, log, shifts, now, state, findings) => {
    save(log, shifts, now);
    expect(await at(now)).toMatchObject({
      state,
      findings: findings.map((f) => expect.stringMatching(f)),
    });
  });

  test('is not taken for healthy when the remote cannot be reached', async () => {
    renameSync(box.path('home.git'), box.path('gone.git'));
    expect(await at(0)).toEqual({
      ok: false,
      findings: [expect.stringContaining('cannot be reached')],
    });
  });
});

test('a member with no token, beside its team repo, is judged by what launch left in its workspace', async () => {
  const box = new Sandbox();
  await mintTeam(box, { pinned: false });
  const stdout = await box.ok(['launch', 'human-assistant', '--once'], { cwd: 'team' });
  expect(stdout.match(/RALPH_TELEGRAM_BOT_TOKEN is not set|Board scan complete/g)).toHaveLength(2);
  expect(await box.ok(['validate', '--strict'], { cwd: 'team' })).toMatch(
    /^human-assistant: waiting; last scan \S+, 1 cycle, longest gap 0s, \$0.00 today\nValid: no findings/,
  );
  expect(await health(box, Date.now() + 7 * HOUR * 1000)).toMatchObject({
    ok: false,
    state: 'dead',
  });
});
