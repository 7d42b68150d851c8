import { appendFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { Sandbox } from '../helpers/sandbox.js';
import { cycles } from '../validate/poll-logs.js';
import { timeMs } from './measure.js';

const BATCHES = 334;
const CYCLES_A_BATCH = 1000;
const MARK_MB = 150;

export default async function bench() {
  const box = new Sandbox();
  for (let batch = 0; batch < BATCHES; batch++) {
    const starts = Array.from(
      { length: CYCLES_A_BATCH },
      (_, i) => (batch * CYCLES_A_BATCH + i) * 60,
    );
    appendFileSync(box.path('poll-log.txt'), cycles(...starts));
  }
  const meter = box.write(
    'meter.mjs',
    "process.on('exit', () => console.error(process.resourceUsage().maxRSS));",
  );
  const args = [
    'validate',
    '--poll-log',
    'poll-log.txt',
    '--min-gap=30s',
    '--max-gap=2m',
    '--json',
  ];
  let run;
  const ms = await timeMs(async () => {
    run = await box.run(args, { env: { NODE_OPTIONS: `--import ${pathToFileURL(meter)}` } });
  });
  const { ok, cycles: counted } = JSON.parse(run.stdout);
  if (!ok || counted !== BATCHES * CYCLES_A_BATCH) throw new Error(`Misread: ${run.stdout}`);
  const peakMb = (Number(run.stderr) * 1024) / 1e6;
  const name = `a poll log of ${(counted * 3).toLocaleString('en')} lines`;
  return [
    {
      name: `${name}, peak memory`,
      measured: `${peakMb.toFixed(0)} MB`,
      mark: `under ${MARK_MB} MB`,
      met: peakMb < MARK_MB,
    },
    { name: `${name}, time`, measured: `${(ms / 1000).toFixed(1)} s` },
  ];
}
