import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Author, Issue, Snapshot } from '../board/board.js';
import { isAdmitted } from '../process/admission.js';
import { admittedCommits } from '../process/branch-review.js';
import { isTrusted } from '../process/people.js';
import { writeAgentFile } from '../support/agent-files.js';
import { UserError } from '../support/errors.js';
import { exists, unlessMissing } from '../support/files.js';
import { parseJson } from '../support/json.js';
import { visibleBody, withoutInvisible } from '../support/visible-text.js';

export const SNAPSHOT_FILE = '.ralph/board.json';
const WITHHELD = '(Withheld: from someone without write permission, and not let in.)';
const TAINTED = "(Withheld: a stranger's code may have written this.)";

const savedVersions = new Map<string, string>();

/**
 * Leaves the open issues where agents, who hold no token, can read them. What strangers wrote stays
 * out, and so does what no reader sees. Nothing is written while the board stays the same.
 */
export async function saveBoardSnapshot(
  workspaceDir: string,
  snapshot: Snapshot,
  approvers: readonly string[] = [],
): Promise<void> {
  const file = join(workspaceDir, SNAPSHOT_FILE);
  const version = [snapshot.version, ...approvers].join();
  if (savedVersions.get(file) === version && (await exists(file))) return;
  const issues = snapshot.issues.map((issue) => issueForAgent(issue, approvers));
  // Nobody has let the text of the blockers in.
  await writeAgentFile(
    workspaceDir,
    file,
    JSON.stringify({ ...snapshot, issues, blockers: undefined }),
  );
  savedVersions.set(file, version);
}

export async function readBoardSnapshot(workspaceDir: string): Promise<Snapshot> {
  const text = await unlessMissing(readFile(join(workspaceDir, SNAPSHOT_FILE), 'utf8'));
  const snapshot = parseJson(text ?? '');
  if (snapshot) return snapshot as Snapshot;
  throw new UserError('No scan has left a copy of the board here. Try again after the next one.');
}

export function issueForAgent(issue: Issue, approvers: readonly string[]): Issue {
  return visibleIssue(withoutStrangers(issue, approvers));
}

function withoutStrangers(issue: Issue, approvers: readonly string[]): Issue {
  const isKnown = ({ author }: { author: Author }): boolean =>
    author.canWrite || isTrusted(author, approvers);
  const hasRunTheirs = admittedCommits(issue).length > 0;
  const comments = issue.comments
    .filter(isKnown)
    .map((comment) =>
      hasRunTheirs && comment.note?.member !== undefined ? { ...comment, body: TAINTED } : comment,
    );
  if (isKnown(issue) || isAdmitted(issue, approvers)) return { ...issue, comments };
  return { ...issue, title: WITHHELD, body: '', dependsOnElsewhere: undefined, comments };
}

function visibleIssue(issue: Issue): Issue {
  const comments = issue.comments.map((comment) => ({ ...comment, body: visibleBody(comment) }));
  const labels = issue.labels.map(withoutInvisible);
  return {
    ...issue,
    title: withoutInvisible(issue.title),
    body: visibleBody(issue),
    labels,
    comments,
  };
}
