import { expect, test } from '@jest/globals';
import { runCrowd } from './crowd.js';

test('members that are killed at random finish every story, each step once, and lose no comment', async () => {
  const { faults, calls } = await runCrowd({ members: 3, slots: 2, stories: 6, kills: 2, seed: 1 });
  expect(faults).toEqual([]);
  expect(calls).toBeGreaterThanOrEqual(12);
}, 240_000);
