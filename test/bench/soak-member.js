// The built CLI on a jumping clock. It prints ten samples of what the member holds, then stops it.
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { runCli } from '../../dist/index.js';

const { SOAK_CYCLES, SOAK_WORKSPACE, SOAK_REMOTE } = process.env;
const total = Number(SOAK_CYCLES);
let now = Date.now();
let cycles = 0;

const kilobytes = (dir) => parseInt(execFileSync('du', ['-sk', dir], { encoding: 'utf8' }));

function sample() {
  globalThis.gc();
  const parents = spawnSync('ps', ['-A', '-o', 'ppid='], { encoding: 'utf8' }).stdout.split(/\s+/);
  // A git host collects replaced snapshots by itself, in real time; here it is told to.
  if (SOAK_REMOTE) execFileSync('git', ['gc', '--quiet', '--prune=now'], { cwd: SOAK_REMOTE });
  return {
    heap: Math.round(process.memoryUsage().heapUsed / 1024),
    files: readdirSync('/dev/fd').length,
    children: parents.filter((parent) => Number(parent) === process.pid).length - 1,
    disk: kilobytes(SOAK_WORKSPACE),
    remote: SOAK_REMOTE && kilobytes(SOAK_REMOTE),
  };
}

await runCli(join(import.meta.dirname, '../../dist'), {
  now: () => now,
  async sleep(ms) {
    await setImmediate();
    now += ms;
    if (++cycles % (total / 10) === 0) console.log(`sample ${JSON.stringify(sample())}`);
    if (cycles === total) process.kill(process.pid, 'SIGTERM');
  },
});
