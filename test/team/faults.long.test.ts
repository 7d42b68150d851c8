import * as fs from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import fc from 'fast-check';
import {
  faultyCommands,
  killAndRerun,
  outcomeIn,
  undisturbed,
} from '../helpers/generator-faults.js';
import { Sandbox } from '../helpers/sandbox.js';

const box = new Sandbox();
const NAMES = ['init', 'create-workspace', 'sync', 'upgrade'];
const clean = {};
let commands;

beforeAll(async () => {
  commands = await faultyCommands(box);
  for (const name of NAMES) clean[name] = await undisturbed(box, commands[name], `clean-${name}`);
});

/** Runs a command with a git that runs `script` in place of the given subcommand. */
function runWithGit({ args, cwd }, subcommand, script) {
  const env = box.beforeGit(`[ "$1" = ${subcommand} ] || exec "$real" "$@"\n${script}\nexit`);
  return box.spawn(process.execPath, args, { cwd, env }).done;
}

async function expectRecovery(name, dir, { args, cwd }) {
  expect(await box.spawn(process.execPath, args, { cwd }).done).toMatchObject({ code: 0 });
  expect(outcomeIn(box, dir, commands[name].repos)).toEqual(clean[name].outcome);
}

// A killed run's lock takes a few seconds to lapse, so the runs go side by side.
test('a run that is killed at a seeded moment is finished by the next', async () => {
  const percents = fc.sample(fc.noBias(fc.integer({ min: 45, max: 100 })), {
    seed: 8,
    numRuns: NAMES.length,
  });
  const runs = NAMES.map(async (name, index) => {
    const ms = (clean[name].ms * percents[index]) / 100;
    const { error, outcome } = await killAndRerun(box, commands[name], `killed-${name}`, ms);
    expect({ name, error, outcome }).toEqual({ name, error: '', outcome: clean[name].outcome });
  });
  await Promise.all(runs);
});

// Writes the new files as a merge does, tears one, and stops before the index and the branch move.
const HALF_A_MERGE = `for commit; do :; done
"$real" archive "$commit" | tar -x
head -c 9 README.md > torn && mv torn README.md`;

test('an upgrade that is killed among its files is undone, but not the edits made since', async () => {
  const run = commands.upgrade.prepare('torn');
  await runWithGit(run, 'merge', `${HALF_A_MERGE}\n: > .git/index.lock\nkill -9 $PPID`);
  const edited = box.write('torn/team/knowledge/1.md', 'Written after the kill');
  const { stderr } = await box.spawn(process.execPath, run.args, run).done;
  expect(stderr).toContain('knowledge/1.md has uncommitted changes');
  expect(box.git('torn/team', 'status', '--porcelain')).toBe('?? knowledge/1.md');
  fs.rmSync(edited);
  await expectRecovery('upgrade', 'torn', run);
});

test.each([
  ['init', 'reset', ''],
  ['create-workspace', 'commit', ''],
  ['upgrade', 'merge', HALF_A_MERGE],
])('%s that runs out of space says so and leaves nothing', async (name, subcommand, start) => {
  const dir = `full-${name}`;
  const run = commands[name].prepare(dir);
  const before = outcomeIn(box, dir, name === 'init' ? [] : ['team']);
  const script = `${start}\necho 'fatal: write error: No space left on device' >&2\nexit 128`;
  expect(await runWithGit(run, subcommand, script)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^Error: .*Free some disk space.*\n$/),
  });
  expect(outcomeIn(box, dir, name === 'init' ? [] : ['team'])).toEqual(before);
  await expectRecovery(name, dir, run);
});
