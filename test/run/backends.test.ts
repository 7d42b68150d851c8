import { describe, expect, test } from '@jest/globals';
import { chmodSync } from 'node:fs';
import { withCodexKey } from '../../src/run/clis/codex-login.js';
import { agentEnvironment } from '../../src/run/environment.js';
import { refusalInText } from '../../src/run/refusal.js';
import { backendFor, probeAgents } from '../../src/loop/backends.js';
import { parseLoopConfig } from '../../src/loop/config/load.js';
import { LoopBench } from '../helpers/loop.js';
import { Sandbox } from '../helpers/sandbox.js';

const RECORDER = '#!/bin/sh\nprintf "%s\\0" "${0##*/}" "$@" >../argv; cat >../stdin; env >../env\n';

/** Runs one iteration of a hat on a backend whose command only records how it was started. */
async function startOf(command, hat, config = {}, env = {}, files = {}) {
  const event_loop = { starting_event: 'go', max_iterations: 1 };
  const loop = new LoopBench(
    { event_loop, hats: { a: { triggers: ['go'], ...hat } }, ...config },
    {},
    env,
  );
  loop.box.write(`bin/${command}`, RECORDER, 0o755);
  for (const [path, text] of Object.entries(files)) loop.box.write(path, text);
  await loop.run();
  const argv = loop.box.read('argv').split('\0').slice(0, -1);
  const shown = argv.map((arg) =>
    arg.includes('# Your hat') ? 'PROMPT' : arg.replace(loop.workspace, '.'),
  );
  return { line: shown.join(' '), box: loop.box, log: loop.log };
}

describe('command lines', () => {
  test.each([
    ['kiro', 'kiro-cli chat --no-interactive --trust-all-tools PROMPT'],
    [
      { type: 'kiro', agent: 'infra', args: ['-v'] },
      'kiro-cli chat --no-interactive --trust-all-tools --agent infra -v PROMPT',
    ],
    ['forge', 'forge -p PROMPT'],
    ['amp', 'amp --dangerously-allow-all -x PROMPT'],
    ['roo', 'roo --print --ephemeral --prompt-file ./.ralph/prompt.md'],
    [{ command: 'mine', args: ['--strict'], prompt_flag: '--ask' }, 'mine --strict --ask PROMPT'],
    [{ command: 'mine', prompt_mode: 'stdin' }, 'mine'],
  ])('%j', async (backend, line) => {
    expect((await startOf(line.split(' ')[0], { backend })).line).toBe(line);
  });

  test.each(['claude', 'codex', 'gemini', 'copilot', 'opencode', 'pi'])(
    '%s gets its prompt on stdin, as typed',
    async (backend) => {
      const instructions = 'Say "hello", and `$(more)`.';
      const { line, box } = await startOf(backend, { backend, instructions });
      expect(box.read('stdin')).toContain(instructions);
      expect(line).not.toContain('PROMPT');
    },
  );

  test('a flag that the user gives is not given twice', async () => {
    const { line } = await startOf('codex', { backend: { type: 'codex', args: ['--json'] } });
    expect(line.match(/--json/g)).toHaveLength(1);
  });

  test.each([
    ['pi', 'argv', '--exclude-tools\0write,bash'],
    ['copilot', 'argv', '--excluded-tools=create\0--excluded-tools=bash'],
    ['opencode', 'env', '"edit":"deny","bash":"deny"'],
  ])("%s is not told of a hat's disallowed tools", async (backend, file, expected) => {
    const disallowed_tools = ['Write', 'Bash', 'Read(./.env)'];
    const { box } = await startOf(backend, { backend, disallowed_tools });
    expect(box.read(file)).toContain(expected);
  });

  test.each([
    ['gemini', 'GOOGLE_GEMINI_BASE_URL'],
    ['opencode', 'GOOGLE_GENERATIVE_AI_API_KEY'],
  ])('%s gets %s', async (backend, name) => {
    const { box } = await startOf(backend, { backend }, {}, { [name]: 'given' });
    expect(box.read('env')).toContain(`${name}=given`);
  });

  test("no secret of an MCP server is on Codex's command line", async () => {
    const mcpServers = {
      local: { command: 'server', args: ['${TOK}'], env: { KEY: '${TOK}' } },
      remote: { url: 'http://127.0.0.1:1/mcp', headers: { Authorization: 'Bearer ${TOK}' } },
      keyed: { url: 'http://127.0.0.1:1/mcp?key=${TOK}' },
      off: { command: 'server', disabled: true },
    };
    const backend = { type: 'codex', env: { TOK: 'dummy-secret' } };
    const files = { 'app/.mcp.json': JSON.stringify({ mcpServers }) };
    const { line, box, log } = await startOf('codex', { backend }, {}, {}, files);
    expect(line.match(/(?<=mcp_servers\.)\w+/g)).toEqual(['local', 'remote']);
    expect(line).not.toContain('dummy-secret');
    expect(log).toContain("without the MCP server 'keyed'");
    expect(box.exists('app/.ralph/cli')).toBe(false);
  });

  test("OPENAI_API_KEY does not take the place of Codex's login", () => {
    const box = new Sandbox();
    const env = { HOME: box.path('home'), OPENAI_API_KEY: 'key' };
    expect(withCodexKey(env).CODEX_API_KEY).toBe('key');
    box.write('home/.codex/auth.json', '{}');
    expect(withCodexKey(env)).toEqual(env);
  });

  test('gemini trusts the workspace, unless the user says otherwise', async () => {
    const trustWith = async (env) =>
      /TRUST_WORKSPACE=(\w+)/.exec(
        (await startOf('gemini', { backend: 'gemini' }, {}, env)).box.read('env'),
      )[1];
    expect(await trustWith({})).toBe('true');
    expect(await trustWith({ GEMINI_CLI_TRUST_WORKSPACE: 'false' })).toBe('false');
  });

  test('a hat inherits cli.backend, and adds its own arguments', async () => {
    const { line } = await startOf(
      'codex',
      { backend_args: ['-b'] },
      { cli: { backend: 'codex', args: ['-a'] } },
    );
    expect(line).toMatch(/^codex exec .* -a -b$/);
  });

  test.each([
    ['200 KB of instructions', '回'.repeat(70_000)],
    ['a NUL', 'a\0b'],
  ])('a prompt with %s goes by way of a file', async (_, instructions) => {
    const { line, box } = await startOf('mine', { backend: { command: 'mine' }, instructions });
    expect(line).toContain('./.ralph/prompt.md');
    expect(box.read('app/.ralph/prompt.md')).toContain(instructions);
  });
});

describe('the environment', () => {
  const secrets = [
    'GITHUB_TOKEN',
    'GH_TOKEN',
    'INPUT_TOKEN',
    'ACTIONS_RUNTIME_TOKEN',
    'GITHUB_ENV',
    'GITHUB_OUTPUT',
    'RALPH_TELEGRAM_BOT_TOKEN',
    'BOTMINTER_PROJECT_TOKEN',
    'CLAUDECODE',
  ];
  const others = [
    'OPENAI_API_KEY',
    'AWS_SECRET_ACCESS_KEY',
    'NPM_TOKEN',
    'SSH_AUTH_SOCK',
    'GIT_CONFIG_VALUE_0',
  ];

  test('an agent and its checks see their model’s credentials and what is configured, and no more', async () => {
    const withheld = Object.fromEntries([...secrets, ...others].map((name) => [name, 'withheld']));
    const env = {
      ...withheld,
      ANTHROPIC_API_KEY: 'key',
      https_proxy: 'p',
      RUNNER_TRACKING_ID: 'id',
      DB: 'db',
    };
    const smuggled = Object.fromEntries(secrets.map((name) => [`MY_${name}`, `\${${name}}`]));
    const backend = {
      type: 'claude',
      env: { URL: 'x/${DB}', PORT: 1, GH_TOKEN: 'withheld', ...smuggled },
    };
    const { box } = await startOf(
      'claude',
      { backend, backpressure_commands: ['env >../check-env'] },
      {},
      env,
    );
    for (const seen of [box.read('env'), box.read('check-env')]) {
      expect(seen).not.toContain('withheld');
      const wanted = [
        'ANTHROPIC_API_KEY=key',
        'https_proxy=p',
        'RUNNER_TRACKING_ID=id',
        'URL=x/db',
        'PORT=1',
        'BOTMINTER_HAT=a',
        'BOTMINTER_ITERATION=1',
      ];
      expect(seen.split('\n')).toEqual(expect.arrayContaining(wanted));
    }
  });

  test('a cloud’s credentials pass only to a backend that is routed there', () => {
    const env = { AWS_PROFILE: 'p', CLAUDE_CODE_USE_BEDROCK: '1' };
    expect(agentEnvironment(env, ['CLAUDE_CODE_USE_*'])).toEqual(env);
    expect(agentEnvironment(env, ['OPENAI_*'])).toEqual({});
    expect(
      agentEnvironment({ ...env, CLAUDE_CODE_USE_BEDROCK: '0' }, ['CLAUDE_CODE_USE_*']),
    ).not.toHaveProperty('AWS_PROFILE');
  });
});

describe('the probe', () => {
  const box = new Sandbox();
  const ctx = box.context({ env: { PATH: box.path('bin') } });
  for (const name of ['codex', 'amp']) box.write(`bin/${name}`, '', 0o755);
  chmodSync(box.write('script', ''), 0o644);
  const configOf = async (text) => (await parseLoopConfig(ctx, text, 'ralph.yml')).config;

  test.each([
    ['{}', 'cli', 'npm install -g @anthropic-ai/claude-code'],
    ['cli: {backend: codex}', 'credential', 'Set CODEX_API_KEY'],
    ['cli: {backend: custom, command: ./script}', 'cli', 'is not an executable file'],
    [
      'cli: {backend: amp}\nhats: {a: {backend: nonsense}}',
      'cli',
      "There is no backend 'nonsense'",
    ],
    ['cli: {backend: auto}\nagent_priority: [pi]', 'cli', 'found none of pi'],
  ])('%j', async (text, kind, message) => {
    expect(await probeAgents(ctx, await configOf(text))).toMatchObject([
      { kind, message: expect.stringContaining(message) },
    ]);
  });

  test('a hat that code wears needs no backend', async () => {
    const config = await configOf('cli: {backend: amp}\nhats: {a: {backend: pi}}');
    expect(await probeAgents(ctx, config, { except: ['a'] })).toEqual([]);
  });

  test.each([
    ['', 'codex'],
    ['adapters: {codex: {enabled: false}}', 'amp'],
    ['agent_priority: [pi, amp]', 'amp'],
  ])('auto with %j is %s', async (more, name) => {
    const config = await configOf(`cli: {backend: auto}\n${more}`);
    expect((await backendFor(ctx, config, 'ralph', box.dir)).name).toBe(name);
  });
});

describe('last words', () => {
  const now = Date.parse('2026-03-01T09:00:00Z');
  test.each([
    ['Claude AI usage limit reached|1772362800', '2026-03-01T11:00:00Z'],
    ["You've hit your limit · resets 3:30pm (Europe/Paris)", '2026-03-01T14:30:00Z'],
    ['5-hour limit reached ∙ resets 2am (UTC)', '2026-03-02T02:00:00Z'],
    ["You've hit your usage limit. Try again in 1 hour 5 minutes.", '2026-03-01T10:05:00Z'],
    ['Quota exceeded; resets at 2026-03-01T12:00:00+01:00', '2026-03-01T11:00:00Z'],
    ["You've hit your weekly limit · resets Mar 4, 7am (UTC)", '2026-03-04T07:00:00Z'],
    ["You've hit your limit · resets March 9 at 7:30pm (America/New_York)", '2026-03-09T23:30:00Z'],
    ["You've hit your limit · resets Jan 2, 12am (Asia/Kolkata)", '2027-01-01T18:30:00Z'],
    [
      "You've hit your usage limit. Try again at Mar 3rd, 2026 1:05 PM UTC.",
      '2026-03-03T13:05:00Z',
    ],
    ['Usage limit reached. It resets on 3 March at 16:00 (Europe/London).', '2026-03-03T16:00:00Z'],
    ['Weekly limit reached · resets Wed 9am (UTC)', '2026-03-04T09:00:00Z'],
    [
      'You have reached your specified API usage limits. You will regain access on 2026-04-01 at 00:00 UTC.',
      '2026-04-01T00:00:00Z',
    ],
    ['You have exhausted your daily quota. It will reset after 2h30m.', '2026-03-01T11:30:00Z'],
    ['Rate limit reached. Try again later, or once it resets in 2 days.', '2026-03-03T09:00:00Z'],
    ['Weekly limit reached · resets 9am (Nowhere/Land)', undefined],
    ['Usage limit reached · resets 8:59am (UTC)', undefined],
    ['Weekly limit reached · resets Sun 3pm (Asia/Kolkata)', '2026-03-01T09:30:00Z'],
    ['Usage limit reached. Try again tomorrow at 9am PST.', '2026-03-02T17:00:00Z'],
    ['Usage limit reached. It resets on March 5 (UTC).', '2026-03-05T00:00:00Z'],
    ['Rate limit reached, retry 3/10', undefined],
    ['Rate limit reached. Try again later; this may take a second.', undefined],
    ['429 Too Many Requests', undefined],
    ['Request failed with status code 429', undefined],
  ])('%s', (text, resetAt) => {
    expect(refusalInText(text, now)).toEqual({
      kind: 'limit',
      resetAt: resetAt && Date.parse(resetAt),
    });
  });

  test.each([
    ['Invalid API key · Please run /login', 'auth'],
    ['Error: 401 Unauthorized', 'auth'],
    ['API Error: 401', 'auth'],
    ['API Error: 500 {"type":"error"}', 'outage'],
    ['curl: (6) Could not resolve host: model.example', 'outage'],
    ['Error: connect ECONNREFUSED 127.0.0.1:443', 'outage'],
    ['Expected status 200, received status 503', undefined],
    ['FAIL src/limit.test.ts:429', undefined],
    ['Added the rate limiter', undefined],
  ])('%s', (text, kind) => {
    expect(refusalInText(text, now)?.kind).toBe(kind);
  });
});
