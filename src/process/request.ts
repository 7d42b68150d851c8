import type { Author } from '../board/board.js';
import { fenced, truncate } from '../support/text.js';
import { standingCiWait } from './ci.js';
import { HOW_TO_REPLY, whoDecides } from './decision.js';
import { evidenceLines, quotedPath } from './evidence.js';
import { type Entry, reportOf, sinceArrival } from '../history/history.js';
import type { Revision, Step } from './next.js';
import { isApprover } from './people.js';
import type { Position } from './position.js';
import { heardOn } from './pull-replies.js';
import { inlineCode, step } from './step.js';
import { unreadWarnings } from './unread.js';

const MAX_SUMMARY = 600;
const MAX_DOCUMENT = 12_000;

interface UnderReview extends Revision {
  id: string;
  paths: string[];
  report: Entry | undefined;
  /** What the request says that a verdict must not be given without. */
  caveats: string[];
  /** Set if the pull request was closed. */
  closed: string | undefined;
  /** Somebody approved while the gate waited for CI. */
  isApprovedEarly: boolean;
}

/** The request whose commit or files the human last had before them. */
export function lastLookedAt(history: readonly Entry[], at: string): Entry | undefined {
  const here = history.filter(({ from }) => from === at);
  const verdict = here.findLastIndex(({ type }) => type === 'verdict');
  return here
    .slice(0, verdict < 0 ? undefined : verdict)
    .findLast(({ type }) => type === 'request');
}

/** Asks for a verdict, on the issue and on its pull request. */
export function requestReview(position: Position, asked: UnderReview): Step {
  const { id, code, head, link, pull, ci, evidence, caveats, closed, unread } = asked;
  const { at, status, issue, history } = position;
  const { warnings, facts } = evidence
    ? evidenceLines(position, evidence, ci)
    : { warnings: [], facts: [] };
  warnings.push(...unreadWarnings(issue, evidence?.children ?? [], position.view.approvers));
  if (unread) {
    warnings.push(`- ⚠️ **The pull request cannot be read**, so no review there counts. ${unread}`);
  }
  const earlier = sinceArrival(history).findLast(({ type }) => type === 'request');
  const verdict = history.findLast(({ type, from }) => type === 'verdict' && from === at);
  const wait = standingCiWait(history);
  // Who approved while CI ran has not seen this request, so it must hold no surprise.
  const countsFrom =
    !earlier && wait?.revision === id && warnings.length === 0 ? wait.n : undefined;
  const hasVoidApproval =
    countsFrom === undefined &&
    (asked.isApprovedEarly || pull?.replies.some(({ review }) => review?.state === 'approved'));
  const choices = code
    ? 'Reopen that, reject this to have it reworked, approve it to have it merged all the same'
    : 'Its branch is gone too. Restore that, reject this to have it made anew';

  const shown = [
    `**Review requested: ${at}.** ${status.description ?? ''}`.trim(),
    closed &&
      `**Its pull request was closed without a merge.** ${choices}, or close this issue to drop it.`,
    earlier &&
      (earlier.revision === id
        ? 'This is new since the last request, so any verdict above no longer counts.'
        : 'What is under review has changed, so any verdict above no longer counts.'),
    !earlier &&
      verdict?.outcome === 'conflict' &&
      'You approved this before, but it could not be merged as it was. A hat has settled that, so look at how.',
    warnings.join('\n'),
    summaryOf(position, asked),
    [
      ...subjectLines(position, asked),
      ...facts,
      code && `- Commit: \`${code.slice(0, 12)}\``,
      link && `- See: ${link}`,
      `- Revision: \`${id}\``,
    ]
      .filter(Boolean)
      .join('\n'),
    hasVoidApproval && 'An approval from before this request does not count.',
  ].filter(Boolean);
  const documents = (evidence?.documents ?? []).flatMap(({ path, text }) =>
    text === undefined
      ? []
      : `${quotedPath(path)}, in the model's words:\n\n${fenced('text', truncate(text, MAX_DOCUMENT))}`,
  );
  const isOpen = pull?.state === 'open';
  const told = whoToTell(position);
  const body = [
    ...shown,
    ...documents.slice(0, 2),
    `${HOW_TO_REPLY}${isOpen ? ' A review on the pull request counts too.' : ''}${mention(position, told)}`,
    // In a file, a word that is merely added at the end would become part of this comment.
    issue.url === undefined &&
      `Use \`botminter board approve ${issue.number}\` or \`reject\`, or commit a comment under a heading of your own, like the one above.`,
  ];
  const onPull = [
    `The work on ${issue.url ?? `issue ${issue.number}`}.`,
    // There a number would name one of the project's own issues.
    ...shown.map((part) => String(part).replace(/^( *- )#(?=\d)/gm, '$1Issue ')),
    `Approve or request changes here. ${HOW_TO_REPLY.replace('Reply', 'Or reply')}`,
  ];
  const howToDecide =
    issue.url === undefined
      ? `Decide in 'botminter console', or with 'botminter board approve ${issue.number}' or 'reject'.`
      : 'Reply on the issue with Approved, or Rejected and why.';
  return step(position, {
    note: {
      ...{ type: 'request', from: at, to: at, revision: id, commit: code, head, closed },
      caveats: caveats.join(' ') || undefined,
      heard: pull && heardOn(pull),
      countsFrom,
    },
    signedAt: at,
    body: body.filter(Boolean).join('\n\n'),
    notice: `waits for your review at ${at}. ${howToDecide}`,
    onPull: isOpen
      ? { pull, body: onPull.join('\n\n'), isDraft: false, reviewers: told }
      : undefined,
  });
}

function subjectLines({ status }: Position, asked: UnderReview): (string | undefined)[] {
  const { paths, missing = [], report, evidence } = asked;
  const reviews = status.gate?.reviews;
  const files = paths.map((path) => {
    const url = evidence?.documents.find((document) => document.path === path)?.url;
    const rest = missing.includes(path) ? ' (**not written**)' : url ? `, at ${url}` : '';
    return `- File: ${quotedPath(path)}${rest}`;
  });
  const line = report
    ? `- The report from ${String(reviews)}, ${report.comment.createdAt}`
    : `- The team has not worked on this at ${String(reviews)}. A rejection asks it to.`;
  return [...files, reviews && line];
}

/** The last hat's report. An epic's was written before any of its code. */
function summaryOf({ history }: Position, { evidence }: UnderReview): string | undefined {
  const last = history.findLast(({ type }) => type === 'outcome');
  if (last?.member === undefined || evidence?.children.length) return undefined;
  const words = inlineCode(reportOf(last.comment), MAX_SUMMARY);
  return `From ${String(last.from)}, **in the model's words**:\n\n> ${words}\n\nFound by code:`;
}

/** The approvers or, where none are named, the nearest person who may decide. */
function whoToTell({ view, issue }: Position): string[] {
  if (view.approvers.length > 0) return view.approvers.map((name) => name.replace(/^@/, ''));
  const parent = issue.parent === undefined ? undefined : view.open.get(issue.parent);
  const people: (Author | undefined)[] = [
    issue.author,
    ...(issue.chosenBy ?? []),
    ...issue.comments.flatMap(({ author, note }) => (note ? [] : author)).reverse(),
    parent?.author,
  ];
  const person = people.find((author) => author && isApprover(author, []));
  // On a file board that is no login.
  return person && issue.url !== undefined ? [person.name] : [];
}

function mention({ view: { approvers } }: Position, [first]: string[]): string {
  return approvers.length > 0 || first === undefined ? whoDecides(approvers) : ` For @${first}.`;
}
