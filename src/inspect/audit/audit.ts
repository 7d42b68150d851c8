import type { Comment, Committer, Issue, ReplyOn } from '../../board/board.js';
import { commentId } from '../../board/comment-id.js';
import { type Commit, isByMember } from '../../history/commits.js';
import type { Evidence } from '../../history/evidence.js';
import { historyOf } from '../../history/history.js';
import type { Decision } from '../../history/proposal.js';
import { revertedIssues } from '../../history/reverts.js';
import { openProject } from '../../operator/session.js';
import { teamTexts } from '../../process/decision.js';
import { boundVerdict, readVerdict } from '../../process/verdict.js';
import { projectOf, type View } from '../../process/view.js';
import { readCommits } from '../../project/commit-log.js';
import { UserError } from '../../support/errors.js';
import { maskedData } from '../../support/mask.js';
import { readOutlines } from '../../team/member-outline.js';
import { membersAt } from '../../team/team-state.js';
import type { TeamSource } from '../team-source.js';
import { type Approval, approvalsOn, coverageOf } from './coverage.js';
import { teamFiles, withoutTeamsOwn } from './team-files.js';

/** A decision, and on a file board who has committed its reply. */
export interface Verdict extends Decision {
  gate: string | undefined;
  committed?: Committer | undefined;
  /** Its comment has been edited or deleted since. */
  isReplyGone?: boolean;
}

/** A change that has reached a default branch through the team. */
export interface AuditedChange {
  issue: number;
  title: string;
  project: string | undefined;
  branch: string | undefined;
  /** The commit that was approved, and the one that merged it. */
  commit: string;
  merged: string;
  at: string;
  /** False if the branch has lost it since, or the team no longer has that project. */
  isOnBranch: boolean;
  /** The issue that has undone it since. */
  revertedBy: number | undefined;
  /** It was merged before decisions were recorded, so only its commit can be checked. */
  isOfEarlierRelease: boolean;
  approval: Verdict;
  /** Those on the issue before it, oldest first. */
  earlierVerdicts: Verdict[];
  evidence: Evidence;
}

interface AuditFault {
  project: string | undefined;
  /** In the project, or for a verdict in the team repo. */
  commit: string;
  issue?: number;
  message: string;
}

export interface Audit {
  ok: boolean;
  since: string;
  /** Oldest first. */
  changes: AuditedChange[];
  faults: AuditFault[];
  /** What could not be read. */
  problems: string[];
}

/** Checks each project's default branch against the decisions on the board. */
export async function audit(source: TeamSource, since: string): Promise<Audit> {
  const look = await source.look();
  const { view, config, board, clone, head } = look;
  if (!view) throw new UserError('The team has no process.yml, so it has no gates to audit.');
  const issues = await source.issuesSince(look, since);
  const approvals = issues.flatMap((issue) => approvalsOn(view, issue));
  const outlines = await readOutlines(clone, head, await membersAt(clone, head));
  const emails = new Set(outlines.map((outline) => outline?.email));
  const isMembers = (commit: { author: string; email: string }): boolean =>
    isByMember(commit, ...emails);

  const isTeamFile = teamFiles(view.process, issues);

  const found = new Map<Approval, { id: string; branch: string; by: string | undefined }>();
  const faults: AuditFault[] = [];
  for (const project of Object.keys(config.projects)) {
    const repo = openProject(look, project);
    if (!repo) continue;
    const { main } = await repo.branches();
    await repo.fetch(main);
    const commits = await readCommits(repo.git, main.commit);
    // Two projects may share a repo, so each is held against all approvals.
    const coverage = coverageOf(commits, main.commit, approvals, isMembers);
    for (const [approval, id] of coverage.found) {
      if (found.has(approval) && projectFor(view, approval) !== project) continue;
      found.set(approval, { id, branch: main.branch, by: whoMerged(commits.get(id), approval) });
    }
    const suspects = coverage.uncovered.flatMap(({ commit, at }) => (at >= since ? commit : []));
    const unexplained = await withoutTeamsOwn(repo.git, main.commit, suspects, isTeamFile);
    for (const { id, author, subject } of unexplained) {
      const message = `No decision covers this commit by ${author} on ${main.branch}: ${subject}`;
      faults.push({ project, commit: id, message });
    }
  }

  const listed = approvals.filter((each) => each.at >= since && (found.has(each) || each.merged));
  const replies = new Map(listed.map((approval) => [approval, repliesUpTo(approval)]));
  const committers = await board.committers(
    [...replies.values()].flat().filter(({ verdict }) => isWritten(verdict)),
  );
  const reverted = revertedIssues(issues);
  const changes = listed.map((approval): AuditedChange => {
    const { issue, proposal, commit, merged = '', at } = approval;
    const merge = found.get(approval);
    const project = projectFor(view, approval);
    const noted = historyOf(issue).find(({ decision }) => decision === approval.decision);
    const verdicts = (replies.get(approval) ?? []).map((reply): Verdict => {
      const { verdict, isIt } = reply;
      const committed = committers.get(reply);
      const isMissing = isOnIssue(verdict, issue) && !issue.comments.some(isIt);
      // A board in git forgets nothing, so there such a reply was never written.
      const isMadeUp = isMissing && board.folder !== undefined && !committed;
      const fault = (commit: string, what: string): void => {
        const message = `The verdict signed ${String(verdict.by)} ${what}.`;
        faults.push({ project, issue: issue.number, commit, message });
      };
      if (isMadeUp) fault(head, "matches no reply in the board's history");
      if (committed && isMembers(committed))
        fault(committed.commit, `was committed by the member ${committed.author}`);
      return { ...verdict, committed, isReplyGone: isMissing && !isMadeUp };
    });
    const last = verdicts.pop() ?? { ...approval.decision, gate: undefined };
    return {
      ...{ issue: issue.number, title: issue.title, project },
      branch: merge?.branch ?? proposal?.target?.branch,
      ...{ commit, merged: merge?.id ?? merged, at, isOnBranch: merge !== undefined },
      revertedBy: reverted.get(issue.number)?.find(({ step }) => step === noted?.n)?.by,
      isOfEarlierRelease: last.via === undefined,
      approval: { ...last, by: last.by ?? merge?.by },
      earlierVerdicts: verdicts,
      evidence: proposal?.evidence ?? [],
    };
  });
  changes.sort((a, b) => a.at.localeCompare(b.at));
  const problems = [...look.problems, ...look.snapshot.problems];
  return maskedData(
    { ok: faults.length === 0, since, changes, faults, problems },
    (await source.mask()).strict,
  );
}

/** Of a merge by hand. A fast-forward names nobody, and a host commits a squash in its own name. */
function whoMerged(merge: Commit | undefined, { commit, proposal }: Approval): string | undefined {
  if (!merge || merge.id === commit) return undefined;
  if (merge.parents.length > 1) return merge.author;
  return proposal?.pullUrl ? undefined : merge.committer;
}

function isWritten({ via }: Decision): boolean {
  return via === 'cli' || via === 'console' || via === 'comment';
}

/** A typed comment may be on the pull request. */
function isOnIssue(decision: Decision, issue: Issue): boolean {
  if (decision.via !== 'comment') return isWritten(decision);
  return !historyOf(issue).some(({ proposal }) => proposal?.pullUrl);
}

function projectFor(view: View, { issue, proposal }: Approval): string | undefined {
  return proposal?.target?.project ?? projectOf(view, issue);
}

/** The issue's decisions, with the approval last. */
function verdictsUpTo({ issue, decision }: Approval): Verdict[] {
  const steps = historyOf(issue).filter((step) => step.decision);
  const place = steps.findIndex((step) => step.decision === decision);
  const earlier = steps.slice(0, place < 0 ? undefined : place);
  return [
    ...earlier.flatMap((step) => (step.decision ? { ...step.decision, gate: step.from } : [])),
    { ...decision, gate: steps[place]?.from ?? issue.status },
  ];
}

/** A note can be edited, so a reply counts as a verdict's only if it has that author and does not say the opposite. */
function repliesUpTo(approval: Approval): (ReplyOn & { verdict: Verdict })[] {
  const { issue } = approval;
  const rejects = (comment: Comment): boolean => {
    const context = { author: comment.author.name, asked: teamTexts(issue) };
    return (boundVerdict(comment) ?? readVerdict(comment.body, context)).type === 'rejected';
  };
  return verdictsUpTo(approval).map((verdict) => ({
    verdict,
    issue: issue.number,
    isIt: (comment) =>
      comment.author.name === verdict.by &&
      commentId(comment) === verdict.reply &&
      (verdict.verdict === 'rejected' || !rejects(comment)),
  }));
}
