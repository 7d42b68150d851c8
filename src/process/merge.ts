import type { Issue } from '../board/board.js';
import { own } from '../support/own.js';
import { oneLine, truncate } from '../support/text.js';
import { ABOUT_CI } from './ci.js';
import { conflictsNote } from './conflict-queue.js';
import { ABOUT_A_REPLY } from './decision.js';
import { historyOf, recordedStatus } from '../history/history.js';
import type { Merge, MergeResult, RedBase, Step, Wait } from './next.js';
import { kindOf, targetOf } from './process.js';
import { AT_A_MERGE, describeRed, OTHERS_WAIT, redNote, redSteps } from './red-base.js';
import {
  cappedStep,
  outputBlock,
  quoted,
  remarkOnce,
  step,
  type Subject,
  waitForHuman,
} from './step.js';
import type { View } from './view.js';

const LISTED_FILES = 20;
const WAITS = 'waits to be merged';

/** The step that follows an attempt to merge. */
export function afterMerge({ process }: View, merge: Merge, result: MergeResult): Step | Wait {
  const { issue, into, approver } = merge;
  const subject = { process, issue, history: historyOf(issue) };
  if (result.kind === 'red-base') return onRedBase(subject, result.redBase);
  if (result.kind === 'waiting') {
    const cause = truncate(oneLine(result.reason), 500).replace(/\.$/, '');
    return remarkOnce(subject, `${WAITS}: ${cause}`, result.url, { cause });
  }

  const from = recordedStatus(subject.history) ?? issue.status;
  const status = own(process.statuses, from);
  const success = into === 'parent' ? 'merged' : 'approved';
  const outcome = result.kind === 'merged' || result.kind === 'nothing' ? success : 'conflict';
  const to = status && targetOf(status, outcome, kindOf(process, issue));
  const branch =
    into === 'parent' ? `the branch of #${String(issue.parent)}` : 'the default branch';
  const approval = approver === undefined ? '' : `Approved by ${quoted(approver)}. `;
  const draft = { signedAt: from, body: approval + describe(result, branch) };
  const merged = result.kind === 'merged' ? result.commit : undefined;
  const conflicts = result.kind === 'conflict' ? conflictsNote(result.files) : undefined;
  const log = result.kind === 'check-failed' ? result.log : undefined;
  const note = { from, to, outcome, merged, conflicts, log };
  return into === 'parent'
    ? cappedStep(subject, { ...draft, note: { type: 'auto', ...note, into: issue.parent } })
    : step(subject, { ...draft, note: { type: 'verdict', ...note } });
}

/** Why a merge that is due has not happened, if the issue's last step says so. */
export function heldUpMerge(issue: Issue, opening = ''): Wait | undefined {
  const { about = ABOUT_A_REPLY, cause, red } = historyOf(issue).at(-1) ?? {};
  if (about === ABOUT_A_REPLY || about === ABOUT_CI) return undefined;
  const why = red === undefined ? cause : `the checks fail on ${quoted(red)} itself`;
  return waitForHuman(issue, `${opening}${WAITS}${why ? `: ${why}` : ''}`);
}

/** Rework would not help, so an approval stands. */
function onRedBase(subject: Subject, redBase: RedBase): Step | Wait {
  if (redSteps(subject.history).at(-1)?.about === AT_A_MERGE)
    return waitForHuman(subject.issue, WAITS);
  const note = redNote(redBase);
  const reason = `${WAITS}. ${describeRed(note)} ${OTHERS_WAIT}`;
  return step(subject, {
    note: { type: 'remark', about: AT_A_MERGE, ...note },
    body: `This issue ${reason}`,
    notice: reason,
  });
}

function describe(
  result: Exclude<MergeResult, { kind: 'waiting' | 'red-base' }>,
  branch: string,
): string {
  switch (result.kind) {
    case 'merged': {
      const { commit, keptBoth = [], flaky } = result;
      const files = keptBoth.slice(0, LISTED_FILES).map(quoted).join(', ');
      return [
        `Merged into ${branch}${commit ? ` as \`${commit.slice(0, 12)}\`` : ''}.`,
        files && `The lines of both sides were kept in ${files}.`,
        flaky && `${truncate(oneLine(flaky), 300)} It passed when run again, so it is flaky.`,
      ]
        .filter(Boolean)
        .join(' ');
    }
    case 'nothing':
      return 'There is no code to merge.';
    case 'conflict': {
      const files = result.files.slice(0, LISTED_FILES).map((file) => `\n- ${quoted(file)}`);
      return `This conflicts with ${branch}. Merge that branch in, keeping the intent of both sides.\n${files.join('')}`;
    }
    case 'check-failed': {
      const opening = `The checks fail once this is merged with ${branch}. Merge that branch in and fix them.`;
      return [opening, result.doubt, outputBlock(result.output)].filter(Boolean).join('\n\n');
    }
  }
}
