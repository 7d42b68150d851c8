import { join } from 'node:path';
import { contentHash } from '../board/content-hash.js';
import { drainOutbox } from '../human/outbox.js';
import { escalated } from '../loop/backends.js';
import { endingAfter } from '../loop/ending.js';
import { readEvents } from '../loop/events/reader.js';
import { type HatResult, hatResult } from '../loop/hat-result.js';
import { type HatRequest, type PlacedHat, prepareHat } from '../loop/hat-spec.js';
import { ralphEventsFile, throughRalph } from '../loop/ralph-engine/one-hat.js';
import { attemptNumber, OUTCOME_TOPIC } from '../process/conclude.js';
import { leavesDemo } from '../process/demo.js';
import { countSetbacks } from '../process/setbacks.js';
import type { View } from '../process/view.js';
import { type PromptPart, renderPrompt } from '../run/prompt.js';
import { describeRun, type RunRecord } from '../history/run-record.js';
import { runHat } from '../run/run-hat.js';
import { newRunId, recordFile } from '../run/run-store.js';
import { DEMO_OUT, demoVariables } from '../run/state-files.js';
import { ensureAgentFolder, isPlainPath } from '../support/agent-files.js';
import { systemClock } from '../support/clock.js';
import type { Context } from '../support/context.js';
import { describeFailure } from '../support/errors.js';
import { withAnySignal } from '../support/signals.js';
import { saveBoardSnapshot } from '../workspace/board-snapshot.js';
import { servingClosedIssues } from '../workspace/closed-issues.js';
import { authorOf } from '../project/author.js';
import { codeFolder } from '../project/codebase.js';
import { instructionsHash } from '../workspace/lesson-parts.js';
import { TEAM_REPO } from '../workspace/workspace.js';
import type { JobStart, Work } from './assignment.js';
import { issueEvent, issueParts, REPORT_FILE } from './issue-prompt.js';
import type { AgentRunner, Handout, JobContext } from './job-context.js';
import { sinceLastHat } from './since-last-hat.js';

const FORWARD_EVERY_MS = 1000;

/** How a run has ended whose member was killed. */
export const CUT_OFF = { ending: 'stopped', reason: 'cut off' } as const;

type Ran = NonNullable<Work['ran']>;

interface AgentStart {
  view: View;
  /** More for the prompt. */
  parts: PromptPart[];
  started: JobStart;
  branchBase: Work['branchBase'];
}

/** Runs a job's agent in its folder. Undefined if the job was called off before that. */
export async function runJobAgent(
  context: JobContext,
  { grant, engine, mayStart, signal: runnerSignal, board, steers }: AgentRunner,
  { view, parts: more, started, branchBase: base }: AgentStart,
): Promise<Ran | undefined> {
  const { setup, folder, place, code, progress } = context;
  const { job } = progress.work;
  const { ctx, member } = setup;
  const config = escalated(setup.config, job.hat, countSetbacks(job));
  const isEscalated = config !== setup.config || undefined;
  const about = `#${job.issue.number} ${job.hat}`;
  const parts = [
    ...grant.parts,
    ...more,
    ...(await partsFor(context, view, base, started.teamHead)),
  ];
  // ralph starts its agent where its own config is.
  const checkout = code && base && engine !== 'ralph' ? folder.checkout(code).dir : undefined;
  const hat = await jobHat(context, { parts, started, iteration: grant.iteration }, (_, request) =>
    prepareHat(ctx, { ...request, checkout }),
  );
  const spec = engine === 'ralph' ? await throughRalph(ctx, config, hat) : hat;
  if (hat.env.BOTMINTER_DEMO_OUT) await ensureAgentFolder(folder.dir, DEMO_OUT);
  await saveBoardSnapshot(folder.dir, view.snapshot, view.approvers);
  const id = newRunId(ctx.clock.now());
  if ((await mayStart?.(id)) === false || place.signal.aborted) return undefined;

  const commits = base && { before: base.start.commit };
  const epic =
    base && job.parent !== undefined
      ? { branch: base.base.branch, commit: base.base.commit }
      : undefined;
  progress.save({ branchBase: base, started: { ...started, runId: id } });
  ctx.report.info(`${about} starts (${spec.backend.name}${isEscalated ? ', escalated' : ''}).`);
  const record = await withAnySignal([place.signal, runnerSignal], (signal) =>
    whileServing(context, { dir: folder.dir, board, approvers: view.approvers }, () =>
      runHat(ctx, {
        ...spec,
        signal,
        steers: steers?.(context),
        allowance: grant.allowance,
        services: spec.services && {
          ...spec.services,
          mayFail: base?.start.commit !== base?.base.commit,
        },
        about: {
          ...{ id, member, commits, epic, issue: job.issue.number, status: job.status },
          attempt: attemptNumber(job),
          teamCommit: started.teamHead,
          issueHash: contentHash(job.issue),
          isEscalated,
          instructionsHash: instructionsHash(config, job.hat, parts),
        },
      }),
    ),
  );
  const ending = endingAfter(record);
  if (ending) context.fail(ending.message);
  // A steer moves the place from which its events count.
  const ran = await readResult(context, progress.work.started ?? started, record);
  const how = record.reason === undefined ? 'has finished.' : `did not finish: ${record.reason}`;
  ctx.report.info(`${about} (${describeRun(record)}) ${how}`);
  return { ...ran, records: [record] };
}

/** The hat as an agent, or its checks, get it in a job's folder. */
export async function jobHat<Hat extends PlacedHat>(
  { setup, folder, code, progress }: JobContext,
  { parts, started, iteration }: { parts: PromptPart[]; started: JobStart; iteration: number },
  make: (ctx: Context, request: HatRequest) => Promise<Hat>,
): Promise<Hat> {
  const { ctx, workspaceDir: workspace } = setup;
  const { job } = progress.work;
  const config = escalated(setup.config, job.hat, countSetbacks(job));
  const { dir } = folder;
  const events = [issueEvent(config, job)];
  const { eventsFile } = started;
  const request = { config, workspace, dir, hat: job.hat, events, parts, eventsFile, iteration };
  const hat = await make(ctx, { ...request, reach: folder.reach(code) });
  const project = job.code && setup.teamConfig.projects[job.project ?? '']?.url && job.project;
  const env = {
    ...hat.env,
    ...authorOf(setup),
    BOTMINTER_MEMBER: setup.member,
    BOTMINTER_ISSUE: String(job.issue.number),
    BOTMINTER_TEAM: join(dir, TEAM_REPO),
    BOTMINTER_REPORT: join(dir, REPORT_FILE),
    ...(project && leavesDemo(setup.process, job) && demoVariables(dir)),
    ...(project && { BOTMINTER_CODE: join(dir, codeFolder(project)) }),
  };
  const checkout = code && folder.checkout(code);
  return { ...hat, env, checkout: checkout?.dir, services: checkout && code.services(checkout) };
}

export async function handOutHat(
  context: JobContext,
  view: View,
  base: Work['branchBase'],
): Promise<Handout> {
  const { job } = context.progress.work;
  const prompt = renderPrompt(await partsFor(context, view, base));
  const { topic } = issueEvent(context.setup.config, job);
  return { issue: job.issue.number, hat: job.hat, topic, prompt };
}

async function partsFor(
  context: JobContext,
  view: View,
  base: Work['branchBase'],
  head?: string,
): Promise<PromptPart[]> {
  const { setup, folder, progress } = context;
  const { job } = progress.work;
  const since = await sinceLastHat(context, job, base);
  return [...since, ...(await issueParts(setup, folder.dir, view, job, { base, head }))];
}

/** How a hat ended that no process saw to its end: a person wore it, or its member was killed. */
export async function recoverRun(context: JobContext, started: JobStart): Promise<Ran> {
  const { runId, isByHand } = started;
  const record = runId ? await recordFile(context.setup.workspaceDir, runId).read() : undefined;
  const end = record?.ending ? record : CUT_OFF;
  const ran = await readResult(context, started, end);
  // A missing record shows nothing: its write may have failed, or the agent may have deleted it.
  const hasDied = !isByHand && !record?.ending;
  return { ...ran, hasDied, records: record ? [record] : [] };
}

async function readResult(
  { setup, folder, progress }: JobContext,
  started: JobStart,
  end: Pick<RunRecord, 'ending' | 'reason'>,
): Promise<{ result: HatResult; wasCutShort?: boolean }> {
  const file = started.isOnRalph ? await ralphEventsFile(folder.dir) : folder.eventsFile(started);
  const read =
    file !== undefined && (await isPlainPath(folder.dir, file))
      ? readEvents(file, started.cursor)
      : { events: [], problems: ['It is a link.'] };
  for (const problem of read.problems)
    setup.ctx.report.warn(`Skipped in the events file. ${problem}`);
  const events = read.events
    // A row with an iteration is ralph's own record, not an agent's event.
    .filter(({ details }) => details.iteration === undefined)
    .map(({ topic, payload }) => ({ topic, payload }));
  const written = { events, hasBrokenLines: read.problems.length > 0 };
  const result = hatResult(setup.config, progress.work.job.hat, end, written);
  // An outcome is a hat's last act and has been paid for, whatever ended the agent afterwards.
  const hasOutcome = result.events.some(({ topic }) => topic.startsWith(OUTCOME_TOPIC));
  if (result.kind !== 'interrupted' || !hasOutcome) return { result };
  return { result: { kind: 'succeeded', events: result.events }, wasCutShort: true };
}

/** Sends on what the agent leaves with `tools interact progress`, and reads the issues that it asks for. */
async function whileServing<T>(
  { setup, folder }: JobContext,
  closedIssues: Parameters<typeof servingClosedIssues>[0],
  work: () => Promise<T>,
): Promise<T> {
  const over = new AbortController();
  const forwarding = (async () => {
    while (!over.signal.aborted) {
      await systemClock.sleep(FORWARD_EVERY_MS, over.signal);
      await drainOutbox(folder.dir, (text) => setup.human.tell(text)).catch((error: unknown) => {
        setup.ctx.report.warn(`A hat's notice is not sent: ${describeFailure(error)}`);
      });
    }
  })();
  try {
    return await servingClosedIssues(closedIssues, work);
  } finally {
    over.abort();
    await forwarding;
  }
}
