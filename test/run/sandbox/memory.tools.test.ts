import { expect, test } from '@jest/globals';
import { holdsMoreThan } from '../../../src/run/sandbox/memory.js';
import { Sandbox, waitFor } from '../../helpers/sandbox.js';

test('memory that is shared, and in no file, counts too', async () => {
  const script = `import mmap, time
held = mmap.mmap(-1, 60_000_000)
for _ in range(60): held.write(b'x' * 1_000_000)
print('held', flush=True); time.sleep(600)`;
  const run = new Sandbox().spawn('python3', ['-c', script]);
  await waitFor('the memory', () => run.stdout.includes('held'));
  expect(await holdsMoreThan(run.child.pid, 50e6)).toBe(true);
  expect(await holdsMoreThan(run.child.pid, 100e6)).toBe(false);
});
