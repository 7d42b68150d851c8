import { spawnSync } from 'node:child_process';
import { makeAgentShims } from '../../src/run/shims.js';
import { CLI, Sandbox } from '../helpers/sandbox.js';
import { sideBySide } from './measure.js';

const ROUNDS = 61;

export default async function bench() {
  const box = new Sandbox();
  const shims = await makeAgentShims(box.context(), box.dir);
  const env = { ...box.env, RALPH_EVENTS_FILE: box.path('events.jsonl') };
  const job =
    (command, ...args) =>
    () =>
      spawnSync(command, args, { cwd: box.dir, env });
  const emit = ['emit', 'build.done', 'tests: pass'];
  const [bare, direct, shimmed] = await sideBySide(
    [
      job(process.execPath, '-e', '0'),
      job(process.execPath, CLI, ...emit),
      job(`${shims}/ralph`, ...emit),
    ],
    ROUNDS,
  );
  const written = box.read('events.jsonl').trimEnd().split('\n').length;
  if (written !== 2 * ROUNDS) throw new Error(`Only ${written} events were written.`);
  const row = (name, ms) => ({
    name,
    measured: `${ms.toFixed(1)} ms, ${(ms / bare).toFixed(2)}× node -e 0 (${bare.toFixed(1)} ms)`,
    mark: 'at most 1.5×',
    met: ms <= 1.5 * bare,
  });
  return [row('botminter emit', direct), row("ralph emit, through an agent's shim", shimmed)];
}
