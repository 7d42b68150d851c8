import { own } from '../support/own.js';
import { oneLine, truncate } from '../support/text.js';
import { historyOf, recordedStatus } from './history.js';
import type { Merge, MergeResult, Step, Wait } from './next.js';
import { kindOf, targetOf } from './process.js';
import { cappedStep, outputBlock, quoted, remarkOnce, step } from './step.js';
import type { View } from './view.js';

const LISTED_FILES = 20;

/** The step that follows an attempt to merge. */
export function afterMerge({ process }: View, merge: Merge, result: MergeResult): Step | Wait {
  const { issue, into, approver } = merge;
  const subject = { process, issue, history: historyOf(issue) };
  if (result.kind === 'waiting') {
    const reason = `waits to be merged: ${truncate(oneLine(result.reason), 500).replace(/\.$/, '')}`;
    return remarkOnce(subject, reason, result.url);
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
  const note = { from, to, outcome, merged };
  return into === 'parent'
    ? cappedStep(subject, { ...draft, note: { type: 'auto', ...note, into: issue.parent } })
    : step(subject, { ...draft, note: { type: 'verdict', ...note } });
}

function describe(result: Exclude<MergeResult, { kind: 'waiting' }>, branch: string): string {
  switch (result.kind) {
    case 'merged':
      return `Merged into ${branch}${result.commit ? ` as \`${result.commit.slice(0, 12)}\`` : ''}.`;
    case 'nothing':
      return 'There is no code to merge.';
    case 'conflict': {
      const files = result.files.slice(0, LISTED_FILES).map((file) => `\n- ${quoted(file)}`);
      return `This conflicts with ${branch}. Merge that branch in, keeping the intent of both sides.\n${files.join('')}`;
    }
    case 'check-failed':
      return `The checks fail once this is merged with ${branch}. Merge that branch in and fix them.\n\n${outputBlock(result.output)}`;
  }
}
