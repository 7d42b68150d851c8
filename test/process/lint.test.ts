import { describe, expect, test } from '@jest/globals';
import { processDiagram } from '../../src/process/diagram.js';
import { lintProcess } from '../../src/process/lint.js';
import { parseProcess } from '../../src/process/process.js';
import { compact, edited } from './table.js';

const hats = Object.values(compact.statuses).flatMap(({ hat }) => hat ?? []);
const lint = (process, members = { generalist: hats }) =>
  lintProcess(process, { members, roleHats: hats }).map(
    ({ severity, path, message }) => `${severity} ${path.join('.')} ${message}`,
  );

describe('process.yml is refused, with the place and the fix,', () => {
  test.each([
    [
      (_, s) => (s['cw:write'].outcomes.done = 'cw:reveiw'),
      "done: 'cw:reveiw' is not in `statuses`. Did you mean 'cw:review'?",
    ],
    [(_, s) => (s['cw:write'].outcomes.done = 'constructor'), 'is not in `statuses`'],
    [(_, s) => (s['cw:write'].outcomes.done = 3), 'Name a status'],
    [(_, s) => (s['cw:write'].outcomes.blocked = 'done'), 'is built in'],
    [(_, s) => (s['cw:write'].role = 'poet'), "'poet' is not in `roles`"],
    [(_, s) => (s['cw:write'].chekcs = true), 'chekcs'],
    [(_, s) => (s['cw:write'].writes = ['../x']), 'Name one file'],
    [(_, s) => (s['cw:write'].writes = ['.github-sim/issues/{issue}.md']), 'Name one file'],
    [(_, s) => (s['po:accept'].hat = 'po_triage'), 'needs exactly one of'],
    [(_, s) => delete s['po:accept'].outcomes.conflict, 'exactly approved, rejected, conflict'],
    [(_, s) => (s['po:accept'].outcomes.rejected.epci = 'done'), "'epci' is not in `kinds`"],
    [(_, s) => (s.error = { hat: 'po_triage' }), 'is built in'],
    [(_, s) => (s.idle = null), 'needs exactly one of'],
    [(p) => (p.default_kind = 'task'), "'task' is not in `kinds`"],
    [(p) => p.dispatch.push('nowhere'), "'nowhere' is not in `statuses`"],
  ])('case %#: %p', (edit, message) => {
    const parse = () => parseProcess(edited(edit));
    expect(parse).toThrow(/^process\.yml:\d+:\d+: /);
    expect(parse).toThrow(message);
  });
});

describe('the lint', () => {
  test('passes compact, also before anyone is hired', () => {
    expect([...lint(compact), ...lint(compact, {})]).toEqual([]);
  });

  test.each([
    [
      'error statuses.qe:verify qe:verify is unreachable',
      (_, s) => (s['dev:code-review'].outcomes.approved = 'finish'),
    ],
    [
      'error statuses.cw:print cw:print is a dead end',
      (_, s) => {
        s['cw:print'] = { hat: 'cw_writer' };
        s['cw:review'].outcomes.approved = 'cw:print';
      },
    ],
    [
      "error statuses.po:accept.outcomes.rejected At po:accept, 'rejected' leads nowhere for kind docs",
      (_, s) =>
        (s['po:accept'].outcomes.rejected = {
          epic: 'arch:plan',
          story: 'finish',
          bug: 'finish',
          chore: 'finish',
        }),
    ],
    [
      "error statuses.cw:write.hat The hat 'poet' of cw:write is missing",
      (_, s) => (s['cw:write'].hat = 'poet'),
    ],
    [
      'error statuses.arch:design The loop through arch:design, lead:design-review is uncapped',
      (_, s) => delete s['arch:design'].max_rework,
    ],
    [
      'error statuses.cw:review.outcomes.trivial An issue can reach done from cw:review around every gate',
      (_, s) => (s['cw:review'].outcomes.trivial = 'done'),
    ],
    [
      'error statuses.cw:write.children The children of cw:write would never start',
      (_, s) => (s['cw:write'].children = ['docs']),
    ],
    [
      'warning statuses.qe:verify.outcomes.check-failed qe:verify runs no checks',
      (_, s) => delete s['qe:verify'].checks,
    ],
    [
      'warning kinds.spike The code of kind spike is never merged',
      (p, s) => {
        p.kinds.spike = 'try';
        s.try = { hat: 'dev_implementer', code: 'write', outcomes: { done: 'look' } };
        s.look = { gate: {}, outcomes: { approved: 'done', rejected: 'try' } };
      },
    ],
  ])('finds %s', (finding, edit) => {
    expect(lint(parseProcess(edited(edit)))).toEqual([expect.stringContaining(finding)]);
  });

  test('finds a status that no member works', () => {
    expect(lint(compact, { dev: hats.filter((hat) => hat !== 'qe_verifier') })).toEqual([
      expect.stringContaining('warning statuses.qe:verify.hat No member works qe:verify'),
    ]);
  });

  test('finds a review that only the author could do', () => {
    const process = { ...compact, self_review: false };
    expect(lint(process)).toContainEqual(
      expect.stringContaining('Only generalist works cw:review'),
    );
    expect(lint(process, { one: hats, two: hats })).toEqual([]);
  });
});

test('the diagram draws each status and outcome, whatever they are called', () => {
  const process = parseProcess(`
    kinds: { task: end }
    statuses:
      end: { hat: worker, outcomes: { done: 'po:ok', fine: 'po:ok' } }
      po:ok: { gate: {}, outcomes: { approved: done, rejected: { task: end } } }`);
  expect(processDiagram(process).split(/\n\s*/)).toEqual([
    '```mermaid',
    'flowchart TD',
    's0["end"]',
    's1{{"👤 po:ok"}}',
    's2(["done"])',
    'k0(["task"]) --> s0',
    's0 -->|"done, fine"| s1',
    's1 -->|"approved"| s2',
    's1 -.->|"rejected: task"| s0',
    '```',
  ]);
});
