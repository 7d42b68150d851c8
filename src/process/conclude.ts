import { own } from '../support/own.js';
import { oneLine, truncate } from '../support/text.js';
import { childRefusal, filesChildren, MAX_TEXT, toFile, tooManyChildren } from './children.js';
import { historyOf, sinceArrival, sincePerson, type StepNote } from './history.js';
import type { Job, Step } from './next.js';
import { inOrder } from './order.js';
import { BLOCKED, CHECK_FAILED, type Process, targetOf } from './process.js';
import { readReport, type Report } from './report.js';
import {
  cappedStep,
  outputBlock,
  quoted,
  type RunSummary,
  step,
  stepToError,
  type Subject,
} from './step.js';

const OUTCOME_TOPIC = 'outcome.';
/** How a hat asks the human in any other loop. Here it means `blocked`. */
const ASK_TOPIC = 'human.interact';

interface Emitted {
  events?: readonly { topic: string; payload: string }[];
  /** The text of the hat's report file, if it wrote one. */
  report?: string;
}

/** How a hat's run ended. One that was interrupted is no attempt, and is not concluded. */
export type HatEnding =
  | ({ kind: 'succeeded' } & Emitted)
  | ({ kind: 'check-failed'; reason: string; output: string } & Emitted)
  | { kind: 'failed'; reason: string }
  /** Its member died, or was out of reach for too long. */
  | { kind: 'cut-off' };

interface EndedJob extends Subject {
  job: Job;
  member: string;
}

/** The step that a hat's run leads to: its outcome's move, a question, or a failed attempt. */
export function concludeJob(
  process: Process,
  job: Job,
  member: string,
  ending: HatEnding,
  runs?: RunSummary,
): Step {
  const { issue, project } = job;
  const ended = { process, job, member, issue, project, history: historyOf(issue), runs };
  if (ending.kind === 'failed') return fail(ended, ending.reason);
  if (ending.kind === 'cut-off') return cutOff(ended);

  const emitted = (ending.events ?? [])
    .map((event) =>
      event.topic === ASK_TOPIC ? { ...event, topic: OUTCOME_TOPIC + BLOCKED } : event,
    )
    .filter(({ topic }) => topic.startsWith(OUTCOME_TOPIC));
  const outcomes = [...new Set(emitted.map(({ topic }) => topic.slice(OUTCOME_TOPIC.length)))];
  const text = ending.report?.trim() || (emitted.at(-1)?.payload ?? '');
  const report = readReport(text, job.childKinds);
  const [outcome = ''] = outcomes;
  const isBlocked = outcomes.length === 1 && outcome === BLOCKED;
  if (ending.kind === 'check-failed' && !isBlocked) return checkFailed(ended, ending, report);

  const refusal = refusalOf(job, outcomes, report, ending);
  if (refusal !== undefined) return fail(ended, refusal);
  return isBlocked ? ask(ended, report.comment) : deliver(ended, outcome, report);
}

function refusalOf(
  job: Job,
  outcomes: string[],
  report: Report,
  sent: Emitted,
): string | undefined {
  const allowed = [...Object.keys(job.outcomes), BLOCKED].map((name) => OUTCOME_TOPIC + name);
  const choices = `emit exactly one of ${allowed.join(', ')}`;
  const [outcome] = outcomes;
  if (outcome === undefined) {
    const other = sent.events?.at(-1)?.topic;
    return `the hat emitted ${other === undefined ? 'no outcome' : `${quoted(other)}, which is no outcome`}; ${choices}`;
  }
  if (outcomes.length > 1) return `the hat emitted ${outcomes.length} outcomes; ${choices}`;
  if (!allowed.includes(OUTCOME_TOPIC + outcome)) {
    return `${job.status} does not allow the outcome ${quoted(outcome)}; ${choices}`;
  }
  if (report.comment === '' && (outcome === BLOCKED || outcome === 'rejected')) {
    return `the outcome ${outcome} needs a report that says why`;
  }
  if ([report.comment, ...report.children.map(({ body }) => body)].some(isTooLong)) {
    return `the report or one of its issues is over ${MAX_TEXT} characters; shorten it`;
  }
  if (!filesChildren(job, outcome)) return undefined;
  const { children } = report;
  return tooManyChildren(children.length) ?? childRefusal(job, inOrder(children, job.issue.number));
}

function isTooLong(text: string): boolean {
  return text.length > MAX_TEXT;
}

function deliver(ended: EndedJob, outcome: string, report: Report): Step {
  const { process, job, member } = ended;
  const ordered = filesChildren(job, outcome) ? inOrder(report.children, job.issue.number) : [];
  const { children, list } = toFile(process, job, ordered);
  const to = job.outcomes[outcome];
  const isParked = own(process.statuses, to)?.parked;
  return cappedStep(ended, {
    note: { type: 'outcome', from: job.status, to, outcome, member },
    signedAt: job.status,
    body: [report.comment || `Outcome: ${outcome}.`, list].filter(Boolean).join('\n\n'),
    children: children.length > 0 ? children : undefined,
    notice: isParked
      ? `was parked at ${String(to)}. Reply Start on the issue to go on.`
      : undefined,
  });
}

function ask(ended: EndedJob, question: string): Step {
  const { job, member } = ended;
  return step(ended, {
    note: { type: 'question', from: job.status, to: job.status, member },
    signedAt: job.status,
    body: `${question}\n\nThis issue waits for a reply from someone with write permission.`,
    notice: `has a question; reply on the issue. ${truncate(oneLine(question), 500)}`,
  });
}

function checkFailed(
  ended: EndedJob,
  failed: { reason: string; output: string },
  report: Report,
): Step {
  const { process, job, member } = ended;
  const status = own(process.statuses, job.status);
  const to = status && targetOf(status, CHECK_FAILED, job.kind);
  const output = outputBlock(failed.output);
  const said = truncate(report.comment, MAX_TEXT);
  if (to === undefined) return fail(ended, failed.reason, `${output}\n\n${said}`.trim());
  const body = [`The checks failed: ${sentence(failed.reason)}`, output, said];
  return cappedStep(ended, {
    note: { type: 'outcome', from: job.status, to, outcome: CHECK_FAILED, member },
    signedAt: job.status,
    body: body.join('\n\n').trim(),
  });
}

function fail(ended: EndedJob, reason: string, detail = ''): Step {
  const { process, job, member } = ended;
  const count = timesHere(ended, 'failure') + 1;
  const draft = {
    note: { type: 'failure' as const, from: job.status, to: job.status, member },
    signedAt: job.status,
    body: `Processing failed: ${sentence(reason)} Attempt ${count}/${process.max_failures}.\n\n${detail}`.trim(),
  };
  if (count < process.max_failures) return step(ended, draft);
  return stepToError(ended, draft, `No attempt at ${job.status} has succeeded.`);
}

/** No failed attempt, but a hat that takes its member down would else be paid for without end. */
function cutOff(ended: EndedJob): Step {
  const { process, job, member } = ended;
  const count = timesHere(ended, 'cut-off') + 1;
  const body = `${quoted(member)} was cut off during ${job.hat} (${count}/${process.max_failures}).`;
  if (count < process.max_failures) {
    return step(ended, {
      note: { type: 'cut-off', member },
      body: `${body} The hat starts again.`,
    });
  }
  const note = { type: 'failure' as const, from: job.status, to: job.status, member };
  const cause =
    'The hat may be what ends its member, by using up its memory or its time, or by killing its process.';
  return stepToError(ended, { note, body }, cause);
}

/** How many such steps there were at this status, since a person last stepped in. */
function timesHere({ history }: EndedJob, type: StepNote['type']): number {
  return sinceArrival(sincePerson(history)).filter((entry) => entry.type === type).length;
}

function sentence(reason: string): string {
  return `${truncate(oneLine(reason), 1000).replace(/\.$/, '')}.`;
}
