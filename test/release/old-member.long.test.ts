import { rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { waitForScan } from '../helpers/member.js';
import { CLI, waitFor } from '../helpers/sandbox.js';
import { ReleasedTeam } from './released-team.js';

const STORY = ['board', 'create', '--kind', 'story', '--title', 'A story'];
const failure = (pattern) => ({ code: 1, stderr: expect.stringMatching(pattern) });
const UPGRADE = failure(/written by a newer botminter\. Install the newest release/);
const STILL_RUNS = /An older botminter still runs veteran,.*'botminter pause NAME'/;
const RAISED = /Raised the team's format to 2.*'botminter upgrade' to renew the pinned copy/;

const runIn = ({ box }, cwd, cli, ...args) =>
  box.spawn(process.execPath, [cli, ...args], { cwd }).done;

test.each([
  ['1.1.0', 'on this machine'],
  ['1.3.0', 'elsewhere'],
])(
  'nothing is written while %s runs a member %s, and afterwards that release starts no more',
  async (version, where) => {
    const team = new ReleasedTeam(version);
    const { box, released } = team;
    const isRemote = where === 'elsewhere';
    await team.mint(['veteran', 'novice'], { isRemote });
    const here = isRemote ? 'laptop/team' : 'team';
    if (isRemote) box.git('.', 'clone', '-q', 'home.git', here);
    const today = (...args) => runIn(team, here, CLI, ...args);
    const old = team.start(released, 'launch', 'veteran');
    await waitForScan(box, /./, { workspace: 'workspace-veteran' });

    const [head, config] = [team.head(), team.read('botminter.yml')];
    expect(await today('launch', 'novice', '--once')).toMatchObject(failure(STILL_RUNS));
    expect(await today(...STORY)).toMatchObject(failure(STILL_RUNS));
    expect(team.head()).toBe(head);
    expect(await today('upgrade')).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(STILL_RUNS),
    });
    expect(team.read('botminter.yml')).toBe(config);

    await today('pause', 'veteran');
    expect(await old.done).toMatchObject({ code: 0 });
    await today('resume', 'veteran');
    // Of two that start at once, neither takes the other for an old member.
    const launches = await Promise.all(
      ['novice', 'veteran'].map((member) => today('launch', member, '--once')),
    );
    expect(launches).toMatchObject([{ code: 0 }, { code: 0 }]);
    expect(launches.filter(({ stderr }) => RAISED.test(stderr))).toHaveLength(1);
    expect(team.read('botminter.yml')).toBe(config.replace('format: 1', 'format: 2'));

    // Where the home is a remote, this checkout has not heard of the new format.
    expect(await team.start(released, 'launch', 'veteran', '--once').done).toMatchObject(UPGRADE);
    expect(await runIn(team, 'workspace-veteran', released, 'board', 'scan')).toMatchObject(
      UPGRADE,
    );
    if (isRemote) box.git('team', 'pull', '-q');
    expect(await team.start(released, ...STORY).done).toMatchObject(UPGRADE);
  },
  300_000,
);

test.each([
  ['1.1.0', 'elsewhere'],
  ['1.3.0', 'on this machine'],
])(
  'a format raised by hand under %s, running %s, lets nothing be written',
  async (version, where) => {
    const team = new ReleasedTeam(version);
    const { box, released } = team;
    const isRemote = where === 'elsewhere';
    await team.mint(['veteran', 'novice'], { isRemote });
    const old = team.start(released, 'launch', 'veteran');
    await waitForScan(box, /./, { workspace: 'workspace-veteran' });
    team.edit({ 'botminter.yml': (text) => text.replace('format: 1', 'format: 2') });
    const here = isRemote ? 'laptop/team' : 'team';
    if (isRemote) box.git('.', 'clone', '-q', 'home.git', here);
    const today = (...args) => runIn(team, here, CLI, ...args);

    const head = team.head();
    expect(await today('launch', 'novice', '--once')).toMatchObject(failure(STILL_RUNS));
    expect(await today(...STORY)).toMatchObject(failure(STILL_RUNS));
    expect(team.head()).toBe(head);

    await waitFor('the advice to upgrade', () => old.stderr.includes('Install the newest release'));
    await team.ok(CLI, 'stop', 'veteran');
    expect(await today(...STORY)).toMatchObject({ code: 0 });
  },
);

test('a home that refuses the new format gets no step, and a scan raises it once it may', async () => {
  const team = new ReleasedTeam('1.3.0');
  const { box, released } = team;
  await team.mint(['veteran']);
  team.edit({
    'botminter.yml': (text) => text.replace('format: 1', '"format":   1 # Ours'),
    '.github-sim/issues/1.md': () => '---\nnumber: 1\ntitle: A story\nstate: open\n---\n',
  });
  await team.ok(released, 'create-workspace', 'veteran');
  const [head, config] = [team.head(), team.read('botminter.yml')];
  const guarded = `#!/bin/sh
    while read old new ref; do
      [ $ref != refs/heads/main ] || git diff --quiet $old $new -- botminter.yml || exit 1
    done`;
  const hook = box.write('home.git/hooks/pre-receive', guarded, 0o755);
  const scan = () => runIn(team, 'workspace-veteran', CLI, 'board', 'scan');
  const refused = failure(/Nothing was written.*refused a push.*'botminter upgrade'/s);
  expect(await scan()).toMatchObject(refused);
  expect(await team.start(CLI, ...STORY).done).toMatchObject(refused);
  expect(team.head()).toBe(head);

  rmSync(hook);
  expect((await scan()).stderr).toMatch(RAISED);
  expect(team.read('botminter.yml')).toBe(config.replace('1 # Ours', '2 # Ours'));
  const [first, ...steps] = box
    .git('home.git', 'log', '--reverse', '--format=%s', `${head}..main`)
    .split('\n');
  expect([first, steps.length > 0]).toEqual(["Raise the team's format to 2", true]);
});

test("today's member ends when its team moves on to a later format", async () => {
  const team = new ReleasedTeam('1.3.0');
  await team.mint(['veteran']);
  const member = team.start(CLI, 'launch', 'veteran');
  await waitForScan(team.box, /./, { workspace: 'workspace-veteran' });
  team.edit({ 'botminter.yml': (text) => text.replace('format: 2', 'format: 3') });
  expect(await member.done).toMatchObject(UPGRADE);
});
