import { execFileSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { proveSigning } from '../../src/project/signing.js';
import { bubblewrap } from '../../src/run/sandbox/bubblewrap.js';
import { parseMemberConfig } from '../../src/team/member-config.js';
import { parseTeamConfig } from '../../src/team/team-config.js';
import { Sandbox } from '../helpers/sandbox.js';

const box = new Sandbox();
for (const [name, phrase] of Object.entries({ open: '', locked: 'a passphrase' }))
  execFileSync('ssh-keygen', ['-qt', 'ed25519', '-a1', '-N', phrase, '-f', box.path('home', name)]);
const demanding = { forge: { needsSignatures: () => Promise.resolve(true) }, branch: 'main' };

test.each([
  ['~/missing', {}, {}, /Cannot sign with .*missing/],
  ['~/open.pub', { read: ['~/open'] }, {}, /Agents in the sandbox can read \S+open\./],
  ['~/locked', {}, {}, /Cannot sign with .*no passphrase/],
  ['~/open', { read: [box.path('home')] }, {}, /Agents in the sandbox can read/],
  [
    '~/open',
    {},
    { GIT_CONFIG_GLOBAL: '/dev/null' },
    /botminter@localhost. Set GIT_COMMITTER_EMAIL/,
  ],
  ['id_ed25519', {}, {}, /starting with \/ or ~\//],
])('the key %s is refused, with the sandbox %j and %j', async (key, sandbox, env, said) => {
  const prove = async () =>
    proveSigning(
      {
        ...{ ctx: box.context({ env }), member: 'dev-1' },
        memberConfig: parseMemberConfig(`role: dev\nsigning_key: ${key}`),
        teamConfig: parseTeamConfig(JSON.stringify({ format: 2, profile: 'compact', sandbox })),
      },
      demanding,
    );
  await expect(prove()).rejects.toThrow(said);
});

test('nothing starts confined while the key is in a folder that it is shown', async () => {
  const key = box.write('home/tools/key', 'A canary');
  const sandbox = { bwrap: 'bwrap', hidden: [], signingKey: () => '~/tools/key' };
  const root = box.path('job');
  const start = (PATH) =>
    bubblewrap(box.context(), sandbox, { reach: { root, write: [] }, cwd: root, env: { PATH } });
  await expect(start(box.path('home/tools'))).rejects.toThrow(`can read ${key}`);
  expect(await start('/usr/bin')).toContain('bwrap');
});
