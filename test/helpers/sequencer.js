import Sequencer from '@jest/test-sequencer';

const SLOWEST =
  /\/test\/(release|rehearsal|run\/clis)\/|\/(crowd|merging|hosted|pull-request|ci)\./;

/** In a fresh clone Jest starts the largest files first. These are small, and would end the run on one core. */
export default class extends Sequencer {
  sort(tests) {
    const rank = ({ path }) => (SLOWEST.test(path) ? 0 : 1);
    return super.sort(tests).sort((a, b) => rank(a) - rank(b));
  }
}
