import { expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { parseLoopConfig } from '../../../src/loop/config/load.js';
import { deriveConfig, lostOnRalph } from '../../../src/loop/ralph-engine/derived-config.js';
import { ralphCommand } from '../../../src/loop/ralph-engine/ralph-process.js';
import { Sandbox } from '../../helpers/sandbox.js';

const ctx = new Sandbox().context();
const SCANNER = '  scan: { triggers: [board.scan], publishes: [board.report] }';

const load = async (yaml) => (await parseLoopConfig(ctx, yaml, 'ralph.yml')).config;

async function derive(yaml, more = {}) {
  const derivation = { config: await load(yaml), scannerHat: 'scan', robot: false, parts: [] };
  return parse(stringify(deriveConfig({ ...derivation, ...more })));
}

test('base hats are written out, with knowledge and checks, and our own keys are gone', async () => {
  const parts = [{ title: 'Invariants: team', scope: 'team', text: 'Never force-push.' }];
  const derived = await derive(
    `backpressure_commands: [npm test]\ncli: {env: {A: b}}\nhats:\n${SCANNER}\n  builder: "@base/builder"`,
    { parts },
  );
  expect(derived.hats.builder.name).toBe('Builder');
  expect(derived.hats.builder.instructions).toMatch(/^Implement[^]*Never force-push[^]*`npm test`/);
  expect(stringify(derived)).not.toMatch(/backpressure_commands|import:|env:|@base/);
  expect(derived.features).toEqual({ parallel: false });
});

test('whatever no hat takes goes back to the scanner', async () => {
  const { hats } = await derive(
    `hats:\n${SCANNER}\n  dev: { triggers: [work.dev], publishes: [review.done, work.dev, human.interact] }`,
  );
  expect(hats.scan.triggers).toEqual([
    ...['board.scan', 'board.report', 'review.done', 'review.blocked'],
    ...['human.response', 'human.timeout', 'board.rescan'],
  ]);
  expect(hats.scan.publishes).toContain('work.dev');
  expect(hats.dev).toMatchObject({ default_publishes: 'board.rescan', description: 'dev' });
});

test.each([
  ['gemini', 'gemini'],
  ['{ type: codex, args: [-m, x] }', { type: 'codex', args: ['-m', 'x'] }],
  ['{ agent: infra }', { type: 'kiro', agent: 'infra', args: [] }],
  ['{ command: own, args: [a], prompt_flag: -p }', { command: 'own', args: ['a', '-p'] }],
  [
    '{ command: own, args: [a b], prompt_mode: stdin }',
    { command: '/bin/sh', args: ['-c', `printf %s "$1" | own 'a b'`, 'sh'] },
  ],
])('the backend %s is spelled as ralph reads it', async (backend, expected) => {
  const { hats } = await derive(`hats:\n  dev: { triggers: [a.b], backend: ${backend} }`);
  expect(hats.dev.backend).toEqual(expected);
});

test('RObot is off unless it can work, and the token is never written', async () => {
  const yaml =
    'RObot: { enabled: true, timeout_seconds: 600, telegram: { bot_token: "1:secret", allowed_users: [7] } }';
  expect((await derive(yaml)).RObot).toEqual({ enabled: false });
  expect((await derive(yaml, { robot: true })).RObot).toEqual({
    enabled: true,
    mode: 'telegram',
    timeout_seconds: 600,
    telegram: {},
  });
});

test('what ralph cannot do is named', async () => {
  const hat = '{ triggers: [a.b], timeout: 60, backend: { type: claude, env: { A: b } } }';
  expect(lostOnRalph(await load(`hats: { dev: ${hat} }`))).toEqual([
    'hats.dev.backend.env',
    'hats.dev.timeout',
  ]);
});

test('the command names the prompt as a file, unless the config holds its text', async () => {
  const command = 'ralph run -a -c .ralph/derived-ralph.yml';
  expect(ralphCommand(await load('{}'))).toBe(`${command} -P PROMPT.md`);
  expect(ralphCommand(await load('event_loop: { prompt: Go }'))).toBe(command);
});
