import type { Issue } from '../../board/board.js';
import { foreignCommits, isMadeConfined } from '../../history/commits.js';
import { hostAt } from '../../hosts/open-host.js';
import { fateOf } from '../../process/evidence.js';
import type { CodeFacts, WorkFacts } from '../../process/facts.js';
import { type Entry, historyOf } from '../../history/history.js';
import { isMadeByCode } from '../../history/reverts.js';
import { quotedList } from '../../process/markdown.js';
import type { Job, Proof } from '../../process/next.js';
import type { Process } from '../../process/process.js';
import { probeLines } from '../../process/proof-lines.js';
import { isCommitId } from '../../support/git/git.js';
import { withoutControls } from '../../support/text.js';
import type { Tip } from '../branches.js';
import type { Codebase } from '../codebase.js';
import type { MemberSetup } from '../../workspace/setup.js';
import { readCommits } from '../commit-log.js';
import { asReviewed, changedFiles, forkPoint, landsElsewhere } from './changes.js';
import { diffText } from './diff-text.js';
import { editedTests, flagsIn } from './flags.js';
import { findingsFromTree } from './reach.js';

interface Work {
  process: Process;
  issue: Issue;
  children: Issue[];
  /** Undefined if the issue has no branch. */
  tip: Tip | undefined;
  base: Tip;
  /** The request that the human last had before them. */
  seen?: Entry | undefined;
}

interface BranchFacts extends Pick<WorkFacts, 'since'> {
  code: CodeFacts;
  /** Where the branch left its base, or last took it in. */
  fork: string;
}

interface Proved extends Pick<CodeFacts, 'result' | 'proof'> {
  fork: string;
  /** The tree that the human has seen. */
  reviewed: string | undefined;
}

/** The part of `codeFacts` that tells whether a proof is due. */
export async function proofFacts(
  { repo, results, proofs }: Codebase,
  { issue, tip, base, seen }: Work,
): Promise<Proved> {
  const { commit } = tip ?? base;
  await repo.fetch(base, tip ?? base);
  const fork = await forkPoint(repo, commit, base.commit);
  const reviewed = seen?.proposal && (await asReviewed(repo, seen.proposal, fork));
  const result = repo.project.checks.length > 0 ? await results.of(commit) : undefined;
  // A revert adds no behaviour to prove, and is often in a hurry.
  const proof = isMadeByCode(historyOf(issue))
    ? undefined
    : await proofs.factsOf(commit, { fork, reviewed, hasFailed: typeof result === 'object' });
  return { fork, reviewed, result, proof };
}

/** What git and the noted results say of an issue's branch. It reads only the member's own clone. */
export async function codeFacts(
  codebase: Codebase,
  work: Work,
  proved?: Proved,
): Promise<BranchFacts> {
  const { process, issue, children, tip, base, seen } = work;
  const { repo } = codebase;
  const { checks } = repo.project;
  const { commit } = tip ?? base;
  const { fork, reviewed, result, proof } = proved ?? (await proofFacts(codebase, work));
  const files = await changedFiles(repo.git, fork, commit);
  const findings = [
    await editedTests(repo, process, issue, [fork, commit]),
    await flagsIn(repo, files, [fork, commit]),
    await findingsFromTree(codebase, files, commit),
  ];
  for (const child of children.filter((each) => fateOf(each) === 'merged')) {
    findings.push(await editedTests(repo, process, child));
  }
  const adds = await readCommits(repo.git, commit, base.commit);
  const isLost = seen?.proposal?.commit !== undefined && !reviewed;
  const merged = fork === base.commit ? undefined : await repo.mergeTree(base.commit, commit);
  const moved =
    merged && !merged.conflicts
      ? await landsElsewhere(repo.git, files, { base: base.commit, tree: merged.tree })
      : [];
  const code: CodeFacts = {
    commit,
    branch: tip?.branch,
    files,
    foreign: foreignCommits(adds, [issue, ...children], repo.ctx.env.GIT_AUTHOR_EMAIL),
    isMadeConfined: isMadeConfined(adds, [issue, ...children]),
    checks,
    result,
    proof,
    conflicts: merged?.conflicts ?? [],
    flags: findings.flatMap(({ flags }) => flags),
    gaps: [
      ...findings.flatMap(({ gaps }) => gaps),
      ...(moved.length > 0
        ? [`Its base has moved files, so **a merge changes ${quotedList(moved)}**.`]
        : []),
      ...(isLost
        ? ['A forced push has changed what you last looked at, so look at all of it.']
        : []),
    ],
  };
  return {
    code,
    fork,
    since: reviewed ? await changedFiles(repo.git, reviewed, commit) : undefined,
  };
}

/** What a reviewing hat's prompt says of the change. */
export async function changeForReviewer(
  { repo }: Codebase,
  { code, fork }: BranchFacts,
): Promise<Pick<Job, 'diff' | 'unnoticed' | 'haveChecksPassed'>> {
  const probes = code.proof?.probes;
  return {
    diff: await diffText(repo, code.files, [fork, code.commit]),
    unnoticed: probes?.unnoticed.count ? probeLines(probes, Infinity) : undefined,
    haveChecksPassed: code.result === 'passed',
  };
}

/** The part of a commit's proof that is still to run, as a job. */
export function proofDue(
  { repo }: Codebase,
  { issue, tip, base }: Pick<Work, 'issue' | 'tip' | 'base'>,
  facts: Pick<CodeFacts, 'proof'> | undefined,
): Proof | undefined {
  const tasks = facts?.proof?.due ?? [];
  if (!tip || tasks.length === 0) return undefined;
  return { type: 'proof', issue, project: repo.project.name, tip, base, tasks };
}

/** The documents at the home's commit `head`: a link to each where there is one, or else its text. */
export async function documentFacts(
  { ctx, clone }: Pick<MemberSetup, 'ctx' | 'clone'>,
  head: string,
  paths: string[],
  seen: Entry | undefined,
): Promise<Pick<WorkFacts, 'documents' | 'since'>> {
  const host = hostAt(ctx, clone.home.url);
  const documents: WorkFacts['documents'] = [];
  for (const path of paths) {
    const url = host.pageOf(head, path);
    const text = url ? undefined : ((await clone.objects.readText(head, path)) ?? '');
    documents.push(text === undefined ? { path, url } : { path, text: withoutControls(text) });
  }
  const earlier = paths.length > 0 ? await headOf(clone, seen) : undefined;
  return {
    documents,
    since: earlier ? await changedFiles(clone.git, earlier, head, paths) : undefined,
  };
}

/** The commit of the home that a request was about, if that is still there. */
export async function headOf(
  { git }: MemberSetup['clone'],
  request: Entry | undefined,
): Promise<string | undefined> {
  const { head = '' } = request?.proposal ?? {};
  const isThere = isCommitId(head) && (await git.attempt(['cat-file', '-e', head])).ok;
  return isThere ? head : undefined;
}
