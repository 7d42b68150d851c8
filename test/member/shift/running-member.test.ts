import { tmpdir } from 'node:os';
import { expect, test } from '@jest/globals';
import { RunningMember } from '../../../src/member/shift/running-member.js';

const MINUTE = 60_000;

function memberAt(minute, limits, hatMinutes) {
  const sync = {
    workspace: { dir: tmpdir() },
    state: { memberConfig: { paused: false } },
    config: { hats: { quick: { timeout: 60 }, slow: { timeout: hatMinutes * 60 } } },
  };
  const member = new RunningMember(
    { clock: { now: () => minute() * MINUTE } },
    sync,
    { lost: new AbortController() },
    {},
    { ...limits, signal: new AbortController().signal },
  );
  member.close();
  return member;
}

/** The first minutes at which no hat may start, and at which the one under way is ended. */
function deadlines(limits, hatMinutes) {
  let minute = 0;
  const member = memberAt(() => minute, limits, hatMinutes);
  while (member.mayGoOn()) minute++;
  const lastStart = minute;
  while (minute < 2000 && member.ending() && !member.abort.signal.aborted) minute++;
  return [member.ending(), lastStart, member.abort.signal.aborted ? minute : 'never'];
}

test.each([
  ["a day's token leaves the longest hat its time", { tokenMs: 1440 * MINUTE }, 90, 1348, 1438],
  ["an hour's token does so for short hats", { tokenMs: 60 * MINUTE }, 10, 48, 58],
  ['one too short for that is shared half and half', { tokenMs: 60 * MINUTE }, 60, 29, 58],
  ['a duration cuts no hat short', { forMs: 5 * MINUTE }, 60, 5, 'never'],
])('%s', (_, limits, hatMinutes, lastStart, halt) => {
  expect(deadlines(limits, hatMinutes)).toEqual(['shift-over', lastStart, halt]);
});
