// The built CLI. On SIGUSR2 it prints its heap in kB, and its clock jumps ahead by SOAK_JUMP_MS.
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { runCli } from '../../dist/index.js';

let ahead = 0;

process.on('SIGUSR2', () => {
  globalThis.gc();
  console.log(`heap ${Math.round(process.memoryUsage().heapUsed / 1024)}`);
  ahead += Number(process.env.SOAK_JUMP_MS);
});

await runCli(join(import.meta.dirname, '../../dist'), {
  now: () => Date.now() + ahead,
  sleep: (ms, signal) => delay(ms, undefined, { signal }).catch(() => undefined),
});
