import type { Author, Issue } from '../board/board.js';
import { type Evidence, type EvidenceItem, toStore } from '../history/evidence.js';
import { covers, type Proposal } from '../history/proposal.js';
import { standingCiWait } from '../history/requests.js';
import { fenced, oneLine, truncate } from '../support/text.js';
import { visibleBody } from '../support/visible-text.js';
import { HOW_TO_REPLY, whoDecides } from './decision.js';
import { demoItems, demosOf, type KeptDemo, quotedDemos } from './demo.js';
import { evidenceLines, holdsSurprise, listItems, warningItems } from './evidence-lines.js';
import { evidenceOf, fateOf, unreadComments } from './evidence.js';
import { folded, quoted, quotedCommit, quotedPath } from './markdown.js';
import { caveatItems, quotedReports } from './hat-reports.js';
import { inertWords } from './inert.js';
import { type Entry, lastOf, sinceArrival } from '../history/history.js';
import type { Revision, PlannedStep } from './next.js';
import { isApprover } from './people.js';
import type { Position } from './position.js';
import type { Status } from './process.js';
import { lessonItems } from './proposed-lessons.js';
import { heardOn } from './pull-replies.js';
import { quickReworkItem } from './quick-rework.js';
import { applyRules } from './rules.js';
import { step } from './step.js';
import { openParent } from './view.js';

const MAX_SUMMARY = 120;
const MAX_DOCUMENT = 12_000;

interface UnderReview extends Revision {
  proposal: Proposal;
  paths: string[];
  report: Entry | undefined;
  /** What the request says that a verdict must not be given without. */
  caveats: string[];
  /** Set if the pull request was closed. */
  closed: string | undefined;
  /** The issue had code, and has no branch now. */
  isGone: boolean;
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

/** A gate's own words, but without their promise of a merge where the host may refuse that. */
export function questionOf(
  status: Status | undefined,
  { hostReview }: Pick<Proposal, 'hostReview'> = {},
): string | undefined {
  if (!hostReview) return status?.description;
  const question = status?.description?.replace(/Approval merges it\.$/, '').trim() ?? '';
  const needs = hostReview === 'required' ? 'requires' : 'may require';
  return `${question} The host ${needs} a review before it merges this, so approve with a review on the pull request.`.trim();
}

/** Asks for a verdict, on the issue and on its pull request. */
export function askForVerdict(position: Position, asked: UnderReview): PlannedStep {
  const { proposal, link, pull, facts, caveats, closed, report } = asked;
  const { at, status, issue, history } = position;
  const gathered = gatherEvidence(position, asked);
  const { rule, objections } = applyRules(position, asked, gathered);
  const evidence = [...gathered, ...objections];
  const lines = evidenceLines(evidence);
  const wait = standingCiWait(history);
  const isFirst = !lastOf(sinceArrival(history), 'request');
  // Who approved while CI ran has not seen this request, so it must hold no surprise.
  const countsFrom =
    isFirst && covers(wait?.proposal, proposal) && !holdsSurprise(lines) ? wait?.n : undefined;
  const hasVoidApproval =
    countsFrom === undefined &&
    (asked.isApprovedEarly || pull?.replies.some(({ review }) => review?.state === 'approved'));
  const { commit, target, revision } = proposal;
  const branch = facts?.code?.branch;
  const into = target?.merges ? `, into ${quoted(target.branch)}` : '';
  const listed = [
    report && `The report from ${String(report.from)}, ${report.comment.createdAt}`,
    ...lines.facts,
    commit && `Commit: ${quotedCommit(commit)}${into}`,
    link && `See: ${link}`,
    `Revision: \`${revision}\``,
  ];
  const reports = quotedReports(position, {
    merged: mergedChildren(asked),
    hasChildren: Boolean(facts?.children.length),
    isOlder: Boolean(facts?.code?.foreign.some(({ isAfterLastHat }) => isAfterLastHat)),
  });
  const demos = quotedDemos(issue.number, demosUnderReview(position, asked));
  const inBrief = [commit && branch && `${quoted(branch)}${into}`, ...lines.brief];
  const shown = (summary: string): (string | false | undefined)[] => [
    rule
      ? `**The rule ${quoted(rule.name)} approves this at ${at}.** Comment before its merge to have a person asked.`
      : `**Review requested: ${at}.** ${questionOf(status, asked) ?? ''}`.trim(),
    ...lines.notes,
    hasVoidApproval && 'An approval from before this request does not count.',
    warningItems(lines).join('\n'),
    `**Asked for:** ${summary}`,
    ...reports.shown,
    ...demos.shown,
    inBrief.filter(Boolean).join(' · '),
    folded('Details', [
      'Found by code:',
      listItems(listed.flatMap((line) => line || [])).join('\n'),
      ...demos.folded,
      ...reports.folded,
    ]),
  ];
  const documents = (facts?.documents ?? []).flatMap(({ path, text }) =>
    text === undefined
      ? []
      : `${quotedPath(path)}, in the model's words:\n\n${fenced('text', truncate(text, MAX_DOCUMENT))}`,
  );
  const title = summaryOf(issue.title);
  const summary = summaryOf(visibleBody(issue));
  const isOpen = pull?.state === 'open';
  const reviewers = rule ? [] : whoToTell(position);
  const body = [
    ...shown([title, summary].filter(Boolean).join(' — ')),
    documents.length > 0 && folded('The document', documents.slice(0, 2)),
    !rule &&
      `${HOW_TO_REPLY}${isOpen ? ' A review on the pull request counts too.' : ''}${mention(position, reviewers)}`,
    // In a file, a word that is merely added at the end would become part of this comment.
    !rule &&
      issue.url === undefined &&
      `Use \`botminter board approve ${issue.number}\` or \`reject\`, or commit a comment under a heading of your own, like the one above.`,
  ];
  const onPull = [
    `The work on ${issue.url ?? `issue ${issue.number}`}.`,
    // The project may have more readers than the board, so the issue's text stays there. And there
    // a number would name one of the project's own issues.
    ...shown(title).flatMap((part) =>
      part ? part.replace(/^( {2}- )#(?=\d+ `)/gm, '$1Issue ') : [],
    ),
    ...(rule ? [] : [`${HOW_TO_REPLY} A review counts too, from any account but the team's.`]),
  ];
  const howToDecide =
    issue.url === undefined
      ? `Decide in 'botminter console', or with 'botminter board approve ${issue.number}' or 'reject'.`
      : 'Reply on the issue with Approved, or Rejected and why.';
  return step(position, {
    note: {
      ...{ type: 'request', from: at, to: at, closed, rule },
      proposal: { ...proposal, hostReview: asked.hostReview, evidence: toStore(evidence) },
      caveats: caveats.length > 0 ? caveats : undefined,
      heard: pull && heardOn(pull),
      countsFrom,
    },
    signedAt: at,
    body: body.filter(Boolean).join('\n\n'),
    notice: rule ? undefined : `waits for your review at ${at}. ${howToDecide}`,
    warnings: lines.warnings,
    onPull: isOpen ? { pull, body: onPull.join('\n\n'), isDraft: false, reviewers } : undefined,
  });
}

function gatherEvidence(position: Position, asked: UnderReview): Evidence {
  const { paths, missing = [], report, facts, ci, unread, head } = asked;
  const reviews = position.status.gate?.reviews;
  const text = (role: 'note' | 'warning' | 'fact', words: string | false | undefined): Evidence =>
    words ? [{ type: 'text', role, text: words }] : [];
  const documents = paths.map((path): EvidenceItem => {
    const url = facts?.documents.find((document) => document.path === path)?.url;
    return { type: 'document', commit: head, path, url, isMissing: missing.includes(path) };
  });
  return [
    ...reasonsToAsk(position, asked).flatMap((words) => text('note', words)),
    ...lessonItems(reviews ? report?.lessons?.changes : []),
    ...quickReworkItem(position.history),
    ...caveatItems(position, mergedChildren(asked)),
    ...demoItems(
      position.issue.number,
      demosUnderReview(position, asked),
      asked.code ?? '',
      facts?.code?.files,
    ),
    ...documents,
    ...text(
      'fact',
      reviews &&
        !report &&
        `The team has not worked on this at ${reviews}. A rejection asks it to.`,
    ),
    ...(facts ? evidenceOf(position, facts, ci) : []),
    ...unreadComments(position, facts?.children ?? []),
    ...text(
      'warning',
      unread && `**The pull request cannot be read**, so no review there counts. ${unread}`,
    ),
  ];
}

function reasonsToAsk(
  { history, at }: Position,
  asked: UnderReview,
): (string | false | undefined)[] {
  const { proposal, closed, isGone } = asked;
  const earlier = lastOf(sinceArrival(history), 'request');
  const verdict = history.findLast(({ type, from }) => type === 'verdict' && from === at);
  const choices = isGone
    ? `Its branch is gone${closed ? ' too' : ''}. Restore that, reject this to have it made anew`
    : 'Reopen that, reject this to have it reworked, approve it to have it merged all the same';
  const opening = closed ? '**Its pull request was closed without a merge.** ' : '';
  return [
    (closed !== undefined || isGone) && `${opening}${choices}, or close this issue to drop it.`,
    earlier?.rule && `The rule ${quoted(earlier.rule.name)} no longer approves this.`,
    earlier &&
      !earlier.rule &&
      `${whatChanged(earlier.proposal, proposal)}, so any verdict above no longer counts.`,
    !earlier &&
      verdict?.outcome === 'conflict' &&
      !verdict.decision?.rule &&
      'You approved this before, but it could not be merged as it was. A hat has settled that, so look at how.',
  ];
}

function whatChanged(earlier: Proposal, now: Proposal): string {
  if (covers(earlier, now)) return 'This is new since the last request';
  const [before, after] = [earlier.target, now.target];
  if (before && after && before.merges !== after.merges)
    return `An approval now merges ${after.merges ? 'it' : 'nothing'}`;
  if (earlier.revision !== now.revision || !before || !after)
    return 'What is under review has changed';
  if (before.remote !== after.remote) return "The project's URL has changed";
  return before.branch === after.branch
    ? `**${quoted(after.branch)} was rewritten, and a merge would bring back commits that it has dropped**`
    : `It now goes into ${quoted(after.branch)}, not ${quoted(before.branch)}`;
}

function demosUnderReview({ issue }: Position, asked: UnderReview): KeptDemo[] {
  return asked.code === undefined ? [] : demosOf(issue, mergedChildren(asked));
}

function mergedChildren({ facts }: UnderReview): Issue[] {
  return (facts?.children ?? []).filter((child) => fateOf(child) === 'merged');
}

/** The approvers or, where none are named, the nearest person who may decide. */
function whoToTell({ view, issue }: Position): string[] {
  if (view.approvers.length > 0) return view.approvers.map((name) => name.replace(/^@/, ''));
  const parent = openParent(view, issue);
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

function summaryOf(markdown: string): string {
  const start = truncate(oneLine(markdown), MAX_SUMMARY);
  // A span of code that the cut leaves open would turn the words before it into code too.
  const isOpen = start.endsWith('…') && start.split('`').length % 2 === 0;
  return inertWords(isOpen ? `${start}\`` : start);
}
