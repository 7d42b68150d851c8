import { expect, test } from '@jest/globals';
import { runKillStorm } from './kill-storm.js';

test('kills at any stage lose nothing, repeat no step, pass no gate and pay for nothing twice', async () => {
  const { faults, finished } = await runKillStorm({ kills: 12, members: 2, isConfined: true });
  expect(faults).toEqual([]);
  expect(finished).toBeGreaterThan(0);
}, 600_000);
