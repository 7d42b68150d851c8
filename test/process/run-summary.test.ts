import { expect, test } from '@jest/globals';
import { concludeJob } from '../../src/process/conclude.js';
import { compact, Table } from './table.js';

const RUNS = {
  line: '<sub>2 runs, $0.12</sub>',
  records: [{ id: 'r1', kind: 'agent', start: '', isConfined: true }],
};
const emitting = (outcome) => ({
  kind: 'succeeded',
  events: [{ topic: `outcome.${outcome}`, payload: '' }],
  report: 'Use H<sub>2</sub>O.\n\n<sub>small print</sub>',
});

test.each([
  ['an outcome', emitting('rejected')],
  ['a question', emitting('blocked')],
  ['a failure', { kind: 'failed', reason: 'exit 1' }],
  ['a cut-off', { kind: 'cut-off' }],
])('%s ends in the summary of its runs, which no later hat reads', (_, ending) => {
  const [plain, summed] = [undefined, RUNS].map((runs) => {
    const table = new Table();
    const story = table.at('story', 'dev:code-review');
    const step = concludeJob(compact, table.job(story), 'generalist', ending, runs);
    table.apply(step);
    table.reply(story, 'Go on.');
    return { ...step.change.comments[0], id: step.change.id, briefing: table.briefing(story) };
  });
  expect(summed).toEqual({
    ...plain,
    body: `${plain.body}\n\n${RUNS.line}`,
    note: { ...plain.note, runs: RUNS.records },
  });
});
