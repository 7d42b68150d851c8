import { once } from 'node:events';
import { readdirSync, renameSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { beforeAll, expect, test } from '@jest/globals';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { pricedTeam } from '../inspect/priced-team.js';
import { serve } from './served.js';

const SECRETS = ['from-the-environment', 'from-a-dot-env-file', `ghp_${'a1'.repeat(18)}`];
const env = { DEPLOY_TOKEN: SECRETS[0] };

const box = new Sandbox();
let team;
let served;

beforeAll(async () => {
  team = await pricedTeam(box, { config: { sandbox: { mode: 'off', ports: [5432] } } });
  team.plan(`echo '${SECRETS.join(' ')}' >"$BOTMINTER_CODE/notes"; say '${SECRETS.join(' ')}'`);
  await team.human.file({ kind: 'story', title: `Greet ${SECRETS.join(' ')}` });
  await team.once();
  box.write('workspace-dev-1/.env', `API_KEY=${SECRETS[1]}\n`);
  served = await serve(box, { env });
});

/** Unlike fetch, this sends any Host. */
async function statusOf(path, { body, ...options } = {}) {
  const { port } = new URL(served.url);
  const [response] = await once(
    request({ host: '127.0.0.1', port, path, ...options }).end(body),
    'response',
  );
  return response.resume().statusCode;
}

test('it answers only its own link, at its own address, from its own page', async () => {
  const { pathname: root, origin, port } = new URL(served.url);
  const comment = {
    method: 'POST',
    body: JSON.stringify({ type: 'comment', number: 1, text: 'Hi' }),
  };
  const refused = [
    ...['/', '/api/inbox', '/console.js', `/${'a'.repeat(32)}/`, `${root.slice(0, -2)}/`].map(
      (path) => [path],
    ),
    [`${root}api/inbox`, { headers: { host: `rebound.example:${port}` } }],
    [`${root}api/inbox`, { headers: { origin: 'https://other.example' } }],
    [`${root}api/act`, comment],
    ...['null', 'http://127.0.0.1:1'].map((other) => [
      `${root}api/act`,
      { ...comment, headers: { origin: other } },
    ]),
    ['/api/act', { ...comment, headers: { origin } }],
  ];
  for (const [path, options] of refused)
    expect([path, await statusOf(path, options)]).toEqual([path, 403]);
  expect(await statusOf(`${root}../../botminter.yml`)).toBe(404);
  const huge = { method: 'POST', headers: { origin, 'content-length': 600_000 }, agent: false };
  expect(await statusOf(`${root}api/act`, huge)).toBe(413);
  expect((await team.board.issue(1)).comments.at(-1).note.type).toBe('request');

  const { status, headers } = await fetch(served.url);
  expect(status).toBe(200);
  expect(headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self'; .*frame-ancestors 'none'/,
  );
  // On Linux this is another address of the loopback, which a listener on all addresses would have.
  await expect(once(connect(Number(port), '127.0.0.2'), 'connect')).rejects.toThrow('ECONNREFUSED');
});

test('it does not start on a port that is in use or open to agents, nor for an agent', async () => {
  const refusal = async (port, more?) =>
    (await box.run(['console', '--port', port], { cwd: 'team', env: more })).stderr;
  expect(await refusal(new URL(served.url).port)).toMatch(
    /^Error: Port \d+ is in use.*--port 0\.\n$/,
  );
  expect(await refusal('5432')).toContain('opens port 5432 to agents');
  expect(await refusal('0', { BOTMINTER_AGENT: '1' })).toContain('is for people');
});

test('no secret is in a view or an export, and an export writes over nothing else', async () => {
  const issue = await served.get('issue/1');
  const [{ id }] = issue.happenings.flatMap(({ runs }) => runs);
  await box.ok(['console', '--export', '../out'], { cwd: 'team', env });
  for (const path of ['inbox', 'board', 'team', 'issue/1', 'review/1', 'changes/1', `run/${id}`]) {
    expect(JSON.stringify(await served.get(path))).toContain('*** *** ***');
    expect(box.read(`out/data/${path.replace('/', '-')}.js`)).toContain('*** *** ***');
  }
  const files = readdirSync(box.path('out'), { recursive: true }).filter((name) => name !== 'data');
  const all = files.map((name) => box.read(`out/${name}`)).join();
  expect(SECRETS.filter((secret) => all.includes(secret))).toEqual([]);

  box.write('site/data/mine.csv', 'a,b\n');
  const { stderr } = await box.run(['console', '--export', '../site'], { cwd: 'team' });
  expect(stderr).toContain('holds other files');
  expect(box.read('site/data/mine.csv')).toBe('a,b\n');
});

test('a home that is out of reach is a message, and the console goes on when it is back', async () => {
  renameSync(box.path('home.git'), box.path('away.git'));
  const failed = await waitFor('the failure', async () => (await served.get('inbox')).message);
  renameSync(box.path('away.git'), box.path('home.git'));
  expect(failed).toMatch(/^The team's home \(.*\) cannot be reached/);
  expect(await waitFor('the inbox', async () => (await served.get('inbox')).needs)).toHaveLength(1);
});

test('an approval is refused once the branch has moved, even before the team has noticed', async () => {
  const { request: asked } = await served.get('review/1');
  box.git('app', 'pull', '-q', '../app.git', 'botminter/issue-1');
  box.commit('app', { more: 'unseen\n' });
  box.git('app', 'push', '-q', '../app.git', 'HEAD:botminter/issue-1');
  expect(await served.post({ type: 'approve', number: 1, request: asked.id })).toEqual({
    code: 409,
    message: '#1 has changed since you opened it. Nothing was sent. Look at it again.',
  });
  expect((await served.post({ type: 'approve', number: 1 })).code).toBe(409);
  expect((await served.get('changes/1')).isOutdated).toBe(true);
  expect((await team.board.issue(1)).comments.at(-1).note.type).toBe('request');
});

test('the CLI prints no secret either, nor a part of one that it cuts', async () => {
  const [{ id }] = (await served.get('issue/1')).happenings.flatMap(({ runs }) => runs);
  const quoted = 'with"a\\quote';
  const options = { cwd: 'team', env: { ...env, DB_PASSWORD: quoted } };
  await team.human.comment(1, `${quoted} ${'x'.repeat(115)} ${SECRETS[2]}`);
  for (const command of ['log', 'log 1 --json', `log --run ${id}`, 'board diff 1']) {
    const printed = await box.ok(command.split(' '), options);
    expect(printed).toContain('*** *** ***');
    expect(printed).not.toMatch(/from-the-env|from-a-dot|ghp_|quote/);
  }
  expect(await box.ok(['board', 'show', '1', '--json'], options)).toContain('"*** xxx');
  const { files } = (await served.get('changes/1')).all;
  expect(files.filter(({ isMasked }) => isMasked).map(({ path }) => path)).toEqual(['notes']);
});
