import { renameSync, statSync, symlinkSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { lastStampIn } from '../../src/member/poll-log.js';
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

const POLL_LOG = `${WORKSPACE}/poll-log.txt`;
// Preloaded, it adds the milliseconds in ~/skew to the clock.
const SKEWED_CLOCK = `const { now } = Date;
Date.now = () => now() + Number(require('fs').readFileSync(process.env.HOME + '/skew', 'utf8'));`;
const YEAR_MS = 365 * 86_400_000;
const inTeam = { cwd: 'team' };
const launch = (box, flags = [], options = {}) =>
  box.start(['launch', ASSISTANT, ...flags], { ...inTeam, ...options });

describe('the HyperShift sequence', () => {
  const box = new Sandbox();
  const cwd = 'hypershift-team';
  const stubs = [
    'knowledge/hcp-architecture.md',
    'knowledge/nodepool-patterns.md',
    'knowledge/upgrade-flow.md',
    'invariants/pre-commit.md',
    'invariants/upgrade-path-tests.md',
  ].map((path) => `projects/hypershift/${path}`);
  let dryRun, hadLogAfterDryRun, member, wasAlive, ended;

  beforeAll(async () => {
    await box.ok(['init', `--repo=${cwd}`, '--profile=rh-scrum', 'project=hypershift']);
    box.commit(
      cwd,
      Object.fromEntries(stubs.map((path) => [path, '# Stub\n'])),
      'Add HyperShift project knowledge stubs',
    );
    await box.ok(['add-member', ASSISTANT], { cwd });
    dryRun = await box.ok(['launch', ASSISTANT, '--dry-run'], { cwd });
    hadLogAfterDryRun = box.exists(`${WORKSPACE}/poll-log.txt`);
    member = launch(box, [], { cwd, fastClock: true });
    // At one a minute, that is past the day after which the loop's own run ends.
    await waitForScan(box);
    const cycleBytes = Buffer.byteLength(/^(.*\n){3}/.exec(box.read(POLL_LOG))[0]);
    await waitFor(
      '25 hours of cycles',
      () => statSync(box.path(POLL_LOG)).size > 1501 * cycleBytes,
    );
    wasAlive = isAlive(member.child.pid);
    await box.ok(['stop', ASSISTANT], { cwd });
    ended = await member.done;
  });

  test('AC-7.1 a dry run makes the workspace, shows it and starts nothing', () => {
    expect(dryRun).toMatch(/Files surfaced:[^]* {2}ralph\.yml\n[^]*Submodule: team-repo at \w{7}/);
    expect(dryRun).toContain(
      `Dry run complete. Would run: cd ../${WORKSPACE} && botminter launch ${ASSISTANT}\n`,
    );
    expect(hadLogAfterDryRun).toBe(false);
  });

  test('AC-7.4 AC-8.1 AC-8.6 the scanner hat runs with no help, no token and no agent CLI', () => {
    expect(box.read(`${WORKSPACE}/poll-log.txt`)).toMatch(
      /^\d{4}-\d\d-\d\dT[\d:]{8}Z — board\.scan — START\n\S+ — board\.scan — no work found\n\S+ — board\.scan — END \(going idle\)\n/,
    );
  });

  test('AC-8.2 AC-8.3 AC-8.4 the team has the skeleton, the profile and its own project', () => {
    expect(box.read(`${cwd}/Justfile`)).toBe(box.read(`${cwd}/.team-template/team-repo/Justfile`));
    for (const path of [
      'PROCESS.md',
      'CLAUDE.md',
      'knowledge/pr-standards.md',
      'invariants/test-coverage.md',
    ]) {
      expect(box.read(`${cwd}/${path}`)).toBe(
        box.read(`${cwd}/.team-template/profiles/rh-scrum/${path}`),
      );
    }
    expect(box.git(cwd, 'ls-files', '*hypershift*.md').split('\n')).toEqual(stubs.toSorted());
  });

  test('AC-8.5 the workspace has the submodule and the surfaced files', () => {
    expect(box.git(WORKSPACE, 'submodule', 'status')).toContain(box.git(cwd, 'rev-parse', 'HEAD'));
    expect(box.read(`${WORKSPACE}/ralph.yml`)).toBe(box.read(`${cwd}/${RALPH_YML}`));
    expect(box.git(WORKSPACE, 'status', '--porcelain')).toBe('');
  });

  test('AC-8.7 AC-8.8 it is alive after more than a day, with no gap over its cooldown', async () => {
    const limits = ['--min-span', '25h', '--max-gap', '61s'];
    expect(
      await box.ok(['validate', '--poll-log', `${WORKSPACE}/poll-log.txt`, ...limits]),
    ).toContain('is valid');
    expect(wasAlive).toBe(true);
    expect(ended.stdout).toContain('max_runtime_seconds');
  });

  test('AC-8.9 AC-8.10 it reports the empty board once, and no error', () => {
    expect(new Set(scanResults(box))).toEqual(new Set(['no work found']));
    expect(ended.stdout.match(/No open issues found in \.github-sim\/issues\/\./g)).toHaveLength(1);
    expect(ended).toMatchObject({ code: 0, stderr: '' });
  });

  test('AC-7.3 a later launch syncs the workspace first', async () => {
    box.commit(cwd, { [`team/${ASSISTANT}/knowledge/new.md`]: 'New\n' });
    await box.ok(['launch', ASSISTANT, '--once'], { cwd });
    expect(box.read(`${WORKSPACE}/knowledge/new.md`)).toBe('New\n');
  });
});

describe('a running member', () => {
  const box = new Sandbox();
  let member;
  const nextScan = (pattern) => waitForScan(box, pattern, { after: scanResults(box).length });
  const skew = (ms) => renameSync(box.write('skew', String(ms)), box.path('home/skew'));
  const said = (pattern) =>
    waitFor(String(pattern), () => pattern.test(member.stdout + member.stderr));

  beforeAll(async () => {
    await mintTeam(box, { pinned: false, files: { [RALPH_YML]: quickLoop() } });
    skew(0);
    const NODE_OPTIONS = `--require "${box.write('clock.cjs', SKEWED_CLOCK)}"`;
    member = launch(box, [], { env: { NODE_OPTIONS } });
    await waitForScan(box);
  });

  test('AC-7.2 made its workspace, and refuses a second instance', async () => {
    const second = await launch(box).done;
    expect(second.code).toBe(1);
    expect(second.stderr).toContain(
      `already running on this machine (process ${member.child.pid})`,
    );
    expect((await box.run(['board', 'scan'], { cwd: WORKSPACE })).stderr).toContain(
      'already running',
    );
  });

  test('notices issues, skips an unreadable one, and reports each change once', async () => {
    box.commit('team', {
      ...issueFile(1, 'First'),
      '.github-sim/issues/2.md': '---\n[oops\n---\n',
    });
    await waitForScan(box, /^1 open issues found$/);
    await nextScan();
    expect(
      member.stdout.match(/po:triage\n {4}#1 First\nNext: .*\nConfirm, or provide guidance\?/g),
    ).toHaveLength(1);
    expect(member.stderr.match(/issues\/2\.md/g)).toHaveLength(1);
    expect(box.exists(`${WORKSPACE}/team-repo/.github-sim/issues/1.md`)).toBe(true);
  });

  test('keeps the last good ralph.yml, and starts a new run for a good one', async () => {
    box.commit('team', { [RALPH_YML]: 'hats: [broken' });
    await said(/ralph\.yml:1:\d+: Not valid YAML.*last good version/);
    await nextScan(/open issues/);
    const hats = { noter: { name: 'N', description: 'Notes.', triggers: ['note.take'] } };
    box.commit('team', {
      [RALPH_YML]: quickLoop({ agent: 'cat >>prompts.txt', hats, loop: { max_iterations: 1 } }),
    });
    await said(/The config has changed/);
    await nextScan();
    await box.ok(['emit', 'note.take', 'buy milk'], { cwd: WORKSPACE });
    await waitFor('the new hat', () => box.exists(`${WORKSPACE}/prompts.txt`));
    await nextScan();
    expect(box.read(`${WORKSPACE}/prompts.txt`)).toMatch(/Always Confirm[^]*buy milk/);
  });

  test('outlives max_iterations', async () => {
    await box.ok(['emit', 'note.take', 'buy bread'], { cwd: WORKSPACE });
    await waitFor('another run', () => box.read(`${WORKSPACE}/prompts.txt`).includes('buy bread'));
    expect(member.stdout).toMatch(/max_iterations \(1\)\. Starting the next/);
  });

  test('outlives a clock that jumps a year ahead, and back', async () => {
    const hasScanAt = async (ms) => {
      // The log is missing for a moment when it rotates.
      const log = await readFile(box.path(POLL_LOG), 'utf8').catch(() => '');
      return Math.abs(lastStampIn(log) - Date.now() - ms) < YEAR_MS / 2;
    };
    for (const ms of [YEAR_MS, 0]) {
      skew(ms);
      await waitFor('a scan by the new time', () => hasScanAt(ms));
    }
    expect(member.child.exitCode).toBeNull();
  });

  test('clears a stale git lock, waits out a full disk, and then makes its report', async () => {
    const events = box.path(WORKSPACE, box.read(`${WORKSPACE}/.ralph/current-events`));
    await nextScan();
    symlinkSync('/dev/full', box.path('full'));
    renameSync(box.path('full'), events);
    box.write(`${WORKSPACE}/.git/index.lock`, '');
    box.commit('team', issueFile(1, 'Renamed'));
    await said(/has no disk space left/);
    renameSync(box.write('empty', ''), events);
    await said(/#1 Renamed/);
    expect(box.exists(`${WORKSPACE}/.git/index.lock`)).toBe(false);
    await nextScan(/^1 open issues found$/);
  });

  test('ends when it is paused, and stays stopped until it is resumed', async () => {
    await box.ok(['pause', ASSISTANT], inTeam);
    expect(await member.done).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('is paused'),
    });
    const { length } = scanResults(box);
    expect((await launch(box).done).stdout).toContain('is paused');
    expect(scanResults(box)).toHaveLength(length);
    await box.ok(['resume', ASSISTANT], inTeam);
    await launch(box, ['--for', '1ms']).done;
    expect(scanResults(box).length).toBeGreaterThan(length);
  });

  test('`board scan` is one such cycle', async () => {
    const { length } = scanResults(box);
    expect(await box.ok(['board', 'scan'], { cwd: WORKSPACE })).toMatch(
      /^Board scan complete[^]*\n1 open issues found\n$/,
    );
    const json = await box.ok(['board', 'scan', '--json'], { cwd: WORKSPACE });
    expect(JSON.parse(json)).toEqual({ summary: '1 open issues found' });
    expect(scanResults(box)).toHaveLength(length + 2);
    expect((await box.run(['board', 'scan'], inTeam)).stderr).toContain('is not in a workspace');
  });
});

describe('a member whose agent has a child', () => {
  const box = new Sandbox();
  const agent = 'sleep 600 & echo $! >"$HOME/$(basename "$PWD").pid"; wait';
  const hats = { sleeper: { name: 'S', description: 'Sleeps.', triggers: ['sleep'] } };

  async function busy(name) {
    const pidFile = `home/workspace-${name}.pid`;
    const workspace = `workspace-${name}`;
    box.write(pidFile, '');
    const after = scanResults(box, workspace).length;
    const run = box.start(['launch', name], inTeam);
    await waitForScan(box, /./, { workspace, after });
    await box.ok(['emit', 'sleep', String(after)], { cwd: workspace });
    return { run, pid: await waitFor('the agent', () => Number(box.read(pidFile))) };
  }

  beforeAll(async () => {
    const members = ['one', 'two'].map((name) => ({ role: ASSISTANT, name }));
    const files = Object.fromEntries(
      members.map(({ name }) => [`team/${name}/ralph.yml`, quickLoop({ agent, hats })]),
    );
    await mintTeam(box, { pinned: false, members, files });
  });

  test("`stop` and signals end that member's processes and no others", async () => {
    const [one, two] = await Promise.all([busy('one'), busy('two')]);
    one.run.child.kill('SIGSTOP');
    expect(await box.ok(['stop', 'one'], inTeam)).toBe('Stopped one.\n');
    expect((await one.run.done).code).toBe(0);
    expect([one.run.child.pid, one.pid, two.run.child.pid, two.pid].map(isAlive)).toEqual([
      false,
      false,
      true,
      true,
    ]);
    two.run.child.kill('SIGINT');
    expect((await two.run.done).code).toBe(0);
    expect(isAlive(two.pid)).toBe(false);
  });

  test('after a SIGKILL the lock clears itself, and the next launch ends the orphan', async () => {
    box.write('home/workspace-one.pid', '');
    // The event that was cut short is still pending, so the agent starts by itself.
    const run = box.start(['launch', 'one'], inTeam);
    const orphan = await waitFor('the agent', () => Number(box.read('home/workspace-one.pid')));
    run.child.kill('SIGKILL');
    await waitFor('its end', () => !isAlive(run.child.pid));
    expect(isAlive(orphan)).toBe(true);
    const next = box.start(['launch', 'one'], inTeam);
    await waitFor('the next shift', () => next.stdout.includes('is running in'));
    expect(isAlive(orphan)).toBe(false);
  });
});

test('bad input to launch and stop names the cause and changes nothing', async () => {
  const box = new Sandbox();
  await mintTeam(box, { pinned: false });
  const refusals = await Promise.all(
    [
      ['launch', 'nobody'],
      ['stop', 'nobody'],
      ['launch', '../x'],
      ['launch', ASSISTANT, '--for', '5'],
    ].map((args) => box.run(args, inTeam)),
  );
  expect(refusals.map(({ code, stderr }) => [code, stderr])).toEqual([
    [1, expect.stringMatching(/^Error: Member 'nobody' not found\..*Members: human-assistant\n$/)],
    [1, expect.stringMatching(/^Error: Member 'nobody' not found\./)],
    [1, expect.stringMatching(/^Error: '\.\.\/x' is not a valid member name\./)],
    [2, expect.stringMatching(/^Error: --for: '5' is not a duration\./)],
  ]);
  expect(box.exists(WORKSPACE)).toBe(false);
});

test('a budget that the backend cannot keep is named at the start', async () => {
  const box = new Sandbox();
  const budget = `role: ${ASSISTANT}\ndaily_budget_usd: 5\n`;
  await mintTeam(box, {
    pinned: false,
    files: { [RALPH_YML]: quickLoop(), [`team/${ASSISTANT}/member.yml`]: budget },
  });
  expect((await launch(box, ['--once']).done).stderr).toContain("'custom' reports no cost");
});
