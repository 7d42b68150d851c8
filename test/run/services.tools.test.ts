import { createServer } from 'node:net';
import { once } from 'node:events';
import { expect, test } from '@jest/globals';
import { runChecks } from '../../src/run/checks.js';
import { confinedTeam } from '../helpers/confined.js';
import { isAlive, Sandbox, waitFor } from '../helpers/sandbox.js';
import { Rig } from '../job/rig.js';

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

const redisOn = (port) => ({
  start: `sleep 0.3; redis-server --bind 127.0.0.1 --port ${port}`,
  ready: `redis-cli -p ${port} ping`,
  timeout_seconds: 120,
});

/** Runs one check with no sandbox. */
function check(box, command, byName, signal?) {
  const services = { byName, checkout: box.dir };
  const given = { kind: 'check', command, cwd: box.dir, env: box.env, timeoutMs: 200_000 };
  return runChecks(box.context(), [{ ...given, services }], { workspace: box.dir, signal });
}

test('two stories at once each have their own Redis, and so has each check', async () => {
  const box = new Sandbox();
  const port = await freePort();
  const redis = `redis-cli -p ${port}`;
  box.write('met/0', '');
  const team = await confinedTeam(box, {
    sandbox: { mode: 'required', network: 'listed', write: box.path('met') },
    memberYml: { slots: 2 },
    project: {
      services: { redis: redisOn(port) },
      checks: [
        `test "$(${redis} incr count)" = 1`,
        // It is like a developer's machine in other ways too.
        'git diff --quiet main...HEAD -- README.md; cd /tmp; git init -q; git commit --allow-empty -m Test',
      ],
    },
  });
  team.agent(`${redis} rpush stories $BOTMINTER_ISSUE >/dev/null; ${redis} incr count >/dev/null
    cd ${box.path('met')}; touch $BOTMINTER_ISSUE
    until [ -e 1 ] && [ -e 2 ]; do sleep 0.1; done
    ${redis} lrange stories 0 -1 >"$BOTMINTER_CODE/seen.txt"; emit done`);
  for (const title of ['A', 'B']) await team.human.file({ kind: 'story', title });
  await team.once();
  for (const issue of [1, 2]) {
    const branch = `botminter/issue-${issue}`;
    expect((await team.board.issue(issue)).status).toBe('accept');
    expect(box.git('app.git', 'diff', '--name-only', 'main', branch)).toBe('seen.txt');
    expect(box.git('app.git', 'show', `${branch}:seen.txt`)).toBe(String(issue));
  }
  const records = team.records();
  expect(records.filter(({ kind }) => kind === 'check').map(({ ending }) => ending)).toEqual(
    Array(4).fill('succeeded'),
  );
  expect(records.find(({ kind }) => kind === 'agent').prompt).toContain('redis-server --bind');
});

test('without a sandbox runs take turns, one that is called off waits for none, and no server is left', async () => {
  const box = new Sandbox();
  const port = await freePort();
  const redis = { redis: redisOn(port) };
  const command = `until [ -e go ]; do sleep 0.1; done; test "$(redis-cli -p ${port} incr count)" = 1
    redis-cli -p ${port} info | sed -n s/^process_id://p >>pids`;
  const stop = new AbortController();
  const runs = [check(box, command, redis), check(box, command, redis)];
  const calledOff = check(box, command, redis, stop.signal);
  await waitFor('the first', async () => {
    return (await box.spawn('redis-cli', ['-p', String(port), 'ping']).done).code === 0;
  });
  stop.abort();
  expect((await calledOff).reason).toContain('was stopped');
  box.write('go', '');
  expect(await Promise.all(runs)).toEqual([undefined, undefined]);
  expect(box.read('pids').match(/\d+/g).map(isAlive)).toEqual([false, false]);
});

test.each([
  ['no-such-server', 'false', /exited with code 127\..*no-such-server: command not found/],
  ['touch up; sleep 300', 'test -e up; sleep 300', /was not ready within 2 s/],
  ['true', 'true', /is ready before its start/],
])('a check does not run if its service is `%s`, ready by `%s`', async (start, ready, cause) => {
  const box = new Sandbox();
  const timeout_seconds = start.includes('sleep') ? 2 : 120;
  const { reason } = await check(box, 'touch ran', { db: { start, ready, timeout_seconds } });
  expect(reason).toMatch(/did not start, as the service db /);
  expect([reason, box.exists('ran')]).toEqual([expect.stringMatching(cause), false]);
});

test('a service that fails starts no agent, unless the branch may be the cause', async () => {
  const rig = new Rig({ project: { services: { db: { start: 'exit 3', ready: 'false' } } } });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.launch('--once').done;
  expect(await rig.lastComment(1)).toContain('the service db exited with code 3');
  expect(rig.box.exists('agents/dev-1.prompt')).toBe(false);

  await rig.file('story', 'build');
  rig.box.commit('app', { 'server.sh': '' });
  rig.box.git('app', 'push', '-q', '../app.git', 'HEAD:refs/heads/botminter/issue-2');
  expect((await member.begin()).issue).toBe(2);
});
