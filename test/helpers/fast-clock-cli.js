// The built CLI on a clock whose sleeps take no time. FAST_CLOCK_START sets its first moment.
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { runCli } from '../../dist/index.js';

const start = process.env.FAST_CLOCK_START;
let now = start ? Date.parse(start) : Date.now();

await runCli(join(import.meta.dirname, '../../dist'), {
  now: () => now,
  async sleep(ms, signal) {
    await setImmediate();
    if (!signal?.aborted) now += ms;
  },
});
