// What a person's act on a pull request means for its issue.
import type { Issue } from '../board/board.js';
import type { Decision } from '../history/proposal.js';
import { requestId } from '../history/step.js';
import type { PullRequest } from '../hosts/forge.js';
import { own } from '../support/own.js';
import { sourceOf } from './decision.js';
import type { Pull } from './facts.js';
import { beforeReopening, type Entry, historyOf } from '../history/history.js';
import { blockQuote, quoted } from './markdown.js';
import { newsOfMerge } from './merge.js';
import type { PlannedStep } from './next.js';
import type { Position } from './position.js';
import { targetOf } from './process.js';
import { heardOn, objectionsOn } from './pull-replies.js';
import { targetOfRejection } from './quick-rework.js';
import { isIntoParent } from './route.js';
import { step } from './step.js';
import { coveringParent } from './view.js';

/** Names one closing of a pull request. Undefined unless it is closed without a merge. */
export function closingOf(pull: PullRequest | undefined): string | undefined {
  return pull?.state === 'closed' ? `${pull.number} ${pull.closedAt ?? ''}` : undefined;
}

/** Whether the team closed it after a squash, or a person was asked and has sent the work on. */
export function isClosingSettled(issue: Issue, pull: PullRequest): boolean {
  const history = historyOf(issue);
  const named = history.findLastIndex(
    ({ commit, proposal }) => (commit ?? proposal?.commit) === pull.headCommit,
  );
  if (named >= 0 && history.slice(named).some(({ merged }) => merged !== undefined)) return true;
  const closing = closingOf(pull);
  const asked = history.findIndex(({ closed }) => closing !== undefined && closed === closing);
  return asked >= 0 && history.slice(asked).some(({ from, to }) => to !== undefined && from !== to);
}

/** Whether it holds the work that an issue was done with, before it was reopened. */
export function isBeforeReopening(issue: Issue, { headCommit, mergeCommit }: PullRequest): boolean {
  return beforeReopening(historyOf(issue)).some(
    ({ commit, merged }) =>
      commit === headCommit || (merged !== undefined && merged === mergeCommit),
  );
}

/** A merge that the team has found, and not made. */
export interface FoundMerge {
  commit: string;
  merged: string | undefined;
  words: string;
}

export function mergeOfPull(pull: Pull | undefined): FoundMerge | undefined {
  if (pull?.state !== 'merged') return undefined;
  return {
    commit: pull.headCommit,
    merged: pull.mergeCommit,
    words: `Its pull request is merged: ${pull.url}`,
  };
}

/** The code is where an approval would have put it, so the issue goes on as after one. */
export function mergedByHand(
  position: Position,
  found: FoundMerge | undefined,
  decision: Decision = { verdict: 'approved', via: 'merge' },
): PlannedStep | undefined {
  if (!found) return undefined;
  const { commit, merged, words } = found;
  const { view, process, issue, kind, at } = position;
  const route = view.routes.get(kind);
  const into = coveringParent(view, issue)?.number;
  const passed = route?.gatesBefore.get(at) ?? [];
  const edges = (route?.edges ?? []).filter((edge) =>
    into === undefined
      ? edge.outcome === 'approved' && own(process.statuses, edge.from)?.gate?.merges
      : isIntoParent(process, edge),
  );
  const edge = edges.find(({ from }) => from === at) ?? edges[0];
  // Other gates on the way still want their verdicts, and what follows the merge is not repeated.
  const isGateAhead = route?.gatesBefore
    .get(edge?.from ?? '')
    ?.some((gate) => !passed.includes(gate));
  const isBeyond =
    merged !== undefined && position.history.some((entry) => entry.merged === merged);
  if (!edge || isGateAhead || isBeyond || passed.includes(edge.from)) return undefined;
  const move = { from: at, to: edge.to, outcome: edge.outcome, commit, merged };
  return step(position, {
    note:
      into === undefined ? { type: 'verdict', ...move, decision } : { type: 'auto', ...move, into },
    signedAt: edge.from,
    body: words,
    notice: newsOfMerge(decision),
  });
}

/** An approver's "Request changes" is a rejection, whenever it was given and whoever else approves. */
export function changesRequested(
  position: Position,
  pull: Pull,
  request?: Entry,
): PlannedStep | undefined {
  const { view, at, status, kind } = position;
  const objections = objectionsOn(position, pull, view.approvers, request !== undefined);
  const [first] = objections;
  if (!first) return undefined;
  const decision = {
    request: request && requestId(request),
    verdict: 'rejected',
    ...sourceOf({ ...first, pull: first }),
  } as const;
  const parts = objections.map(({ author, body, isEditedByOther }) => {
    const words = isEditedByOther ? '' : body.trim();
    return `Changes requested by ${quoted(author.name)} on ${pull.url}${words && `\n\n${blockQuote(words)}`}`;
  });
  // A child of an epic has no gate, and goes back the way that a conflict takes.
  const to = status.gate ? targetOfRejection(position, pull) : targetOf(status, 'conflict', kind);
  return step(position, {
    note: { type: 'verdict', from: at, to, outcome: 'rejected', decision, heard: heardOn(pull) },
    signedAt: at,
    body: parts.join('\n\n'),
    onPull: { pull, isDraft: true },
  });
}
