import { expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../helpers/sandbox.js';
import { rehearse, SLOW } from './rehearse-scenario.js';

test(
  'the shipped epic of dependent stories takes four calls a story on two slots, and none to file them',
  async () => {
    const text = readFileSync(join(ROOT, 'skeletons/scenarios/ordered-epic.yml'), 'utf8');
    // Neither of the later stories gets past its first hat until the other has started.
    const meet = `touch "$0.$BOTMINTER_ISSUE"; for n in $(seq 600); do [ -e "$0.3" -a -e "$0.4" ] && exit; sleep 0.1; done; exit 1`;
    const { issues } = await rehearse(
      text.replaceAll('run: test -f code/greeter/name.sh', (run) => `${run} && { ${meet}; }`),
    );
    expect(issues.slice(0, 9)).toEqual([1, 1, 1, 1, 1, 2, 2, 2, 2]);
    expect(issues.slice(9).toSorted()).toEqual([3, 3, 3, 3, 4, 4, 4, 4]);
  },
  SLOW,
);
