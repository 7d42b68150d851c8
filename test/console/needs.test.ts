import { expect, test } from '@jest/globals';
import { needsOf } from '../../src/console/needs.js';
import { waitingForHuman } from '../../src/process/plan.js';
import { maskOf } from '../../src/support/mask.js';
import { Table } from '../process/table.js';

function needs({ view }) {
  const look = { view, process: view.process };
  const reading = { status: { waiting: [] }, look, waits: waitingForHuman(view), unstaffed: [] };
  return needsOf(reading, maskOf({}));
}

test('a need is of the kind that the issue waits for, whatever words its reason has', () => {
  const table = new Table();
  table.at('story', 'po:accept');
  table.emit(table.at('story', 'dev:implement'), 'blocked', 'Which port?');
  table.fail(table.at('story', 'dev:implement'), 3);
  table.file({ kind: 'story', project: 'the reply Retry' });
  table.scan();
  expect(needs(table)).toMatchObject([
    { issue: 1, kind: 'review' },
    { issue: 2, kind: 'question', order: undefined },
    { issue: 3, kind: 'error', order: 'Retry', reason: expect.stringMatching(/^No attempt at/) },
    { issue: 4, kind: 'stuck', order: undefined },
  ]);
});

test('an error that an earlier release noted shows its cause too', () => {
  const table = new Table();
  const story = table.at('story', 'dev:implement');
  table.fail(story, 3);
  const last = story.comments.at(-1);
  const { n, type, kind, from, to, resume } = last.note;
  last.note = { v: 2, n, type, kind, from, to, resume };
  expect(needs(table)).toMatchObject([{ reason: 'No attempt at dev:implement has succeeded.' }]);
});
