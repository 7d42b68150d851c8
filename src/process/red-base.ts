import type { Issue } from '../board/board.js';
import type { RedBase } from '../history/step.js';
import { oneLine, truncate } from '../support/text.js';
import { isAdmitted } from './admission.js';
import { commentsAfter, type Entry, historyOf, sincePerson } from '../history/history.js';
import { outputBlock, quoted } from './markdown.js';
import { memoize } from './memoize.js';
import type { BaseCheck, Job, PlannedStep, Wait } from './next.js';
import { step, type Subject, waitForHuman, waitForTeam } from './step.js';
import { findOrder } from './verdict.js';
import { coveringParent, projectOf, type View } from './view.js';

export const OTHERS_WAIT =
  'Until it passes, other issues that build on that branch get no hat that writes or checks code, unless you reply `Start` on one.';

export const FIRST_GOES_ON = `The first issue to meet that goes on, since it may be the fix. ${OTHERS_WAIT}`;

type RedStep = Entry & { red: RedBase };

/** An open issue that has found its base red, and has not seen it green since. */
interface Finder {
  issue: Issue;
  project: string;
  /** The epic whose branch is its base. Without one, the default branch is. */
  parent: number | undefined;
  /** The step in which it first said so. */
  entry: RedStep;
}

/** What a step notes when the checks fail without the issue's work too. */
export function redNote({ branch, cause }: RedBase): RedBase {
  return { branch, cause: truncate(oneLine(cause), 300) };
}

export function describeRed({ branch, cause }: RedBase): string {
  return `The checks fail on ${quoted(branch)} itself, without this issue's work. ${cause}`;
}

/** Said before any hat is paid, so it uses up no try. */
export function setupFailsOnBase(
  { process }: View,
  { issue, project }: Job,
  redBase: RedBase,
  output: string,
): PlannedStep {
  const red = redNote(redBase);
  const words = `${describeRed(red)} If the command is wrong, change projects.${String(project)}.setup in botminter.yml. ${FIRST_GOES_ON}`;
  const taken = step(
    { process, issue, project, history: historyOf(issue) },
    {
      note: { type: 'red-base', red, isAtMerge: false },
      body: `${words}\n\n${outputBlock(output)}`,
      notice: `met a red base. ${words}`,
    },
  );
  return { ...taken, summary: `#${issue.number} the setup fails on its base` };
}

/** The steps that found the base red, since it was last green. */
export function redSteps(history: readonly Entry[]): RedStep[] {
  const lastGreen = history.findLastIndex(({ green }) => green !== undefined);
  return history.slice(lastGreen + 1).filter((entry): entry is RedStep => entry.red !== undefined);
}

/** The one issue that goes on while the base of `issue` is red: the first whose hat met that. */
export function firstFinder(view: View, issue: Issue): Finder | undefined {
  const found = finders(view).filter(
    ({ project, parent }) =>
      project === projectOf(view, issue) && parent === coveringParent(view, issue)?.number,
  );
  return found.find(({ entry }) => !entry.isAtMerge) ?? found[0];
}

/** The attempts that have failed on a red base, since a person last stepped in or sent it ahead. */
export function triesOnRed(history: readonly Entry[]): number {
  return redSteps(sincePerson(history)).filter(({ type }) => type !== 'red-base').length;
}

/** What keeps a hat that writes or checks code from starting while its base is red. */
export function holdForRedBase(view: View, subject: Subject): PlannedStep | Wait | undefined {
  const { process, issue, history } = subject;
  const first = firstFinder(view, issue);
  if (!first) return undefined;
  const since = Date.parse(first.entry.comment.createdAt);
  const branch = quoted(first.entry.red.branch);
  const sent = history.findLast(({ type }) => type === 'sent-ahead');
  const isAhead = sent !== undefined && Date.parse(sent.comment.createdAt) >= since;
  const mayGoOn = isAhead || first.issue.number === issue.number;
  if (mayGoOn && triesOnRed(history) < process.max_failures) return undefined;

  const last = history.findLast(({ red, type }) => red ?? type === 'sent-ahead');
  const replies = commentsAfter(issue, last).filter(
    ({ createdAt }) => Date.parse(createdAt) >= since,
  );
  const order = findOrder(issue, replies, view.approvers, ['start', 'retry', 'try again']);
  if (order) {
    const body = `Sent ahead by ${quoted(order.author.name)}, although the checks fail on ${branch}.`;
    return step(subject, { note: { type: 'sent-ahead' }, body });
  }
  const reason = `waits until the checks pass on ${branch}`;
  return mayGoOn
    ? waitForHuman(issue, `${reason}, or for the reply Retry`, 'Retry')
    : waitForTeam(issue, `${reason}, as #${first.issue.number} found them failing there`);
}

/** For `status`: one line for each base that is red. Each reason continues `#12 …`. */
export function redBases(view: View): Pick<Wait, 'issue' | 'reason'>[] {
  const firsts = finders(view).filter((finder) => firstFinder(view, finder.issue) === finder);
  return firsts.map(({ issue, project, entry: { red } }) => {
    const reason = `found that the checks fail on ${quoted(red.branch)} of ${project} itself. ${red.cause} ${OTHERS_WAIT}`;
    return { issue, reason };
  });
}

/** The bases that are to be watched. */
export function baseChecks(view: View): BaseCheck[] {
  return finders(view).map(({ issue, project, parent }) => ({
    type: 'base-check',
    issue,
    project,
    parent,
  }));
}

/** Undefined if the issue says so already. */
export function baseIsGreen({ process }: View, issue: Issue): PlannedStep | undefined {
  const history = historyOf(issue);
  const green = redSteps(history).at(-1)?.red.branch;
  if (green === undefined) return undefined;
  const body = `The checks pass on ${quoted(green)} again, so the work goes on.`;
  const taken = step({ process, issue, history }, { note: { type: 'green-base', green }, body });
  return { ...taken, summary: `#${issue.number} its base passes the checks again` };
}

const finders = memoize((view: View): Finder[] =>
  view.snapshot.issues
    .flatMap((issue) => {
      const [entry] = redSteps(historyOf(issue));
      const project = projectOf(view, issue);
      const counts = entry && project !== undefined && isAdmitted(issue, view.approvers);
      return counts ? { issue, project, parent: coveringParent(view, issue)?.number, entry } : [];
    })
    .sort((a, b) => Date.parse(a.entry.comment.createdAt) - Date.parse(b.entry.comment.createdAt)),
);
