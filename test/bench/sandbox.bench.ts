import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { Readable } from 'node:stream';
import { confine } from '../../src/run/sandbox/confine.js';
import { resetHome } from '../../src/run/sandbox/homes.js';
import { DEFAULT_RULES, probeSandbox } from '../../src/run/sandbox/probe.js';
import { routesFor } from '../../src/run/sandbox/providers.js';
import { loadPricer } from '../../src/run/prices.js';
import { loopbackServer } from '../helpers/loopback.js';
import { Sandbox } from '../helpers/sandbox.js';
import { sideBySide } from './measure.js';

const ROUNDS = 41;
const MB = 1e6;

export default async function bench() {
  const box = new Sandbox();
  const ctx = box.context();
  const found = await probeSandbox(ctx, DEFAULT_RULES);
  if (found.problem) return [{ name: 'Not measured', measured: found.problem }];
  const sandbox = { ...found, stateDir: box.path('state'), hidden: [], rules: () => DEFAULT_RULES };
  const cwd = box.path('job');
  mkdirSync(cwd);

  const run = async ([command, ...args], env = box.env) => {
    const [code] = await once(spawn(command, args, { cwd, env, stdio: 'inherit' }), 'close');
    if (code !== 0) throw new Error(`${command}: exit ${code}`);
  };
  /** All that a run does for its sandbox, from the home to the gateway's end. */
  const confined = async (script, more = {}, onUsage = () => undefined) => {
    const env = { ...box.env, ...more };
    const access = { routes: routesFor('custom', env), onUsage };
    const agent = { name: 'custom', command: '/bin/sh', args: [], access };
    await resetHome(sandbox, 'agent', cwd);
    const reach = { root: cwd, write: [cwd] };
    const inside = await confine(ctx, sandbox, { kind: 'agent', reach, cwd, env, agent });
    await run([...inside.launcher, '/bin/sh', '-c', script], inside.env).finally(inside.close);
  };

  const [bare, walled, node] = await sideBySide(
    [
      () => run(['/bin/sh', '-c', ':']),
      () => confined(':'),
      () => run([process.execPath, '-e', '0']),
    ],
    ROUNDS,
  );
  const allowed = Math.max(150, 2 * node);
  await loadPricer();
  const peaks = [];
  for (const size of [100, 100, 1000]) peaks.push(await stream(confined, size));
  const [, small, large] = peaks;
  return [
    {
      name: 'A confined start beside a bare one',
      measured: `${(walled - bare).toFixed(0)} ms more (${walled.toFixed(0)} ms against ${bare.toFixed(0)} ms; node -e 0 takes ${node.toFixed(0)} ms)`,
      mark: `at most ${allowed.toFixed(0)} ms more`,
      met: walled - bare <= allowed,
    },
    {
      name: "The member's peak memory while an answer streams through the gateway",
      measured: `${small.toFixed(0)} MB for 100 MB, ${large.toFixed(0)} MB for 1,000 MB`,
      mark: 'within 25 MB of each other',
      met: large - small <= 25,
    },
  ];
}

/** The peak of this process's memory in MB, while a confined agent reads a metered answer of `size` MB. */
async function stream(confined, size) {
  const part = Buffer.from(
    `data: {"delta":{"text":"${'word '.repeat(194)}abc"}}\n\n`.padEnd(1000).repeat(50),
  );
  const count = Math.ceil((size * MB) / part.length);
  const last = 'data: {"usage":{"input_tokens":1,"output_tokens":7}}\n\n';
  const { url } = await loopbackServer((_, response) =>
    Readable.from([...Array(count).fill(part), last]).pipe(response),
  );
  let [peak, usage] = [0, undefined];
  const sampler = setInterval(() => (peak = Math.max(peak, process.memoryUsage.rss())), 5);
  await confined(
    `[ $(curl -s -d {} -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/v1/messages | wc -c) -gt ${size * MB} ]`,
    { ANTHROPIC_API_KEY: 'dummy-key', ANTHROPIC_BASE_URL: url },
    (told) => (usage = told),
  );
  clearInterval(sampler);
  if (usage.tokens.output !== 7) throw new Error('The answer was not metered to its end.');
  return peak / MB;
}
