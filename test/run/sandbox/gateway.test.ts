import { once } from 'node:events';
import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { proxyFor } from '../../../src/run/sandbox/dial.js';
import { Gateway } from '../../../src/run/sandbox/gateway.js';
import { GATEWAY_PORT } from '../../../src/run/sandbox/inside.js';
import { DEFAULT_RULES } from '../../../src/run/sandbox/probe.js';
import { routesFor, withPlaceholders } from '../../../src/run/sandbox/providers.js';
import { loopbackServer } from '../../helpers/loopback.js';
import { Sandbox, waitFor } from '../../helpers/sandbox.js';

const KEY = 'dummy-real-key-of-the-model';
const gateways = [];
afterEach(() => Promise.all(gateways.splice(0).map((gateway) => gateway.close())));
afterEach(() => jest.restoreAllMocks());

/** A gateway on a socket. `inside` is the environment that its agent would get. */
async function open({ env = {}, rules = {}, budgetUsd, backend = 'custom' } = {}) {
  const box = new Sandbox();
  const routes = routesFor(backend, env);
  const usages = [];
  const access = { routes, budgetUsd, onUsage: (usage) => usages.push(usage) };
  const ctx = box.context();
  const gateway = new Gateway(ctx, { ...DEFAULT_RULES, ...rules }, access);
  gateways.push(gateway);
  await gateway.open(box.dir);
  const start = (method, path, headers = {}) =>
    request({ socketPath: box.path(String(GATEWAY_PORT)), method, path, headers, agent: false });
  const ask = async (method, path, headers, body = '{}') => {
    const [answer] = await once(
      start(method, path, headers).end(method === 'POST' ? body : undefined),
      'response',
    );
    return { status: answer.statusCode, text: Buffer.concat(await answer.toArray()).toString() };
  };
  const inside = withPlaceholders(env, routes, gateway.origin);
  return { gateway, ctx, usages, inside, start, ask };
}

const events = (...all) => all.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
const ANTHROPIC = events(
  {
    message: {
      model: 'claude-sonnet-4-5',
      usage: { input_tokens: 1000, cache_read_input_tokens: 200, output_tokens: 1 },
    },
  },
  { delta: { text: 'I used {"output_tokens": 999999}' } },
  { usage: { output_tokens: 100 } },
);

async function anthropic(answer = (_, response) => response.end(ANTHROPIC), more = {}) {
  const provider = await loopbackServer(answer);
  const made = await open({
    env: { ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: provider.url },
    ...more,
  });
  const headers = { 'x-api-key': made.inside.ANTHROPIC_API_KEY };
  const message = () => made.ask('POST', '/anthropic/v1/messages', headers);
  return { ...made, provider, headers, message };
}

describe('the way to a model', () => {
  test.each([
    ['project', 404],
    ['listed', 404],
    ['public', 200],
  ])(
    "on the network `%s`, OpenAI's web search gets %d, and is paid for",
    async (network, status) => {
      const provider = await loopbackServer();
      const env = { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: provider.url };
      const { ask, inside, usages, gateway } = await open({ env, rules: { network } });
      const headers = { authorization: `Bearer ${inside.OPENAI_API_KEY}` };
      expect((await ask('POST', '/openai/alpha/search', headers)).status).toBe(status);
      await gateway.close();
      const count = status === 200 ? 1 : 0;
      expect([provider.requests.length, usages.length]).toEqual([count, count]);
    },
  );

  test.each([
    [
      'ANTHROPIC_API_KEY',
      'ANTHROPIC_BASE_URL',
      '/v1/messages?beta=true',
      'x-api-key',
      '',
      ANTHROPIC,
      0.00456,
    ],
    [
      'CLAUDE_CODE_OAUTH_TOKEN',
      'ANTHROPIC_BASE_URL',
      '/v1/messages',
      'authorization',
      'Bearer ',
      ANTHROPIC,
      0.00456,
    ],
    [
      ...['OPENAI_API_KEY', 'OPENAI_BASE_URL', '/responses', 'authorization', 'Bearer '],
      events({
        response: {
          model: 'gpt-5',
          usage: {
            input_tokens: 1200,
            input_tokens_details: { cached_tokens: 200 },
            output_tokens: 100,
          },
        },
      }),
      0.002275,
    ],
    [
      ...[
        'GEMINI_API_KEY',
        'GOOGLE_GEMINI_BASE_URL',
        '/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse',
        'x-goog-api-key',
        '',
      ],
      events({
        modelVersion: 'gemini-2.5-pro',
        usageMetadata: {
          promptTokenCount: 1200,
          cachedContentTokenCount: 200,
          candidatesTokenCount: 60,
          thoughtsTokenCount: 40,
        },
      }),
      0.002275,
    ],
  ])('puts in %s and meters the answer', async (key, base, path, header, scheme, body, usd) => {
    const provider = await loopbackServer((_, response) => response.end(body));
    const env = { [key]: KEY, [base]: provider.url, COPY: `key=${KEY}` };
    const { ask, inside, usages, gateway } = await open({ env });
    expect(JSON.stringify(inside)).not.toContain(KEY);

    const answer = await ask('POST', new URL(inside[base]).pathname + path, {
      [header]: scheme + inside[key],
    });
    await gateway.close();
    expect(answer).toEqual({ status: 200, text: body });
    expect(provider.requests.map(({ url, headers }) => [url, headers[header]])).toEqual([
      [path, scheme + KEY],
    ]);
    expect(usages.at(-1).tokens).toEqual({
      input: 1000,
      output: 100,
      cacheRead: 200,
      cacheWrite: 0,
    });
    expect(usages.at(-1).cost).toEqual({ usd: expect.closeTo(usd, 4), isExact: false });
  });

  test('passes each part of an answer on as it comes, and charges for one that the agent cuts off', async () => {
    const first = ANTHROPIC.split('\n\n')[0];
    const { start, headers, usages } = await anthropic((_, response) => response.write(first));
    const [answer] = await once(
      start('POST', '/anthropic/v1/messages', headers).end('{}'),
      'response',
    );
    expect(String((await once(answer, 'data'))[0])).toBe(first);
    answer.destroy();
    expect((await waitFor('the charge', () => usages.at(-1))).tokens.input).toBe(1000);
  });

  test.each([
    ['POST', '/anthropic/v1/messages/batches'],
    ['GET', '/anthropic/v1/organizations/api_keys'],
    ['POST', '/anthropic/v1/messages/../files'],
    ['POST', '/openai/responses'],
  ])('does not open %s %s with the key', async (method, path) => {
    const { ask, headers, provider } = await anthropic();
    expect((await ask(method, path, headers)).status).toBe(404);
    expect(provider.requests).toEqual([]);
  });

  test("takes opencode's and pi's addresses, with or without their version", async () => {
    const provider = await loopbackServer((_, response) => response.end(ANTHROPIC));
    const env = { MISTRAL_API_KEY: KEY, MISTRAL_BASE_URL: `${provider.url}/v1/` };
    const { ask, inside } = await open({ env, backend: 'pi' });
    const headers = { authorization: `Bearer ${inside.MISTRAL_API_KEY}` };
    for (const path of ['/chat/completions', '/v1/chat/completions'])
      await ask('POST', new URL(inside.MISTRAL_BASE_URL).pathname + path, headers);
    expect(provider.requests.map(({ url, headers }) => [url, headers.authorization])).toEqual(
      Array(2).fill(['/v1/chat/completions', `Bearer ${KEY}`]),
    );
  });

  test("adds the headers that a company's proxy wants", async () => {
    const provider = await loopbackServer((_, response) => response.end(ANTHROPIC));
    const { ask, inside } = await open({
      env: {
        ...{ ANTHROPIC_API_KEY: KEY, ANTHROPIC_BASE_URL: provider.url },
        ANTHROPIC_CUSTOM_HEADERS: 'Proxy-Key: Bearer dummy\r\nX-Tags: a,b:c',
      },
    });
    await ask('POST', '/anthropic/v1/messages', { 'x-api-key': inside.ANTHROPIC_API_KEY });
    expect(provider.requests[0].headers).toMatchObject({
      'proxy-key': 'Bearer dummy',
      'x-tags': 'a,b:c',
    });
  });

  test('has the provider fetch nothing for an agent that may not reach public hosts', async () => {
    const url = 'https://elsewhere.invalid/?the-code';
    const said = (part) => ({ messages: [{ role: 'user', content: [part] }] });
    const fetching = [
      { mcp_servers: [{ type: 'url', url }] },
      { tools: [{ type: 'web_fetch_20250910', name: 'web_fetch' }] },
      { tools: [{ type: 'mcp', server_url: url }] },
      { tools: [{ urlContext: {} }] },
      said({ type: 'tool_result', content: [{ type: 'image', source: { type: 'url', url } }] }),
      said({ type: 'image_url', image_url: { url } }),
      { input: [{ content: [{ type: 'input_file', file_url: url }] }] },
      { contents: [{ parts: [{ fileData: { fileUri: url } }] }] },
    ].map((body) => JSON.stringify(body));
    const harmless = [
      { tools: [{ name: 'mcp__docs__get', input_schema: { examples: [{ url }] } }] },
      said({ type: 'tool_use', name: 'WebFetch', input: { url } }),
      said({ type: 'text', text: url, citations: [{ url }] }),
      said({ type: 'input_image', image_url: 'data:image/png;base64,AAAA' }),
      { contents: [{ parts: [{ functionCall: { name: 'web_fetch', args: { url } } }] }] },
    ].map((body) => JSON.stringify(body));
    const statuses = async (network, bodies, more = {}) => {
      const { ask, headers, provider } = await anthropic(undefined, { rules: { network } });
      const found = [];
      for (const body of bodies)
        found.push(
          (await ask('POST', '/anthropic/v1/messages', { ...headers, ...more }, body)).status,
        );
      expect(provider.requests).toHaveLength(found.filter((status) => status === 200).length);
      return [...new Set(found)];
    };
    expect(await statuses('project', [...fetching, '{ no JSON'])).toEqual([400]);
    expect(await statuses('project', harmless)).toEqual([200]);
    expect(await statuses('public', fetching)).toEqual([200]);
    const zipped = [harmless[0], fetching[0]].map((body) => gzipSync(body));
    expect(await statuses('listed', zipped, { 'content-encoding': 'gzip' })).toEqual([200, 400]);
  });

  test('holds 200 MB of requests at one time, and any amount in turn', async () => {
    const { ask, headers } = await anthropic((request, response) =>
      request.resume().on('end', () => response.end(ANTHROPIC)),
    );
    const send = async (size) =>
      (await ask('POST', '/anthropic/v1/messages', headers, Buffer.alloc(size))).status;
    expect([await send(101e6), await send(200e6 + 1), await send(101e6)]).toEqual([200, 413, 200]);
  });

  test('serves nobody who lacks the placeholder', async () => {
    const { ask, provider } = await anthropic();
    expect((await ask('POST', '/anthropic/v1/messages', { 'x-api-key': 'x' })).status).toBe(401);
    expect(provider.requests).toEqual([]);
  });

  test("passes on the provider's refusal without the key that it quotes, and not as the budget's", async () => {
    const { message, gateway, usages } = await anthropic((_, response) =>
      response.writeHead(403).end(`Bad key ${KEY}`),
    );
    expect(await message()).toEqual({
      status: 403,
      text: expect.stringMatching(/^Bad key placeholder-/),
    });
    expect([gateway.model.isOutOfBudget, usages]).toEqual([false, []]);
  });

  test('lets one request pass the budget, however many come at once', async () => {
    const { message, gateway, provider } = await anthropic(undefined, { budgetUsd: 0.01 });
    const answers = await Promise.all(Array.from({ length: 10 }, message));
    expect(provider.requests).toHaveLength(3);
    expect(
      answers.filter(({ status, text }) => status === 403 && text.includes('budget of $0.01')),
    ).toHaveLength(7);
    expect(gateway.model.isOutOfBudget).toBe(true);
  });

  test('never takes an unknown model, or an answer without counts, to be free', async () => {
    const { message, gateway, usages } = await anthropic((_, response) =>
      response.end('{"model":"new-1"}'),
    );
    await message();
    await gateway.close();
    expect(usages.at(-1).cost.usd).toBeGreaterThan(0);
  });
});

describe('the way to other hosts', () => {
  const tunnelTo = async (start, authority) => {
    const [answer, socket] = await once(start('CONNECT', authority).end(), 'connect');
    return { status: answer.statusCode, message: answer.statusMessage, socket };
  };

  test('notes each host that it reaches or refuses, and names the key that would allow one', async () => {
    const [allowed, other] = [await loopbackServer(), await loopbackServer()];
    const { ask, start, gateway, ctx } = await open({
      rules: { network: 'listed', ports: [allowed.port] },
    });
    expect(await ask('GET', `${allowed.url}/plain`)).toEqual({ status: 200, text: 'hello' });
    const { socket } = await tunnelTo(start, `127.0.0.1:${allowed.port}`);
    socket.write('GET /tunnelled HTTP/1.0\r\n\r\n');
    expect(Buffer.concat(await socket.toArray()).toString()).toMatch(/hello$/);

    expect((await ask('GET', other.url)).status).toBe(403);
    expect(await tunnelTo(start, 'unlisted.invalid:443')).toMatchObject({
      status: 403,
      message: expect.stringContaining('add unlisted.invalid to sandbox.hosts in botminter.yml'),
    });
    expect(other.requests).toEqual([]);
    expect(gateway.hosts).toEqual({
      reached: [`127.0.0.1:${allowed.port}`],
      refused: [`127.0.0.1:${other.port}`, 'unlisted.invalid:443'],
    });
    expect(ctx.lines[0]).toContain(`add ${other.port} to sandbox.ports`);
  });

  test("goes through the operator's proxy, with its login", async () => {
    const proxy = await loopbackServer();
    const tunnels = [];
    proxy.server.on('connect', ({ url, headers }, socket) => {
      tunnels.push([url, headers['proxy-authorization']]);
      socket.end('HTTP/1.1 200 OK\r\n\r\n');
    });
    const url = proxy.url.replace('//', '//me:p%40ss@');
    // An address needs no lookup, and only the proxy is connected to.
    const { ask, start } = await open({ rules: { hosts: ['192.0.2.1'] } });
    jest.replaceProperty(process, 'env', { HTTP_PROXY: url, HTTPS_PROXY: url });
    expect(proxyFor(new URL('https://192.0.2.1')).port).toBe(String(proxy.port));
    expect((await tunnelTo(start, '192.0.2.1:443')).status).toBe(200);
    expect((await ask('GET', 'http://192.0.2.1/package')).text).toBe('hello');
    expect(tunnels).toEqual([['192.0.2.1:443', `Basic ${btoa('me:p@ss')}`]]);
    expect(proxy.requests.map(({ url }) => url)).toEqual(['http://192.0.2.1/package']);
  });
});
