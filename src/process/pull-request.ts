// What a person's act on a pull request means for its issue.
import type { Issue } from '../board/board.js';
import type { PullRequest } from '../hosts/forge.js';
import { own } from '../support/own.js';
import type { Pull } from './facts.js';
import { type Entry, historyOf } from '../history/history.js';
import type { Step } from './next.js';
import type { Position } from './position.js';
import { targetOf } from './process.js';
import { heardOn, objectionsOn } from './pull-replies.js';
import { isIntoParent } from './route.js';
import { blockQuote, quoted, step } from './step.js';
import { coveringParent } from './view.js';

/** Names one closing of a pull request. Undefined unless it is closed without a merge. */
export function closingOf(pull: PullRequest | undefined): string | undefined {
  return pull?.state === 'closed' ? `${pull.number} ${pull.closedAt ?? ''}` : undefined;
}

/** Whether the team closed it after a squash, or a person was asked and has sent the work on. */
export function isClosingSettled(issue: Issue, pull: PullRequest): boolean {
  const history = historyOf(issue);
  const named = history.findLastIndex(({ commit }) => commit === pull.headCommit);
  if (named >= 0 && history.slice(named).some(({ merged }) => merged !== undefined)) return true;
  const closing = closingOf(pull);
  const asked = history.findIndex(({ closed }) => closing !== undefined && closed === closing);
  return asked >= 0 && history.slice(asked).some(({ from, to }) => to !== undefined && from !== to);
}

/** The code is where an approval would have put it, so the issue goes on as after one. */
export function mergedByHand(position: Position, pull: Pull): Step | undefined {
  if (pull.state !== 'merged') return undefined;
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
  const isBeyond = position.history.some(
    ({ merged }) => merged !== undefined && merged === pull.mergeCommit,
  );
  if (!edge || isGateAhead || isBeyond || passed.includes(edge.from)) return undefined;
  const { to, outcome } = edge;
  const type = into === undefined ? 'verdict' : 'auto';
  return step(position, {
    note: { type, from: at, to, outcome, commit: pull.headCommit, merged: pull.mergeCommit, into },
    signedAt: edge.from,
    body: `Its pull request is merged: ${pull.url}`,
  });
}

/** An approver's "Request changes" is a rejection, whenever it was given and whoever else approves. */
export function changesRequested(
  position: Position,
  pull: Pull,
  request?: Entry,
): Step | undefined {
  const { view, at, status, kind } = position;
  const objections = objectionsOn(position, pull, view.approvers, request !== undefined);
  if (objections.length === 0) return undefined;
  const parts = objections.map(({ author, body, isEditedByOther }) => {
    const words = isEditedByOther ? '' : body.trim();
    return `Changes requested by ${quoted(author.name)} on ${pull.url}${words && `\n\n${blockQuote(words)}`}`;
  });
  // A child of an epic has no gate, and goes back the way that a conflict takes.
  const to = targetOf(status, status.gate ? 'rejected' : 'conflict', kind);
  return step(position, {
    note: { type: 'verdict', from: at, to, outcome: 'rejected', heard: heardOn(pull) },
    signedAt: at,
    body: parts.join('\n\n'),
    onPull: { pull, isDraft: true },
  });
}
