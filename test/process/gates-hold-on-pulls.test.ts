import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { concludeJob } from '../../src/process/conclude.js';
import { bot, compact, maintainer, operator, stranger, Table } from './table.js';

// The oracle is written out by hand, and shares no code with the engine.
const [VALID, HARMLESS] = [
  ['Approved', 'lgtm 🎉'],
  ['Thanks', '👍'],
];
const WORDS = [
  ...VALID,
  ...HARMLESS,
  'Rejected: no',
  'LGTM if CI passes',
  "Wait, don't merge yet",
  'Hm',
];

const often = (weight, arbitrary) => ({ weight, arbitrary });
const act = (type, fields = {}) => fc.record({ type: fc.constant(type), ...fields });
const author = fc.oneof(
  often(5, fc.constant(maintainer)),
  often(1, fc.constantFrom(operator, stranger, { ...bot, name: 'Maintainer' })),
);
const body = fc.oneof(fc.constantFrom(...VALID), fc.constantFrom(...WORDS));
const action = fc.oneof(
  often(
    30,
    act('scan', { writes: fc.oneof(often(8, fc.constant(Infinity)), often(1, fc.nat(2))) }),
  ),
  often(8, act('say', { author, body, isOnPull: fc.boolean() })),
  often(
    6,
    act('review', {
      ...{ author, body },
      state: fc.constantFrom('approved', 'approved', 'changes-requested', 'commented'),
      isOfOlderCommit: fc.oneof(often(3, fc.constant(false)), often(1, fc.constant(true))),
    }),
  ),
  often(2, act('edit', { back: fc.nat(2), isByOther: fc.boolean(), body })),
  often(1, act('dismiss')),
  often(
    5,
    act('ci', { state: fc.constantFrom('passed', 'passed', 'passed', 'failed', 'running') }),
  ),
  often(
    2,
    act('api', { state: fc.constantFrom('up', 'up', 'down', 'pull-refused', 'ci-refused') }),
  ),
  often(1, act('push')),
  often(1, act('wait', { ms: fc.constantFrom(60_000, 3 * 3_600_000) })),
);

class Outage extends Error {}

/** Plays the actions on one story, and throws if it is merged without a valid approval. */
function play(actions, seen) {
  const table = new Table({ approvers: ['maintainer'] });
  const story = table.file({ kind: 'story', url: 'https://example.com/issues/1' });
  const pull = {
    number: 2,
    url: 'https://example.com/pull/2',
    state: 'open',
    isDraft: false,
    replies: [],
  };
  let [api, ci, commits, ids] = ['up', 'passed', 0, 0];
  /** What the approver has said since the team first named the commit, and the last request. */
  let [said, named, request] = [[], undefined, undefined];
  const tip = () => `c${commits}`;
  const push = () => {
    commits++;
    table.tips.set(1, tip());
    ci = 'running';
  };
  const reply = (fields) => {
    pull.replies.push({ id: String(++ids), createdAt: table.tick(), ...fields });
    return pull.replies.at(-1);
  };

  table.onForge = () => {
    if (api === 'down') throw new Outage();
    const results = { missing: [], isExpected: true, at: Date.parse(table.tick(0)) };
    const jobs =
      api === 'ci-refused' ? { jobs: [], unread: 'No.' } : { jobs: [{ name: 'test', state: ci }] };
    return {
      ci: { ...results, ...jobs },
      ...(api === 'pull-refused' ? { unread: 'No.' } : { pull }),
    };
  };
  table.mergeResult = ({ commit }) => {
    expect([commit, request.commit]).toEqual([tip(), tip()]);
    // What cannot be known has been said to the approver first.
    if (api === 'pull-refused') expect(request.caveats).toContain('pull-unread');
    if (api === 'ci-refused') expect(request.caveats).toContain('ci-unread');
    else if (ci === 'running') expect(request.caveats).toContain('ci-running');
    else expect(ci).toBe('passed');

    const heard = said.filter(
      (each) => !each.id || (api !== 'pull-refused' && pull.replies.includes(each)),
    );
    const isApproval = ({ review, body, isEditedByOther }) =>
      review?.state === 'approved' ||
      (review?.state !== 'changes-requested' && !isEditedByOther && VALID.includes(body));
    const isOfOtherCommit = ({ review }) => review && review.commit !== commit;
    const last = heard.findLast((each) =>
      isApproval(each)
        ? !isOfOtherCommit(each)
        : each.isEditedByOther ||
          each.review?.state === 'changes-requested' ||
          !HARMLESS.includes(each.body),
    );
    expect(last && isApproval(last)).toBe(true);
    seen.add(
      last.review?.state === 'approved' ? 'a review' : last.id ? 'the pull request' : 'the issue',
    );
    return { kind: 'merged' };
  };

  const scan = (writes) => {
    let next = table.next(story);
    if (next.type === 'job') {
      if (next.code === 'write') push();
      const events = [{ topic: `outcome.${Object.keys(next.outcomes)[0]}` }];
      next = concludeJob(compact, next, 'dev', { kind: 'succeeded', events, report: 'Approved' });
    }
    if (next.type !== 'step') return;
    const before = story.comments.length;
    table.apply(next, writes);
    const noted = story.comments[before]?.note ?? {};
    const note = { ...noted, commit: noted.proposal?.commit };
    const isNamed = note.type === 'request' || note.type === 'ci-wait';
    // A new commit voids all, and so does a second request.
    if (
      isNamed &&
      (named !== note.commit || (note.type === 'request' && request?.commit === note.commit))
    )
      said = [];
    if (isNamed) named = note.commit;
    if (note.type === 'request') request = note;
    if (note.outcome === 'check-failed') seen.add('red CI');
    if (note.to === 'error') table.say(story, 'Retry', maintainer);
  };

  for (const { type, ...fields } of actions) {
    const { author, body, state } = fields;
    if (table.merges.length > 0) return;
    try {
      if (type === 'scan') scan(fields.writes);
    } catch (error) {
      if (!(error instanceof Outage)) throw error;
    }
    let made;
    if (type === 'say' && fields.isOnPull) made = reply({ author, body });
    if (type === 'say' && !fields.isOnPull)
      made = (table.say(story, body, author), story.comments.at(-1));
    if (type === 'review') {
      const commit = fields.isOfOlderCommit ? 'older' : tip();
      made = reply({ author, body, review: { state, commit, inline: [] } });
    }
    if (made && author === maintainer) said.push(made);
    const edited = type === 'edit' && said.at(-1 - fields.back);
    if (edited)
      Object.assign(edited, { body, isEditedByOther: edited.isEditedByOther || fields.isByOther });
    const reviewAt = pull.replies.findLastIndex(({ review }) => review);
    if (type === 'dismiss' && reviewAt >= 0) pull.replies.splice(reviewAt, 1);
    if (type === 'ci') ci = state;
    if (type === 'api') api = state;
    if (type === 'push') push();
    if (type === 'wait') table.tick(fields.ms);
  }
}

test('random reviews, CI results, edits, retractions and API errors merge nothing without a valid approval', () => {
  const seen = new Set();
  const runs = fc.array(action, { minLength: 200, maxLength: 200 });
  fc.assert(
    fc.property(runs, (actions) => play(actions, seen)),
    { seed: 7, numRuns: 400, endOnFailure: true },
  );
  expect([...seen].sort()).toEqual(['a review', 'red CI', 'the issue', 'the pull request']);
});
