import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { ROOT } from '../helpers/sandbox.js';
import { rehearse, SLOW } from './rehearse-scenario.js';

test(
  'the shipped week pays for no hat on its revert or its spared schedule',
  async () => {
    const week = readFileSync(join(ROOT, 'skeletons/scenarios/week.yml'), 'utf8');
    const { box, issues } = await rehearse(week);
    expect([issues, box.exists('stage/team/.github-sim/issues/6.md')]).toEqual([
      [1, 2, 3, 3, 3, 5],
      false,
    ]);
  },
  SLOW,
);
