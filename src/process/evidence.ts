import type { Issue } from '../board/board.js';
import { dollars, oneLine, plural, truncate } from '../support/text.js';
import { isUnstarted, jobsThat } from './ci.js';
import type { Ci, CiJobFacts, CodeEvidence, Evidence, FileChange, Flag } from './facts.js';
import { type Entry, historyOf, recordedStatus, SENT_BACK } from '../history/history.js';
import { DONE } from './process.js';
import { runsOf, testSteps } from './runs.js';
import { quoted, quotedList, type Subject } from './step.js';

const LISTED_FILES = 12;
const LISTED_FLAGS = 30;
const LISTED_CHILDREN = 60;
const MAX_PATH = 120;

const AFTER_A_CONFLICT =
  'Unless the lines of both sides can be kept, an approval sends it to a hat, and you are asked again.';

const FLAGS: Record<Flag['kind'], string> = {
  'test-edited': 'Tests changed after they were written',
  'test-deleted': 'Test files deleted or moved',
  'test-removed': 'Tests removed or turned off',
  ci: 'CI changed',
  checks: "The checks' own config changed",
  instructions: "Agents' instructions changed",
};

const CI_STATES: [CiJobFacts['state'], string][] = [
  ['failed', '**failed**'],
  ['running', '**still running**'],
  ['held', '**waiting for a person to allow it**'],
  ['cancelled', '**cancelled**'],
  ['passed', 'passed'],
  ['skipped', 'skipped'],
];

/** The facts as Markdown list items. `warnings` are those that should stop a reviewer. */
export function evidenceLines(
  subject: Subject,
  evidence: Evidence,
  ci: Ci | undefined,
): { warnings: string[]; facts: string[] } {
  const { code, since, children, openThreads } = evidence;
  const dropped = children.filter((child) => fateOf(child) !== 'merged');
  const warnings = [
    ...(code ? codeWarnings(code) : []),
    ...(ci ? ciWarnings(ci) : []),
    dropped.length > 0 && `Not built: ${dropped.length} of its ${children.length} children.`,
    openThreads && `The pull request has ${plural(openThreads, 'unresolved thread')}.`,
  ];
  const facts = [
    since &&
      (since.length > 0
        ? `Since you last looked: ${describeFiles(since)}`
        : '**Nothing has changed** since you last looked.'),
    code?.files.length && `Changed: ${describeFiles(code.files)}`,
    code && checksLine(code),
    code && testsLine(subject, code),
    ci && ciLine(ci),
    children.length > 0 && childrenLine(children),
    ...effortLines([subject.history, ...children.map(historyOf)].flat()),
  ];
  const items = (lines: unknown[], mark = ''): string[] =>
    lines.flatMap((line) => (typeof line === 'string' && line !== '' ? `- ${mark}${line}` : []));
  return { warnings: items(warnings, '⚠️ '), facts: items(facts) };
}

/** A path in backticks. Its end tells the most, so a long one loses its start. */
export function quotedPath(path: string): string {
  const letters = Array.from(oneLine(path).replaceAll('`', "'"));
  return `\`${letters.length > MAX_PATH ? '…' : ''}${letters.slice(-MAX_PATH).join('')}\``;
}

function codeWarnings({ files, flags, conflicts, gaps }: CodeEvidence): string[] {
  const flagged = Object.entries(FLAGS).flatMap(([kind, what]) => {
    const found = flags.filter((flag) => flag.kind === kind);
    const names = found
      .slice(0, LISTED_FLAGS)
      .map(({ path, test }) => `${test ? `${quoted(test)} in ` : ''}${quotedPath(path)}`);
    const more = found.length > LISTED_FLAGS ? ` and ${found.length - LISTED_FLAGS} more` : '';
    return found.length > 0 ? `**${what}:** ${names.join(', ')}${more}` : [];
  });
  return [
    ...(files.length === 0 ? ['**Nothing changed:** there is no code to merge.'] : []),
    ...flagged,
    ...(conflicts.length > 0
      ? [`It conflicts with its base in ${quotedList(conflicts)}. ${AFTER_A_CONFLICT}`]
      : []),
    ...gaps,
  ];
}

function ciWarnings(ci: Ci): (string | false)[] {
  const names = (jobs: CiJobFacts[]): string => quotedList(jobs.map(({ name }) => name));
  const onBase = ci.jobs.filter(({ failsOnBase }) => failsOnBase);
  const open = (['running', 'held', 'cancelled'] as const).flatMap((state) => jobsThat(ci, state));
  const isSeen = ci.unread === undefined;
  return [
    !isSeen &&
      `**CI cannot be read in full**, so look at it yourself. ${truncate(ci.unread ?? '', 600)}`,
    onBase.length > 0 && `CI fails here and on the base branch too: ${names(onBase)}.`,
    open.length > 0 && `CI has no result for ${names(open)}.`,
    isSeen && ci.missing.length > 0 && `Required, but not started: ${quotedList(ci.missing)}.`,
    isUnstarted(ci) && 'The project has CI, but no job has started.',
  ];
}

function describeFiles(files: FileChange[]): string {
  const sum = (key: 'added' | 'removed'): number =>
    files.reduce((total, file) => total + (file[key] ?? 0), 0);
  const size = ({ added = 0, removed = 0 }: FileChange): number => added + removed;
  const shown = files.length > LISTED_FILES ? files.toSorted((a, b) => size(b) - size(a)) : files;
  const lines = shown.slice(0, LISTED_FILES).map(({ path, from, isDeleted, added, removed }) => {
    const count = added === undefined ? 'binary' : `+${added} −${removed ?? 0}`;
    const how = isDeleted ? ', deleted' : from ? `, moved from ${quotedPath(from)}` : '';
    return `${quotedPath(path)} ${count}${how}`;
  });
  if (files.length > LISTED_FILES) lines.push(`and ${files.length - LISTED_FILES} smaller`);
  return nested(`${plural(files.length, 'file')}, +${sum('added')} −${sum('removed')}`, lines);
}

function checksLine({ checks, hasPassed }: CodeEvidence): string {
  if (checks.length === 0) return 'Checks: the project has none.';
  return hasPassed
    ? `Checks passed on this commit: ${quotedList(checks)}`
    : `Checks with **no result** on this commit, which run before it is merged: ${quotedList(checks)}`;
}

function testsLine({ process, history }: Subject, code: CodeEvidence): string | undefined {
  const last = testSteps(process, history).findLast(({ type }) => type === 'outcome');
  if (!last || code.checks.length === 0) return undefined;
  const [agent, ...others] = runsOf(last);
  const { before, after } = agent?.commits ?? {};
  const opening = `Tests from ${String(last.from)}:`;
  if (after !== undefined && after === before) return `${opening} **it committed nothing**.`;
  const checks = others.filter(
    ({ kind, commits }) => kind === 'check' && commits?.before === after,
  );
  if (after === undefined || checks.length === 0) {
    return `${opening} it is not known whether the checks failed on its commit.`;
  }
  const commit = `its commit \`${after.slice(0, 12)}\``;
  const failed = checks.find(({ ending }) => ending === 'failed');
  if (!failed) {
    return `${opening} **the checks passed on ${commit} already**, so they do not show that the work is done.`;
  }
  // Only the reader knows which check runs the tests, and which is a linter.
  const passed = checks.flatMap((it) => (it.ending === 'succeeded' ? (it.command ?? []) : []));
  const skipped = code.checks.slice(checks.length);
  return [
    `${opening} ${quoted(failed.command ?? '')} failed on ${commit}${code.hasPassed ? ', and passes now' : ''}.`,
    passed.length > 0 && `Passed there already: ${quotedList(passed)}.`,
    skipped.length > 0 && `Not run there: ${quotedList(skipped)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function ciLine(ci: Ci): string | undefined {
  const groups = CI_STATES.flatMap(([state, words]) => {
    const names = jobsThat(ci, state).map(({ name }) => name);
    return names.length > 0 ? `${words}: ${quotedList(names)}` : [];
  });
  return groups.length > 0 ? `CI on this commit, ${groups.join('; ')}` : undefined;
}

/** A label is not enough: only the team's own step says that a child's work is on this branch. */
export function fateOf(child: Issue): 'merged' | 'dropped' | 'open' {
  if (child.state === 'open') return 'open';
  return recordedStatus(historyOf(child)) === DONE ? 'merged' : 'dropped';
}

function childrenLine(children: Issue[]): string {
  const isMerged = (child: Issue): number => Number(fateOf(child) === 'merged');
  const shown =
    children.length > LISTED_CHILDREN
      ? children.toSorted((a, b) => isMerged(a) - isMerged(b))
      : children;
  const lines = shown.slice(0, LISTED_CHILDREN).map((child) => {
    const fate = fateOf(child);
    return `#${child.number} ${quoted(child.title)}: ${fate === 'merged' ? fate : `**${fate}**`}`;
  });
  if (children.length > LISTED_CHILDREN)
    lines.push(`and ${children.length - LISTED_CHILDREN} more`);
  return nested('Children:', lines);
}

function effortLines(history: Entry[]): string[] {
  const hats = history.filter(({ member }) => member !== undefined);
  if (hats.length === 0) return [];
  const returns = history.filter(({ outcome, from }) => from && SENT_BACK.has(outcome ?? ''));
  const conflicts = returns.filter((entry) => entry.conflicts !== undefined).length;
  const sentBack = returns.length - conflicts;
  const failed = history.filter(({ type }) => type === 'failure' || type === 'cut-off');
  const rework = [
    sentBack > 0 && `sent back ${plural(sentBack, 'time')}`,
    conflicts > 0 && plural(conflicts, 'merge conflict'),
    failed.length > 0 && plural(failed.length, 'failed attempt'),
  ].filter(Boolean);

  const agents = hats.map((entry) => runsOf(entry)[0]);
  const costs = agents.flatMap((run) => run?.cost ?? []);
  const total = dollars(costs.reduce((sum, { usd }) => sum + usd, 0));
  const known = `${costs.every(({ isExact }) => isExact) ? '' : 'about '}${total}`;
  const unknown = agents.length - costs.length;
  const cost =
    costs.length === 0 ? 'unknown' : unknown > 0 ? `${known}, and unknown for ${unknown}` : known;

  const confined = hats.filter((entry) => {
    const runs = runsOf(entry);
    return runs.length > 0 && runs.every(({ isConfined }) => isConfined);
  }).length;
  const share = confined === hats.length ? 'all' : confined === 0 ? 'none' : `only ${confined}`;
  return [
    `Rework: ${rework.join(', ') || 'none'}`,
    `Cost of ${plural(hats.length, 'run')} so far: ${cost}. Confined: ${share}`,
  ];
}

function nested(heading: string, lines: string[]): string {
  return [heading, ...lines].join('\n  - ');
}
