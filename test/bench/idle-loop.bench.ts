// Ten weeks of idle polling, at one cycle a minute, with a code hat that finds nothing.
import { readdirSync, statSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { openChannel } from '../../src/human/open-channel.js';
import { LoopBench } from '../helpers/loop.js';
import { timeMs } from './measure.js';

const CYCLES = 100_000;
const WARM_AT = 10_000;
const MIB = 2 ** 20;

export default async function bench() {
  const loop = new LoopBench({
    event_loop: {
      starting_event: 'board.scan',
      cooldown_delay_seconds: 60,
      max_runtime_seconds: 1e9,
    },
    hats: { scanner: { triggers: ['board.*'] } },
  });
  // The test clock lists its sleeps, which would be the only thing to grow.
  loop.clock.sleep = async (ms) => (await setImmediate(), void (loop.clock.ms += ms));
  const controls = { status: () => '', stop: () => undefined };
  const settings = { enabled: false };
  const human = await openChannel(loop.ctx, { workspaceDir: loop.workspace, settings, controls });
  const samples = [];
  let cycles = 0;
  const scanner = async () => {
    if ([WARM_AT, CYCLES].includes(++cycles)) samples.push(sample(loop));
    return { events: [{ topic: 'board.rescan', payload: '' }], idle: true };
  };
  const supervisor = { codeHats: { scanner }, proceed: async () => cycles < CYCLES };
  const { signal } = new AbortController();
  const ms = await timeMs(() => loop.run({ supervisor, human, signal }));
  await human.close();

  const level = (name, key, slack, show = String) => ({
    name: `${name} after ${WARM_AT} and ${CYCLES} idle cycles`,
    measured: samples.map((each) => show(each[key])).join(', then '),
    mark: 'level',
    met: samples[1][key] <= samples[0][key] + slack,
  });
  return [
    {
      name: "the loop's own time for an idle cycle",
      measured: `${((ms / CYCLES) * 1000).toFixed(0)} µs`,
    },
    level('heap', 'heap', MIB, (bytes) => `${(bytes / MIB).toFixed(1)} MiB`),
    level('open files', 'files', 0),
    level('bytes in .ralph/', 'disk', 0),
  ];
}

function sample({ box }) {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  const names = readdirSync(box.path('app/.ralph'), { recursive: true });
  return {
    heap: process.memoryUsage().heapUsed,
    files: readdirSync('/dev/fd').length,
    disk: names.reduce((sum, name) => sum + statSync(box.path('app/.ralph', name)).size, 0),
  };
}
