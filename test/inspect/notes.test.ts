import { expect, test } from '@jest/globals';
import { historyOf, noteOf } from '../../src/history/history.js';
import { approvalsOn } from '../../src/inspect/audit/coverage.js';
import { spendOf } from '../../src/inspect/log/wording.js';
import { evidenceOf } from '../../src/process/evidence.js';
import { operator, Table } from '../process/table.js';

const AT = '2026-03-02T10:00:00Z';
const { view } = new Table();

function issueWith(steps, state = 'open') {
  const comments = steps.map((step, n) => ({
    ...{ id: String(n), author: operator, createdAt: AT, body: 'Done.' },
    note: noteOf({ n, from: 'po:accept', ...step }),
  }));
  return { number: 1, title: 'Work', body: '', labels: [], state, author: operator, comments };
}

test('a run that two members have noted counts once, at its whole cost', () => {
  const runs = [2, 5].map((usd) => ({
    ...{ id: 'one', kind: 'agent', start: AT, end: AT, isConfined: true },
    cost: { usd, isExact: true },
  }));
  expect(spendOf(runs)).toMatchObject({ runs: 1, usd: 5 });
  const issue = issueWith(runs.map((run) => ({ type: 'interrupted', member: 'ada', runs: [run] })));
  const position = { view, issue, history: historyOf(issue) };
  expect(evidenceOf(position, { children: [] })).toMatchObject([{ runs: 1, cost: { usd: 5 } }]);
});

test('audit takes no request to merge as open once a change to CI is asked about', () => {
  const proposal = { revision: 'r', commit: 'a'.repeat(40) };
  const request = { type: 'request', proposal };
  const aboutCi = { type: 'ci-request', proposal, start: 'b'.repeat(40), madeAt: 'build' };
  expect(approvalsOn(view, issueWith([request], 'closed'))).toHaveLength(1);
  expect(approvalsOn(view, issueWith([request, aboutCi], 'closed'))).toEqual([]);
});
