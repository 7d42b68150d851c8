import { expect, test } from '@jest/globals';
import { parseDocument } from 'yaml';
import { runRalph } from '../../helpers/ralph.js';
import { isAlive, Sandbox, waitFor } from '../../helpers/sandbox.js';
import { mintTeam } from '../../helpers/team.js';

// It does what the scanner hat's instructions say, and only if they are in its prompt.
const SCANNER = `*'Run \`botminter board scan\`'*)
  botminter board scan | grep ^Queued || ralph emit board.rescan "$(date -u +%FT%TZ)" >/dev/null ;;`;

/** A shipped member with no cooldown, whose agent is a shell `case` over its prompt. */
async function launchOnRalph(box, { member, cases, limits = {}, ...team }) {
  const agent = box.write('agent.sh', `#!/bin/sh\ncase "$(cat)" in\n${cases}\nesac\n`, 0o755);
  await mintTeam(box, { members: [member], ...team });
  const file = `team/${member}/ralph.yml`;
  const config = parseDocument(box.read(`team/${file}`));
  config.set('cli', { backend: 'custom', command: agent, prompt_mode: 'stdin' });
  for (const [key, value] of Object.entries({ cooldown_delay_seconds: 0, ...limits })) {
    config.setIn(['event_loop', key], value);
  }
  box.commit('team', { [file]: String(config) });
  const log = `workspace-${member}/poll-log.txt`;
  return {
    log,
    start: () => box.start(['launch', member, '--engine', 'ralph'], { cwd: 'team' }),
    logged: () => (box.exists(log) ? box.read(log) : ''),
  };
}

/** Waits for something that a running member is to bring about. */
function until(run, what, probe) {
  return waitFor(what, () => {
    if (run.child.exitCode !== null) throw new Error(`It ended:\n${run.stdout}${run.stderr}`);
    return probe();
  });
}

test("the human-assistant polls for ten cycles, past ralph's limit, and its log validates", async () => {
  const box = new Sandbox();
  const member = 'human-assistant';
  const limits = { max_iterations: 6 };
  const { log, start, logged } = await launchOnRalph(box, { member, cases: SCANNER, limits });
  const run = start();
  await until(run, 'ten cycles', () => logged().split('END (going idle)').length > 10);
  await box.ok(['stop', member], { cwd: 'team' });
  const { code, stdout, stderr } = await run.done;
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  expect(stdout).toContain('ralph ended (max_iterations). It starts again');
  expect(logged().match(/no work found/g).length).toBeGreaterThanOrEqual(10);
  await box.ok(['validate', '--poll-log', log]);
});

test("a process team's outcomes reach the scanner, and a stop ends the agent whole", async () => {
  const box = new Sandbox();
  const cases = `*'botminter board scan'*) touch ${box.path('paid-scan')} ;;
*'Work on issue #1, which is at cw:write'*)
  echo 'The page is written.' >.ralph/report.md; ralph emit outcome.done >/dev/null ;;
*'Work on issue #1, which is at cw:review'*)
  sleep 100 & echo "$PPID $$ $!" >${box.path('pids.new')}; mv ${box.path('pids.new')} ${box.path('pids')}; wait ;;`;
  const { start } = await launchOnRalph(box, { profile: 'compact', member: 'generalist', cases });
  await box.ok(['board', 'create', '--kind', 'docs', '--title', 'Explain it'], { cwd: 'team' });
  const run = start();
  const pids = await until(run, 'the reviewer', () => box.exists('pids') && box.read('pids'));
  run.child.kill('SIGTERM');
  await run.done;
  expect(pids.trim().split(' ').map(isAlive)).toEqual([false, false, false]);
  const issue = box.read('team/.github-sim/issues/1.md');
  expect(issue).toContain('status/cw:review');
  expect(issue).toContain('The page is written.');
  expect(box.exists('paid-scan')).toBe(false);
});

test('a refused credential ends the launch', async () => {
  const cases = `*) echo 'Invalid API key'; exit 1 ;;`;
  const { start } = await launchOnRalph(new Sandbox(), { member: 'human-assistant', cases });
  const { code, stderr } = await start().done;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^Error: Authentication failed/)]);
});

test('ralph ends a poller that repeats its payload, which is why a scan stamps its own', async () => {
  const box = new Sandbox();
  box.write(
    'ralph.yml',
    `
event_loop: { starting_event: board.scan, persistent: true }
cli: { backend: custom, command: sh, args: [-c, ralph emit board.rescan >/dev/null] }
hats:
  scan: { name: S, description: S, triggers: [board.scan, board.rescan], publishes: [board.rescan] }`,
  );
  expect((await runRalph(box, ['run', '-a', '-p', 'Poll'])).code).toBe(1);
  expect(box.read(box.read('.ralph/current-events').trim())).toMatch(/"iteration":3.*loop_stale/);
});
