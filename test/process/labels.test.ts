import { expect, test } from '@jest/globals';
import { kindsIn } from '../../src/board/kinds.js';
import { kindOf, parseProcess } from '../../src/process/process.js';
import { compact, edited, lastComment, Table } from './table.js';

const labelled = (...labels) => ({ labels, kind: kindsIn(labels)[0] });

test('a plain label that names no kind of the process is ignored', () => {
  const text = edited(() => undefined).replace(/\bbug\b/g, 'defect');
  const table = new Table({ process: parseProcess(text) });
  const issues = [labelled('bug'), { ...labelled('bug'), labels: [], kindLabels: ['bug'] }];
  for (const issue of issues.map((fields) => table.file(fields))) {
    expect(table.job(issue).kind).toBe('story');
    expect(lastComment(issue)).toContain('no kind label');
  }
});

test.each(['epic', 'documentation', 'kind: epic'])(
  'what release 1.1.0 took up as a story despite %j stays one',
  (label) => {
    const table = new Table();
    const issue = table.file();
    table.scan();
    for (const comment of issue.comments) comment.note = { ...comment.note, v: undefined };
    table.edit(issue, labelled(label));
    table.advance(issue, 'dev:code-review');
    expect(table.job(issue).kind).toBe('story');
    table.edit(issue, labelled(label, 'kind/bug'));
    expect(kindOf(compact, issue)).toBe('bug');
  },
);

test('a plain label changes the kind until a hat has worked, and a stated one at any time', () => {
  const table = new Table();
  const [early, late] = [table.file(), table.advance(table.file(), 'dev:code-review')];
  for (const issue of [early, late]) table.edit(issue, labelled('epic'));
  expect([early.status, late.status]).toEqual([compact.kinds.epic, 'dev:code-review']);
  table.edit(late, labelled('kind: epic'));
  expect(late.status).toBe(compact.kinds.epic);
});

test('an epic asks about an open child that is skipped, and goes on once that is closed', () => {
  const table = new Table();
  const epic = table.at('epic', 'arch:in-progress');
  const [built, skipped] = table.childrenOf(epic);
  skipped.isOutside = true;
  table.advance(built, 'done');
  expect(epic.status).toBe('arch:in-progress');
  expect(table.waiting()).toEqual(['#1 waits for #3, an open child that the team skips']);
  table.edit(skipped, { state: 'closed' });
  expect(epic.status).toBe('po:accept');
});

test('a mail that quotes the request without marks approves, unless more is typed below', () => {
  const table = new Table();
  const issue = table.at('story', 'po:accept');
  const quote = lastComment(issue).replaceAll(/[*`]/g, '').replaceAll(', ', ',\n');
  const mail = `Approved\n\nThanks,\nOperator\n\nOn Monday, the team wrote:\n${quote}`;
  table.reply(issue, `${mail}\n\nNot before Friday`);
  expect(issue.status).toBe('po:accept');
  table.reply(issue, mail);
  expect(issue.status).toBe('done');
});
