import { expect, test } from '@jest/globals';
import { isOutage } from '../../src/support/errors.js';
import { Git } from '../../src/support/git/git.js';
import { publish, startGitHub } from '../helpers/hosted.js';
import { Sandbox } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

const POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 3\n`;

test("a refused token leaves the user's saved login, which still serves where there is no token", async () => {
  const box = new Sandbox();
  const github = await startGitHub(box);
  await mintTeam(box);
  box.commit('team', { 'big.bin': POINTER });
  publish(github, 'acme/team', box.path('team'));
  const url = github.cloneUrl('acme/team');
  box.git('team', 'remote', 'add', 'origin', url);
  const saved = `${github.url.replace('//', `//operator:${github.addToken('operator')}@`)}\n`;
  box.write('logins', saved);
  for (const key of ['credential.helper', `credential.${github.url}.helper`])
    box.git('team', 'config', '--global', key, `store --file=${box.path('logins')}`);
  let lfsCalls = 0;
  github.raw(/\/info\/lfs\//, (_, res) => {
    lfsCalls++;
    res.writeHead(401, { 'www-authenticate': 'Basic realm="GitHub"' }).end();
  });

  const env = github.env('ghp_expired');
  const doctor = await box.run(['doctor'], { cwd: 'team', env });
  expect([doctor.code, box.read('logins')]).toEqual([1, saved]);

  const withOwnToken = new Git(box.context({ env: github.env() }), box.path('team'), {
    token: 'ghp_expired',
  });
  for (const args of [
    ['push', 'origin', 'main'],
    ['clone', '--', url, box.path('copy')],
    ['lfs', 'fetch', 'origin', 'main'],
  ]) {
    const { ok } = await withOwnToken.attempt(args);
    expect([args, ok, box.read('logins')]).toEqual([args, false, saved]);
  }
  expect(lfsCalls).toBeGreaterThan(0);

  const withoutToken = new Git(box.context({ env: github.env() }), box.path('team'));
  expect(await withoutToken.run(['ls-remote', 'origin'])).toContain('refs/heads/main');
  await github.stop();
});

test.each([
  ['connect to host example.test port 22: Network is unreachable', true],
  ['connect to host example.test port 22: Operation timed out', true],
  ['connect to host example.test port 22: No route to host', true],
  ['git@example.test: Permission denied (publickey).', false],
])('where ssh says "%s", an outage is %s', async (said, expected) => {
  const box = new Sandbox();
  const env = { GIT_SSH_COMMAND: `echo 'ssh: ${said}' >&2; exit 255;`, GIT_SSH_VARIANT: 'ssh' };
  const git = new Git(box.context({ env }), box.dir);
  const error = await git.run(['ls-remote', '--', 'git@example.test:a/b']).catch((error) => error);
  expect([error.message, isOutage(error)]).toEqual([expect.stringContaining(said), expected]);
});
