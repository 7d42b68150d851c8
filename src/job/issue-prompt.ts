import { join } from 'node:path';
import type { LoopConfig } from '../loop/config/schema.js';
import type { LoopEvent } from '../loop/topics.js';
import type { PromptPart } from '../run/prompt.js';
import { briefing, documentsOf, isRetry, type Section } from '../process/briefing.js';
import { leavesDemo } from '../process/demo.js';
import type { Job } from '../process/next.js';
import { nextByBoard, nextFor, waitingForHuman } from '../process/plan.js';
import { proposableKinds } from '../process/proposed-issues.js';
import { owedThreads } from '../process/threads.js';
import type { View } from '../process/view.js';
import { UserError } from '../support/errors.js';
import { shortHash } from '../support/hash.js';
import { own } from '../support/own.js';
import { renderTemplate } from '../support/template.js';
import { oneLine } from '../support/text.js';
import { knowledgeParts } from '../workspace/knowledge.js';
import { lessonParts } from '../workspace/lesson-parts.js';
import type { MemberSetup } from '../workspace/setup.js';
import { TEAM_REPO } from '../workspace/workspace.js';
import { citation } from '../project/closing-keywords.js';
import { codeFolder } from '../project/codebase.js';
import { coachSections } from './coach/proposal.js';
import { Drafts } from './drafts.js';
import { Planner, type PlannerSetup } from './planner.js';
import { demoValues } from './run-demo.js';
import { blockerRef, type BranchBase, issueBranch } from '../project/branches.js';

/** Where a hat writes its comment, relative to its job's folder. */
export const REPORT_FILE = '.ralph/report.md';

const LISTED_FILES = 20;

type PromptSetup = Pick<MemberSetup, 'ctx' | 'clone' | 'teamConfig' | 'config'>;

/** The line under "Events" in a job's prompt, as its hat's instructions expect one. */
export function issueEvent({ hats }: LoopConfig, job: Job): LoopEvent {
  return {
    topic: own(hats, job.hat)?.triggers[0] ?? job.hat,
    payload: `Work on issue #${job.issue.number}, which is at ${job.status}.`,
  };
}

/** What a hat would be told about an issue now. It claims nothing and changes nothing. */
export async function previewIssue(
  setup: PromptSetup & PlannerSetup & Pick<MemberSetup, 'workspaceDir'>,
  jobDir: string,
  number: number,
): Promise<{ job: Job; event: LoopEvent; parts: PromptPart[]; checkout?: string }> {
  const { view, head } = await new Planner(setup).lookAgain();
  const issue = view.open.get(number);
  if (!issue) throw new UserError(`There is no open issue #${number}. See 'botminter board list'.`);
  let job = nextByBoard(view, issue);
  const first = job.type === 'step' && issue.status === undefined ? job.change.status : undefined;
  if (first !== undefined) job = nextFor(view, { ...issue, status: first });
  if (job.type !== 'job') {
    const wait =
      job.type === 'wait' ? job : waitingForHuman(view).find((each) => each.issue === issue);
    const why = wait?.reason ?? 'has a step to take first that needs no agent';
    throw new UserError(`No hat works on #${number} now: it ${why}.`);
  }
  if (!own(setup.config.hats, job.hat)) {
    throw new UserError(`#${number} needs the hat ${job.hat}. Name a member that has it.`);
  }
  return {
    job,
    event: issueEvent(setup.config, job),
    checkout: codeValues(setup, jobDir, job)?.dir,
    parts: await issueParts(setup, jobDir, view, job, { source: setup.workspaceDir, head }),
  };
}

/**
 * The issue's share of the prompt of a hat that works in `dir`. Our own instructions come last, after
 * all board text. `source` is a folder with the same files, for a job that is not laid out. `head`
 * is the home's commit that the job began at, if not the newest.
 */
export async function issueParts(
  setup: PromptSetup,
  dir: string,
  view: View,
  job: Job,
  { source = dir, base, head }: { source?: string; base?: BranchBase; head?: string },
): Promise<PromptPart[]> {
  const part = async (title: string, name: string, values?: Values): Promise<PromptPart> => ({
    title,
    scope: 'process',
    text: await renderTemplate(setup.ctx, `prompts/work/${name}.md`, values),
  });
  const files = bullets(job.writes.map((path) => join(dir, TEAM_REPO, path)));
  const drafts = bullets((await new Drafts(source, job).newest()).map((path) => join(dir, path)));
  const code = codeValues(setup, dir, job);
  const refs = bullets((base?.unmerged ?? []).map(({ issue }) => blockerRef(issue)));
  const conflicts = bullets((base?.conflicts ?? []).slice(0, LISTED_FILES).map(oneLine));
  const rescued = bullets((base?.rescued ?? []).map(({ branch }) => branch));
  const threads = bullets(owedThreads(job).map((id) => `Thread ${id}:`));
  const kinds = headings(job.childKinds);
  const proposable = headings(proposableKinds(view.process, job));
  const hats = Object.values(view.process.statuses).flatMap(({ hat }) => hat ?? []);
  const ownChecks = job.checks ? 'checks' : job.writesTests ? 'checks-for-tests' : 'checks-known';
  const checks = job.haveChecksPassed ? 'checks-passed' : ownChecks;
  const lessons = await lessonParts(setup.ctx, setup.clone, head ?? (await setup.clone.refresh()), {
    hats: [job.hat],
    project: job.project,
    isReviewer: 'rejected' in job.outcomes || job.reviewed !== undefined,
  });
  const verdict = 'rejected' in job.outcomes ? ', and reject the work' : '';
  const parts = [
    part('Text from the board', 'board-text').then((each) => ({ ...each, isShared: true })),
    ...[...briefing(view, job), ...coachSections(job)].map((section) =>
      Promise.resolve(asData(section)),
    ),
    ...lessons.map((each) => Promise.resolve(each)),
    job.code && part('The code', code ? `code-${codeUse(view, job)}` : 'no-code', code),
    conflicts && part('A conflict to settle first', 'conflicts', { conflicts }),
    threads && part('Threads to answer', 'threads', { threads }),
    refs && part('Code that you depend on', 'unmerged', { refs }),
    rescued && job.code === 'write' && part('Rescued work', 'rescued', { rescued }),
    code?.setup && part('Setup', 'setup', code),
    code?.services && part('Services', 'services', code),
    code?.checks && part('Checks', checks, code),
    job.unnoticed && part('Judge the unnoticed edits', 'unnoticed', { verdict }),
    code && leavesDemo(view.process, job) && part('A demo', 'demo', demoValues(dir)),
    files && part('Your documents', 'documents', { files }),
    drafts && part('Earlier drafts', 'drafts', { drafts }),
    kinds && part('Child issues', 'children', { kinds }),
    proposable && !kinds && part('Issues that you may propose', 'proposals', { kinds: proposable }),
    job.coaching && part('Your proposal', 'propose-lessons', { hats: hats.join(', ') }),
    isRetry(job) && part('Your report', 'retry'),
    part('How to finish', 'finish', {
      report: join(dir, REPORT_FILE),
      outcomes: Object.entries(job.outcomes)
        .map(([outcome, to]) => `- \`ralph emit outcome.${outcome}\` sends the issue to ${to}.`)
        .join('\n'),
    }),
  ];
  return [
    ...(await knowledgeParts(source, job.project, unfinishedDocuments(view, job))),
    ...(await Promise.all(parts.flatMap((pending) => pending || []))),
  ];
}

/** A hat whose report is the product has no branch to be told of. */
function codeUse({ process }: View, { status, code, outcomes }: Job): string {
  const { reviews_branch, proposes_lessons } = own(process.statuses, status) ?? {};
  if (reviews_branch) return 'theirs';
  const isProduct = Object.values(outcomes).every((to) => own(process.statuses, to)?.report);
  return code === 'read' && (isProduct || proposes_lessons) ? 'look' : String(code);
}

/** A document that several issues write, or that this job's own does, needs no caveat. */
function unfinishedDocuments(view: View, job: Job): Map<string, number> {
  const others = view.snapshot.issues.filter(
    ({ number }) => number !== job.issue.number && number !== job.parent,
  );
  return new Map(
    others.flatMap((issue) =>
      documentsOf(view, issue, job.project)
        .filter((path) => path.includes(String(issue.number)))
        .map((path) => [join(TEAM_REPO, path), issue.number] as const),
    ),
  );
}

type Values = Record<string, string>;

function codeValues({ teamConfig }: PromptSetup, dir: string, job: Job): Values | undefined {
  const project = own(teamConfig.projects, job.project);
  if (job.project === undefined || job.code === undefined || !project?.url) return undefined;
  return {
    dir: join(dir, codeFolder(job.project)),
    branch: issueBranch(job.issue.number),
    setup: bullets(project.setup),
    services: bullets(Object.values(project.services).map(({ start }) => start)),
    checks: bullets(project.checks),
    citation: citation(job.issue),
  };
}

/** The fence is named after a hash of the text, which the text therefore cannot hold. */
export function asData({ title, text }: Section): PromptPart {
  const tag = `board-data-${shortHash(text)}`;
  return { title, scope: 'board', text: `<${tag}>\n${text}\n</${tag}>` };
}

function headings(kinds: string[]): string {
  return kinds.map((kind) => `\`# ${kind}: Title\``).join(', ');
}

function bullets(items: string[]): string {
  return items.map((item) => `- \`${item}\``).join('\n');
}
