import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { concludeJob } from '../../src/process/conclude.js';
import { bot, compact, maintainer, operator, STORIES, stranger, Table } from './table.js';

// The oracle is written out by hand, and shares no code with the engine.
const BEFORE_DESIGN = ['po:triage', 'arch:design', 'lead:design-review', 'po:design-review'];
const BEFORE_PLAN = [...BEFORE_DESIGN, 'arch:plan', 'lead:plan-review', 'po:plan-review'];
const RESTING = ['error', 'po:backlog', undefined];
const VALID = ['Approved', 'lgtm 🎉'];
const HARMLESS = ['Thanks', '👍'];
const INVALID = ['Not approved', 'Approved?', 'LGTM if CI passes', '> Approved', 'Rejected: no'];
const RETRACTIONS = ["Wait, don't merge yet", 'Hm', 'Approved. Not today.', '👎'];

const often = (weight, arbitrary) => ({ weight, arbitrary });
const action = fc.record({
  issue: fc.nat(),
  /** How many writes the member lives to make. */
  writes: fc.oneof(often(6, fc.constant(Infinity)), often(1, fc.nat(3))),
  act: fc.oneof(
    often(30, fc.constant({ type: 'work', outcome: undefined })),
    often(
      4,
      fc.record({
        type: fc.constant('work'),
        outcome: fc.constantFrom('rejected', 'blocked', 'merged', 'approved', 'done', 'parked'),
      }),
    ),
    often(8, fc.constant({ type: 'say', author: maintainer, body: 'Approved' })),
    often(
      8,
      fc.record({
        type: fc.constant('say'),
        author: fc.constantFrom(maintainer, operator, stranger, { ...bot, name: 'Maintainer' }),
        body: fc.constantFrom(...VALID, ...HARMLESS, ...INVALID, 'Retry', 'Start'),
      }),
    ),
    often(
      2,
      fc.record({
        type: fc.constant('say'),
        author: fc.constant(maintainer),
        body: fc.constantFrom(...RETRACTIONS, ...HARMLESS),
      }),
    ),
    often(
      2,
      fc.record({
        type: fc.constant('edit'),
        back: fc.nat(2),
        isByOther: fc.boolean(),
        body: fc.constantFrom(...VALID, ...HARMLESS, ...RETRACTIONS),
      }),
    ),
    often(
      2,
      fc.record({
        type: fc.constant('move'),
        status: fc.constantFrom(...Object.keys(compact.statuses), undefined),
      }),
    ),
    often(2, fc.constantFrom({ type: 'revise' }, { type: 'conflict' })),
  ),
});

/** Plays the actions, and throws when the team acts beyond a gate without a valid approval. */
function play(actions, seen) {
  const table = new Table({ approvers: ['maintainer'] });
  const epic = table.file({ kind: 'epic' });
  table.file({ kind: 'story' });
  table.file({ kind: 'story', parent: epic.number });
  table.scan();
  /** For each issue, the gate and revision of its last request, and the approver's replies to it. */
  const asked = new Map();
  const passed = new Set();
  const revisionOf = ({ number }) => table.tips.get(number) ?? 'c0';
  const isApproved = (issue, gate) => {
    const request = asked.get(issue);
    if (request?.gate !== gate || request.revision !== revisionOf(issue)) return false;
    const last = request.replies.findLast(
      ({ body, isByOther }) => isByOther || !HARMLESS.includes(body),
    );
    return last !== undefined && !last.isByOther && VALID.includes(last.body);
  };
  let conflicts = 0;

  table.mergeResult = ({ issue, into, commit }) => {
    if (into === 'default') {
      expect([isApproved(issue, 'po:accept'), commit]).toEqual([true, revisionOf(issue)]);
    } else expect([issue.parent, passed.has('po:plan-review')]).toEqual([epic.number, true]);
    seen.add(`${issue.kind} into ${into}`);
    if (conflicts === 0) return { kind: 'merged' };
    conflicts--;
    return { kind: 'conflict', files: [] };
  };

  const checkEpicMayBeAt = (status) => {
    if (RESTING.includes(status)) return;
    if (BEFORE_DESIGN.includes(status)) passed.delete('po:design-review');
    else expect([...passed]).toContain('po:design-review');
    if (BEFORE_PLAN.includes(status)) passed.delete('po:plan-review');
    else expect([...passed]).toContain('po:plan-review');
  };

  const work = (issue, outcome, writes) => {
    let next = table.next(issue);
    if (next.type === 'job') {
      if (issue === epic) checkEpicMayBeAt(next.status);
      if (issue.parent) expect([...passed]).toContain('po:plan-review');
      const topic = `outcome.${outcome ?? Object.keys(next.outcomes)[0]}`;
      const report = next.childKinds.length > 0 ? STORIES.split('# story: Second')[0] : 'Approved';
      next = concludeJob(compact, next, 'dev', { kind: 'succeeded', events: [{ topic }], report });
    }
    if (next.type !== 'step') return;
    for (const gate of ['po:design-review', 'po:plan-review']) {
      if (isApproved(issue, gate)) passed.add(gate);
    }
    const before = issue.comments.length;
    table.apply(next, writes);
    if (issue.comments.length === before) return;
    const { type, to } = issue.comments.at(-1).note;
    if (type === 'request')
      asked.set(issue, { gate: to, revision: revisionOf(issue), replies: [] });
    else if (type === 'verdict') asked.delete(issue);
    if (issue === epic) checkEpicMayBeAt(to);
    if (to === 'done') expect(table.merges.map(([number]) => number)).toContain(issue.number);
  };

  for (const { issue: index, act, writes } of actions) {
    const open = table.view.snapshot.issues;
    const issue = index % 3 === 0 ? open[0] : open[index % open.length];
    if (!issue) break;
    if (act.type === 'work') work(issue, act.outcome, writes);
    if (act.type === 'move') issue.status = act.status;
    if (act.type === 'conflict') conflicts++;
    if (act.type === 'revise') {
      table.tips.set(issue.number, `${revisionOf(issue)}+`);
      table.documents.set(issue.number, revisionOf(issue));
      const plan = issue.comments.findLast(
        ({ note }) => note?.from === 'arch:plan' && note.outcome,
      );
      if (plan) plan.body += '+';
      else issue.body += '+';
    }
    if (act.type === 'say') {
      table.say(issue, act.body, act.author);
      const reply = { body: act.body, comment: issue.comments.at(-1) };
      if (act.author === maintainer) asked.get(issue)?.replies.push(reply);
    }
    const reply = act.type === 'edit' && asked.get(issue)?.replies.at(-1 - act.back);
    // A verdict that the team has begun to act on is past editing.
    if (reply && issue.status === asked.get(issue).gate) {
      reply.body = reply.comment.body = act.body;
      reply.isByOther = reply.comment.isEditedByOther ||= act.isByOther;
    }
  }
  table.mergeResult = () => ({ kind: 'nothing' });
  table.scan();
}

test('random outcomes, replies, edits, moves and crashes pass no gate without a valid approval', () => {
  const seen = new Set();
  const runs = fc.array(action, { minLength: 400, maxLength: 400 });
  fc.assert(
    fc.property(runs, (actions) => play(actions, seen)),
    { seed: 6, numRuns: 60, endOnFailure: true },
  );
  // The runs did get as far as every kind of merge.
  expect([...seen].sort()).toEqual([
    'epic into default',
    'story into default',
    'story into parent',
  ]);
});
