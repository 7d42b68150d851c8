import { posix } from 'node:path';
import { type Finding, formatFinding } from '../../support/finding.js';
import { oneLine, truncate } from '../../support/text.js';
import { nearest } from '../../support/unknown-keys.js';
import type { Author, Issue } from '../board.js';
import {
  type Dependencies,
  dependenciesFrom,
  MAX_DEPENDENCIES,
  readDependencies,
} from '../dependencies.js';
import { kindsIn } from '../kinds.js';
import { labelValues } from '../labels.js';
import { readBound } from '../markup.js';
import { PRIORITIES, priorityOf } from '../priority.js';
import { type BoardFile, checkBoardFile } from './board-file.js';
import { DEPENDENCY_KEYS, type IssueFields, issueSchema } from './schemas.js';
import { isReply, unreadReplies } from './unread-replies.js';

const MOST_PROBLEMS = 5;

/** Other words for keys of ours. */
const SYNONYMS: [RegExp, string][] = [
  [/^(?:epic|parent[ _-]?(?:issue|id)|part[ _-]?of)$/i, 'parent'],
  [/^(?:requires|needs|after|dependencies|blockers)$/i, 'depends_on'],
];

interface IssueFile {
  /** Absent if the file cannot be read. */
  issue?: Issue;
  /** The parts of changes that the file holds. */
  steps: string[];
  problems: string[];
}

/** The number that a file such as `12.md` or `012-login.md` is named for. */
export function numberInName(path: string): number | undefined {
  const digits = /^\d{1,15}(?!\d)/.exec(posix.basename(path))?.[0];
  return digits === undefined ? undefined : Number(digits);
}

/** `teamNames` holds the roles and members, in lower case. */
export function readIssue(text: string, path: string, teamNames: ReadonlySet<string>): IssueFile {
  const file = checkBoardFile(text, issueSchema, path);
  const { value, body, comments } = file;
  const problemsOf = (findings: Finding[]): string[] =>
    findings.slice(0, MOST_PROBLEMS).map(formatFinding);
  if (!value) return { steps: [], problems: problemsOf(file.findings) };
  const named = numberInName(path) ?? value.number;
  if (named !== value.number) {
    const message = `number is ${value.number}, but the file is named for ${named}. Make them agree.`;
    return { steps: [], problems: problemsOf([file.findingAt(['number'], 'error', message)]) };
  }
  const steps = [body, ...comments].flatMap(({ marker }) => marker?.step ?? []);
  const findings = [...file.findings, ...ignoredInput(file, path)];
  if (value.state === 'open')
    findings.push(...misspeltKeys(file), ...repliesSignedAsTeam(file, path, teamNames));
  return { issue: toIssue(value, file, teamNames), steps, problems: problemsOf(findings) };
}

/** Warns of what a person wrote in an open issue to steer the team, and that has no effect. */
export function ignoredInput(file: BoardFile<IssueFields>, path: string): Finding[] {
  const { value, findings, body, comments } = file;
  if (value?.state !== 'open') return [];
  const statuses = value.labels
    .filter((label) => /^status\s*[:=]/i.test(label))
    .map((label) => `labels: '${label}' sets no status. Write it as status/<name>.`);
  const priorities = value.labels
    .filter((label) => /^priority\s*[/:=]/i.test(label) && !priorityOf([label]))
    .map((label) => `labels: '${label}' sets no priority. Use ${PRIORITIES.join(', ')}.`);
  const parentAt = value.parent ? -1 : body.lines.findIndex((line) => /^Parent: *#\d/i.test(line));
  const parentFix =
    "In a file, this line names no parent. Add the key 'parent' to the front matter.";
  // A header that is reported as an error has its reply below it.
  const badHeader = findings.findLast(({ line }) => line > body.start)?.line ?? Infinity;
  return [
    ...[...statuses, ...priorities].map((message) =>
      file.findingAt(['labels'], 'warning', message),
    ),
    ...(parentAt < 0 ? [] : [warning(path, body.start + parentAt + 1, parentFix)]),
    ...unreadReplies(body, comments)
      .filter(({ line }) => line < badHeader || line > badHeader + 2)
      .map(({ line, message }) => warning(path, line, message)),
  ];
}

/** The labels that say what an issue is, with the keys that say so too. */
export function kindLabels({ labels, kind = [], type = [], tags = [] }: IssueFields): string[] {
  return [...labels, ...kind.map((name) => `kind/${name}`), ...type, ...tags];
}

/** What the keys and the body's lines name. A blocker that is no number still holds the issue up. */
export function dependenciesOf(fields: IssueFields, body: string): Dependencies {
  const lines = readDependencies(body);
  const named = DEPENDENCY_KEYS.flatMap((key) => fields[key] ?? []);
  const isNumbers = (text: string): boolean => /^(?:#?\d+\b|\s|and)+$/.test(text);
  const numbers = named.filter(isNumbers).flatMap((text) => text.match(/\d+/g) ?? []);
  const all = dependenciesFrom([...(lines.dependsOn ?? []), ...numbers].map((n) => `#${n}`));
  const elsewhere = [
    ...(lines.dependsOnElsewhere ?? []),
    ...(all.dependsOnElsewhere ?? []),
    ...named.filter((text) => !isNumbers(text)).map((text) => truncate(oneLine(text), 80)),
  ].slice(0, MAX_DEPENDENCIES);
  return { ...all, ...(elsewhere.length > 0 && { dependsOnElsewhere: elsewhere }) };
}

/** Keys of a person's own are welcome. One that stands in for a missing key of ours is a slip. */
function misspeltKeys({ raw, findingAt }: BoardFile<IssueFields>): Finding[] {
  const keys = Object.keys(raw as object);
  const missing = ['labels', 'parent', 'priority', 'assignee', 'depends_on', 'blocked_by'].filter(
    (key) => key === 'labels' || !keys.includes(key),
  );
  return keys.flatMap((key) => {
    if (key in issueSchema.shape) return [];
    const synonym = SYNONYMS.find(([words, ours]) => words.test(key) && missing.includes(ours));
    const meant = isKindKey(key, raw) ? 'kind' : (nearest(key, missing) ?? synonym?.[1]);
    const fix = /^status$/i.test(key)
      ? 'Add a label status/<name>.'
      : meant && `Did you mean '${meant}'?`;
    return fix ? [findingAt([key], 'warning', `Unknown key '${key}' is ignored. ${fix}`)] : [];
  });
}

/** As in `issue_type: epic`, `knd: bug` and `epic: true`. */
function isKindKey(key: string, raw: unknown): boolean {
  const value = (raw as Record<string, unknown>)[key];
  if (value === true) return /^(?:is[ _-]?)?epic$/i.test(key);
  const isNear = /type$|^category$/i.test(key) || nearest(key, ['kind', 'type']) !== undefined;
  return isNear && typeof value === 'string' && kindsIn([value]).length > 0;
}

/** Those under a key such as `label`. They are warned of, but an epic must not start as a story. */
function misplacedLabels({ raw }: BoardFile<IssueFields>): string[] {
  return Object.entries(raw as object)
    .filter(
      ([key]) => !(key in issueSchema.shape) && (nearest(key, ['labels']) ?? isKindKey(key, raw)),
    )
    .flatMap(
      ([, value]) => issueSchema.shape.labels.safeParse(value === true ? 'epic' : value).data ?? [],
    );
}

/** A reply since the team's last comment that a person signed with a name of the team. */
function repliesSignedAsTeam(
  { comments }: BoardFile<IssueFields>,
  path: string,
  teamNames: ReadonlySet<string>,
): Finding[] {
  const asked = comments.findLastIndex(({ marker }) => marker);
  return comments
    .slice(asked < 0 ? comments.length : asked + 1)
    .filter(
      ({ name, isSigned, text }) => isSigned && teamNames.has(name.toLowerCase()) && isReply(text),
    )
    .map(({ name, start }) =>
      warning(
        path,
        start,
        `'${name}' is a role or a member, so this reply does not count. Sign with your own name.`,
      ),
    );
}

function warning(file: string, line: number, message: string): Finding {
  return { severity: 'warning', file, line, column: 1, message };
}

function toIssue(
  fields: IssueFields,
  file: BoardFile<IssueFields>,
  teamNames: ReadonlySet<string>,
): Issue {
  const author = (name: string, isTeam: boolean): Author => ({
    name,
    isBot: isTeam || teamNames.has(name.toLowerCase()),
    canWrite: true,
  });
  const { marker, text } = file.body;
  const said = [...kindLabels(fields), ...misplacedLabels(file)];
  return {
    number: fields.number,
    title: oneLine(fields.title),
    body: text,
    state: fields.state,
    ...(fields.state === 'open' && wasClosedByTeam(file) && { wasReopened: true }),
    kind: kindsIn(said)[0],
    ...(said.length > fields.labels.length && { kindLabels: said }),
    status: statusOf(fields.labels, file),
    project: labelValues(fields.labels, 'project')[0],
    labels: fields.labels,
    priority: priorityOf(fields.labels) ?? fields.priority,
    ...dependenciesOf(fields, text),
    parent: fields.parent,
    assignee: fields.assignee?.[0]?.replace(/^@/, '') || undefined,
    author: author(fields.author?.replace(/^@/, '') || 'unknown', marker !== undefined),
    createdAt: fields.created ?? '',
    note: marker && (marker.note ?? {}),
    comments: file.comments.map((comment) => ({
      author: author(comment.name, !comment.isSigned || comment.marker !== undefined),
      createdAt: comment.createdAt,
      ...(comment.marker ? { body: comment.text } : readBound(comment.text)),
      note: comment.marker && (comment.marker.note ?? {}),
    })),
  };
}

/** A person who adds a second status label has moved the issue to the one that we did not set. */
function statusOf(
  labels: string[],
  { body, comments }: BoardFile<IssueFields>,
): string | undefined {
  const statuses = labelValues(labels, 'status');
  const ours = [body, ...comments].findLast(({ marker }) => marker?.status)?.marker?.status;
  return statuses.findLast((status) => status !== ours) ?? statuses[0];
}

/** The team closes an issue in the commit that moves it to `done`. */
function wasClosedByTeam({ comments }: BoardFile<IssueFields>): boolean {
  return comments.some(({ marker }) => marker?.status === 'done');
}
