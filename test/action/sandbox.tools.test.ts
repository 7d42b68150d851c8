import { symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import which from 'which';
import { publishTeam, startGitHub } from '../helpers/hosted.js';
import { Job } from '../helpers/job.js';
import { Sandbox } from '../helpers/sandbox.js';

const repository = 'acme/team';

/** Launches on an Ubuntu whose packages are out of date, and whose bubblewrap AppArmor restricts. */
async function launchOn(runner, sandbox) {
  const box = new Sandbox();
  const github = await startGitHub(box);
  await publishTeam(box, github, repository, {
    profile: 'compact',
    members: ['generalist'],
    sandbox,
    files: sandbox ? undefined : { 'botminter.yml': 'format: 2\nprofile: compact\n' },
  });
  const calls = box.write('sudo-calls', '');
  const bwrap = box.write(
    'package/bwrap',
    `#!/bin/sh
    grep -q userns=0 ${calls} && exec ${which.sync('bwrap')} "$@"
    echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1`,
    0o755,
  );
  const sudo = `#!/bin/sh
    echo "$* $INPUT_TOKEN$ANTHROPIC_API_KEY" >>${calls}
    [ "$3" != install ] || { grep -q update ${calls} && cp ${bwrap} ${box.path('bin')}; }`;
  box.write('bin/sudo', sudo, 0o755);
  box.write('bin/claude', '#!/bin/sh\n', 0o755);
  for (const tool of ['git', 'grep', 'cp', 'sh'])
    symlinkSync(which.sync(tool), box.path('bin', tool));
  const env = { PATH: box.path('bin'), RUNNER_ENVIRONMENT: runner, ANTHROPIC_API_KEY: 'dummy-key' };
  const token = github.addWorkflowToken(repository);
  const job = await new Job(box, 'job', { github, repository, token, env }).checkOut();
  const { log } = await job.ok({ command: 'launch', member: 'generalist', once: true });
  await github.stop();
  return {
    log,
    calls: box
      .read('sudo-calls')
      .split('\n')
      .filter(Boolean)
      .map((call) => call.trim()),
  };
}

test("on GitHub's runner, the Action installs bubblewrap and lifts Ubuntu's restriction, also with no key", async () => {
  const { log, calls } = await launchOn('github-hosted', undefined);
  const install = 'apt-get install --yes --quiet --no-install-recommends bubblewrap';
  expect(calls).toEqual(
    [
      install,
      'apt-get update',
      install,
      'sysctl -w kernel.apparmor_restrict_unprivileged_userns=0',
    ].map((call) => `--non-interactive ${call}`),
  );
  expect(log).toContain("generalist's agents are confined");
});

test.each([
  ['self-hosted', 'auto', 'sudo apt-get install bubblewrap'],
  ['github-hosted', 'off', "set 'sandbox: auto'"],
])(
  'on a %s runner with the mode %s, it changes nothing and names the cure',
  async (runner, mode, cure) => {
    expect(await launchOn(runner, mode)).toEqual({ calls: [], log: expect.stringContaining(cure) });
  },
);
