import { contentHash } from '../board/content-hash.js';
import { truncate } from '../support/text.js';
import { commentsAfter, type Entry, sinceArrival } from './history.js';
import type { Merge, Review, Revision, Step, Wait } from './next.js';
import { isApprover, isTrusted } from './people.js';
import { own, type Status, targetOf } from './process.js';
import { quoted, shortHash, step, type Subject, waitForHuman } from './step.js';
import { readVerdict } from './verdict.js';
import { pathsFor, projectOf, type View } from './view.js';

const HOW_TO_REPLY = 'Reply `Approved`, or `Rejected: <what to change>`.';

/** An issue of a known kind, at one status of its route. */
export interface Position extends Subject {
  view: View;
  kind: string;
  at: string;
  status: Status;
}

type Decision = { type: 'decided'; by: string; outcome: 'approved' | 'rejected'; feedback: string };

export function atGate(position: Position, revision?: Revision): Step | Review | Merge | Wait {
  const { view, issue, at, status, history } = position;
  const project = projectOf(view, issue);
  const reviewed = own(view.process.statuses, status.gate?.reviews);
  const files = pathsFor(reviewed?.writes ?? [], issue.number, project);
  const code = status.gate?.merges === true || reviewed?.code === 'write';
  const request = standingRequest(history, at);
  if (!revision && (code || files.length > 0)) {
    return { type: 'review', issue, project, code, files, asked: request?.commit };
  }

  const report = history.findLast(
    ({ type, from }) => type === 'outcome' && from === status.gate?.reviews,
  );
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
    },
    signedAt: at,
    body: `${verb} by ${quoted(decision.by)}.${feedback}`,
  });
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

function ask(position: Position, { id, code, link, paths, report, again }: Asked): Step {
  const { at, status, view } = position;
  const items = [
    ...paths.map((path) => `- File: ${quoted(path)}`),
    report &&
      paths.length === 0 &&
      `- The report from ${String(report.from)}, ${report.comment.createdAt}`,
    code && `- Commit: \`${code.slice(0, 12)}\``,
    link && `- See: ${link}`,
    `- Revision: \`${id}\``,
  ];
  const body = [
    `**Review requested: ${at}.** ${status.description ?? ''}`.trim(),
    again && 'What is under review has changed, so any verdict above no longer counts.',
    items.filter(Boolean).join('\n'),
    `${HOW_TO_REPLY}${whoDecides(view.approvers)}`,
  ];
  return step(position, {
    note: { type: 'request', from: at, to: at, revision: id, commit: code },
    signedAt: at,
    body: body.filter(Boolean).join('\n\n'),
    notice: `waits for your review at ${at}. Reply on the issue with Approved, or Rejected and why.`,
  });
}

/**
 * Holds an issue from someone without write permission until an approver lets it in. That goes for
 * the text as it then was, so an edit needs approval again.
 */
export function admit(subject: Subject, approvers: readonly string[]): Step | Wait | undefined {
  const { issue, history } = subject;
  if (issue.note || isTrusted(issue.author, approvers)) return undefined;
  const revision = contentHash(issue);
  const last = history.findLast(({ type }) => type === 'admission' || type === 'admitted');
  const isCurrent = last?.revision === revision;
  if (isCurrent && last.outcome === 'approved') return undefined;
  const reason = 'is from someone without write permission, and waits to be let in';
  if (!isCurrent || last.type === 'admitted') {
    const cause = last && !isCurrent ? 'It has changed since it was last put to an approver. ' : '';
    return step(subject, {
      note: { type: 'admission', revision },
      body: `This issue ${reason}. ${cause}An approver can reply \`Approved\` to let the team work on it, or \`Rejected\` to close it.${whoDecides(approvers)}`,
    });
  }
  const decision = decisionOn(subject, approvers, last, reason);
  if (decision.type !== 'decided') return decision;
  const isIn = decision.outcome === 'approved';
  return step(subject, {
    note: { type: 'admitted', revision, outcome: decision.outcome },
    body: `${isIn ? 'Let in' : 'Turned down'} by ${quoted(decision.by)}.`,
    close: !isIn,
  });
}

/** The newest verdict after a request decides. An unclear one is answered, once. */
export function decisionOn(
  subject: Subject,
  approvers: readonly string[],
  request: Entry,
  reason: string,
): Decision | Step | Wait {
  let isAnswered = false;
  for (const { note, author, body } of commentsAfter(subject.issue, request).reverse()) {
    isAnswered ||= note?.about === 'unclear';
    if (note || !isApprover(author, approvers)) continue;
    const verdict = readVerdict(body);
    if (verdict.type === 'none') continue;
    if (verdict.type !== 'unclear') {
      const feedback = verdict.type === 'rejected' ? verdict.feedback : '';
      return { type: 'decided', by: author.name, outcome: verdict.type, feedback };
    }
    if (isAnswered) break;
    return step(subject, {
      note: { type: 'remark', about: 'unclear' },
      body: `That is not a plain verdict, so nothing has moved. ${HOW_TO_REPLY}`,
    });
  }
  return waitForHuman(subject.issue, reason);
}

function whoDecides(approvers: readonly string[]): string {
  const names = approvers.map((name) => `@${name.replace(/^@/, '')}`);
  return names.length > 0 ? ` Approvers: ${names.join(', ')}.` : '';
}

function blockQuote(text: string): string {
  return truncate(text, 20_000).replace(/^/gm, '> ');
}
