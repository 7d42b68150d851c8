import { expect, test } from '@jest/globals';
import { concludeJob } from '../../src/process/conclude.js';
import { nextFor } from '../../src/process/plan.js';
import { parseTeamConfig } from '../../src/team/team-config.js';
import { compact, Table } from './table.js';

test('a hat that the model keeps breaking off after it has been paid for asks a person', () => {
  const table = new Table();
  const issue = table.file({ kind: 'chore' });
  table.scan();
  const ending = { kind: 'cut-off', interruption: 'API Error: 500', wasRefused: true };
  for (let count = 0; count < 3; count++) {
    table.apply(concludeJob(compact, nextFor(table.view, issue), 'dev-1', ending));
  }
  expect(issue.comments.slice(1).map(({ note }) => note.type)).toEqual([
    'interrupted',
    'interrupted',
    'question',
  ]);
  expect(nextFor(table.view, issue)).toMatchObject({ type: 'wait', on: 'human' });
  table.reply(issue, 'Go on.');
  expect(nextFor(table.view, issue).type).toBe('job');
});

test.each([
  'issue_budget: 25',
  'issue-budget-usd: 25',
  'projects: { app: { issue_budget_usd: 25 } }',
])('%s is refused, and is not taken for no budget', (line) => {
  expect(() => parseTeamConfig(`format: 2\nprofile: compact\n${line}\n`)).toThrow(
    "Write 'issue_budget_usd:' without indentation.",
  );
});
