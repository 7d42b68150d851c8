import { contentHash } from '../board/content-hash.js';
import { shortHash } from '../support/hash.js';
import { own } from '../support/own.js';
import { truncate } from '../support/text.js';
import { decisionOn, HOW_TO_REPLY, whoDecides } from './decision.js';
import { type Entry, sinceArrival } from './history.js';
import type { Merge, Review, Revision, Step, Wait } from './next.js';
import { type Status, targetOf } from './process.js';
import { quoted, step, type Subject } from './step.js';
import { pathsFor, type View } from './view.js';

/** An issue of a known kind, at one status of its route. */
export interface Position extends Subject {
  view: View;
  kind: string;
  at: string;
  status: Status;
}

export function atGate(position: Position, revision?: Revision): Step | Review | Merge | Wait {
  const { view, issue, at, status, history, project } = position;
  const reviewed = own(view.process.statuses, status.gate?.reviews);
  const files = pathsFor(reviewed?.writes ?? [], issue.number, project);
  const code = status.gate?.merges === true || reviewed?.code === 'write';
  const request = standingRequest(history, at);
  if (!revision && (code || files.length > 0)) {
    return { type: 'review', issue, project, code, files, asked: request?.commit };
  }

  const report = reportUnderReview(history, status);
  const parts = [
    contentHash(issue),
    project,
    report?.comment.body,
    revision?.code,
    revision?.files,
  ];
  const current = shortHash(JSON.stringify(parts));
  if (request?.revision !== current) {
    return ask(position, { ...revision, id: current, paths: files, report, again: !!request });
  }

  const decision = decisionOn(position, view.approvers, request, `waits for a verdict at ${at}`);
  if (decision.type !== 'decided') return decision;
  if (decision.outcome === 'approved' && status.gate?.merges) {
    const { commit } = request;
    return { type: 'merge', issue, project, into: 'default', commit, approver: decision.by };
  }
  const feedback = decision.feedback && `\n\n${blockQuote(decision.feedback)}`;
  const verb = decision.outcome === 'approved' ? 'Approved' : 'Rejected';
  return step(position, {
    note: {
      type: 'verdict',
      from: at,
      to: targetOf(status, decision.outcome, position.kind),
      outcome: decision.outcome,
      report: report && reportVersion(report),
    },
    signedAt: at,
    body: `${verb} by ${quoted(decision.by)}.${feedback}`,
  });
}

export function reportUnderReview(history: readonly Entry[], { gate }: Status): Entry | undefined {
  return history.findLast(({ type, from }) => type === 'outcome' && from === gate?.reviews);
}

export function reportVersion({ comment }: Entry): string {
  return shortHash(comment.body);
}

export function standingRequest(history: readonly Entry[], at: string): Entry | undefined {
  // After a request to let the issue in, a verdict could be meant for that.
  const last = sinceArrival(history).findLast(
    ({ type }) => type === 'request' || type === 'admission',
  );
  return last?.to === at ? last : undefined;
}

interface Asked extends Revision {
  id: string;
  paths: string[];
  report: Entry | undefined;
  again: boolean;
}

function ask(position: Position, asked: Asked): Step {
  const { id, code, link, paths, missing = [], report, again } = asked;
  const { at, status, view, issue } = position;
  const reviews = status.gate?.reviews;
  const items = [
    ...paths.map(
      (path) => `- File: ${quoted(path)}${missing.includes(path) ? ' (**not written**)' : ''}`,
    ),
    reviews &&
      (report
        ? `- The report from ${reviews}, ${report.comment.createdAt}`
        : `- The team has not worked on this at ${reviews}. A rejection asks it to.`),
    code && `- Commit: \`${code.slice(0, 12)}\``,
    link && `- See: ${link}`,
    `- Revision: \`${id}\``,
  ];
  const body = [
    `**Review requested: ${at}.** ${status.description ?? ''}`.trim(),
    again && 'What is under review has changed, so any verdict above no longer counts.',
    items.filter(Boolean).join('\n'),
    `${HOW_TO_REPLY}${whoDecides(view.approvers)}`,
    // In a file, a word that is merely added at the end would become part of this comment.
    issue.url === undefined &&
      `Use \`botminter board approve ${issue.number}\` or \`reject\`, or commit a comment under a heading of your own, like the one above.`,
  ];
  return step(position, {
    note: { type: 'request', from: at, to: at, revision: id, commit: code },
    signedAt: at,
    body: body.filter(Boolean).join('\n\n'),
    notice: `waits for your review at ${at}. Reply on the issue with Approved, or Rejected and why.`,
  });
}

function blockQuote(text: string): string {
  return truncate(text, 20_000).replace(/^/gm, '> ');
}
