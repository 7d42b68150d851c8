import { once } from 'node:events';
import { createServer } from 'node:http';
import { beforeAll, expect, jest, test } from '@jest/globals';
import { GitHub } from '../../../src/hosts/github/client.js';
import { repositoryAt } from '../../../src/hosts/github/server.js';
import { FakeGitHub } from '../../fakes/github/server.js';

const need = { to: 'count', permission: "'counting: read'" };
const always = () => true;
let fake;

beforeAll(async () => {
  fake = await FakeGitHub.start();
  fake.route('GET /numbers', undefined, () => Array.from({ length: 250 }, (_, index) => index));
  fake.route('POST /numbers', undefined, () => ({}));
  fake.route('POST /repos/acme/app/issues', undefined, () => ({}));
  fake.route('PATCH /numbers', undefined, () => ({}));
  fake.route('POST /graphql', undefined, () => ({ data: { ok: true } }));
});

function connect(options = {}, env = {}) {
  const secret = fake.addToken('operator', options);
  const clock = { at: 0, now: () => clock.at, sleep: async (ms) => void (clock.at += ms) };
  const api = new GitHub({ env: { ...fake.env(secret), ...env }, clock });
  fake.requests.length = 0;
  return { api, clock, token: fake.tokens.get(secret) };
}

test('reads every page, and an unchanged answer costs nothing', async () => {
  const { api } = connect();
  expect(await api.pages('GET /numbers', {}, need)).toHaveLength(250);
  const first = await api.cached('GET /numbers', {}, need);
  expect(await api.cached('GET /numbers', {}, need)).toBe(first);
  expect(fake.spent).toBe(4);
});

test.each([
  ['rest', 'GET /numbers'],
  ['pages', 'GET /numbers'],
  ['cached', 'GET /numbers'],
  ['graphql', 'query { ok }'],
])('gives up a call of %s at its deadline', async (method, what) => {
  const { api } = connect();
  const timeout = jest.spyOn(AbortSignal, 'timeout').mockReturnValue(AbortSignal.abort());
  try {
    await expect(api[method](what, {}, need)).rejects.toThrow('GitHub cannot be reached');
  } finally {
    timeout.mockRestore();
  }
});

test.each(['rest', 'pages', 'cached'])('%s takes no answer that breaks off', async (method) => {
  const server = createServer((_, response) => {
    response.writeHead(200, { 'content-type': 'application/json' });
    response.write('[1, 2', () => setTimeout(() => response.destroy(), 50));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  try {
    const { api } = connect({}, { GITHUB_API_URL: `http://127.0.0.1:${server.address().port}` });
    await expect(api[method]('GET /numbers', {}, need)).rejects.toThrow('GitHub cannot be reached');
  } finally {
    server.close();
  }
});

test('names the version of the API in each request, and prints no notice of its end', async () => {
  const { api } = connect();
  const warn = jest.spyOn(console, 'warn');
  try {
    await api.pages('GET /numbers', {}, need);
    await api.rest('POST /repos/acme/app/issues', {}, need);
    expect(warn).not.toHaveBeenCalled();
  } finally {
    warn.mockRestore();
  }
  expect(fake.requests.map(({ version }) => version)).toEqual(Array(4).fill('2022-11-28'));
});

// The requests go to the fake all the same, as GITHUB_API_URL and GITHUB_GRAPHQL_URL name it.
test.each([
  ['https://github.com', 1000],
  ['https://acme.ghe.com', 1000],
  ['https://github.example.com', 0],
])('for the server %s, writes are %i ms apart and reads never wait', async (server, gap) => {
  const env = { GITHUB_SERVER_URL: server };
  const { api, clock } = connect({}, env);
  const other = new GitHub({ env: { ...fake.env(fake.addToken('builder')), ...env }, clock });
  const times = [];
  for (const call of [
    () => api.rest('POST /numbers', {}, need),
    () => api.graphql('query { ok }', {}, need),
    () => api.rest('GET /numbers', {}, need),
    () => api.graphql('mutation { ok }', {}, need),
    () => other.rest('PATCH /numbers', {}, need),
  ]) {
    await call();
    times.push(clock.at);
  }
  expect(times).toEqual([0, 0, 0, gap, 2 * gap]);
});

test('sends GraphQL to its own address', async () => {
  const { api } = connect({}, { GITHUB_API_URL: `${fake.url}/elsewhere` });
  expect(await api.graphql('query { ok }', {}, need)).toEqual({ ok: true });
});

test('tries a read again, but not a write that may have landed', async () => {
  const { api } = connect();
  fake.fail(always, { status: 0 });
  await api.rest('GET /numbers', {}, need);
  for (const write of [
    () => api.rest('POST /numbers', {}, need),
    () => api.graphql('mutation { ok }', {}, need),
  ]) {
    fake.fail(always, { landed: true });
    await expect(write()).rejects.toThrow('Cannot count: GitHub cannot be reached (Server Error)');
  }
  expect(fake.requests.map(({ status }) => status)).toEqual([0, 200, 502, 502]);
});

test.each([
  ['REST', (api) => api.rest('GET /numbers', {}, need)],
  ['RATE_LIMITED', (api) => api.graphql('query { ok }', {}, need)],
  ['RATE_LIMIT', (api) => api.graphql('query { ok }', {}, need)],
])('sends nothing until a quota that is spent, as %s says, is reset', async (type, call) => {
  fake.rateLimitType = type;
  const { api, clock, token } = connect({ limit: 1 });
  await call(api);
  await expect(call(api)).rejects.toThrow(
    /rate limit is used up. Try again after 1970-01-01T0[01]:/,
  );
  token.limit = 10;
  clock.at = 50 * 60_000;
  await expect(call(api)).rejects.toMatchObject({ status: 429 });
  expect(fake.requests).toHaveLength(2);
  clock.at = 61 * 60_000;
  await call(api);
});

test('waits out a brief secondary limit, and reports a long one', async () => {
  const { api } = connect();
  const limit = (seconds) => ({
    status: 403,
    message: 'You have exceeded a secondary rate limit',
    headers: { 'retry-after': seconds },
  });
  fake.fail(always, limit('1'));
  await api.rest('POST /numbers', {}, need);
  fake.fail(always, limit('120'));
  await expect(api.rest('POST /numbers', {}, need)).rejects.toThrow('after 1970-01-01T00:02:00Z');
});

test.each([
  ['https://github.com/acme/team.git', true],
  ['https://x-access-token:secret@github.com/acme/team/', true],
  ['git@github.com:acme/team.git', true],
  ['ssh://git@ssh.github.com:443/acme/team', true],
  ['https://example.com/acme/team', false],
  ['/srv/acme/team', false],
])('whether %s is a GitHub repo', (url, isRepo) => {
  expect(repositoryAt({}, url)).toEqual(isRepo ? { owner: 'acme', repo: 'team' } : undefined);
});
