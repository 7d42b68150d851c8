import { stripVTControlCharacters } from 'node:util';
import { parseDocument } from 'yaml';
import { type CiJob, orRefusal, Refusal } from '../../hosts/forge.js';
import { hasStarted, LOGGED_JOBS, ownFailures } from '../../process/ci.js';
import type { Ci, Pull } from '../../process/facts.js';
import { FailingLines } from '../../run/failing-lines.js';
import { UserError } from '../../support/errors.js';
import { GitObjects } from '../../support/git/objects.js';
import { maskOf } from '../../support/mask.js';
import { withoutControls } from '../../support/text.js';
import type { Tip } from '../branches.js';
import type { Codebase } from '../codebase.js';
import { OTHER_CI_FILES } from './flags.js';

const WORKFLOWS = '.github/workflows';
const MAX_WORKFLOW_BYTES = 1024 * 1024;
/** The base's newest commit may still be under test, so the ones before it are asked too. */
const BASE_COMMITS = 3;
/** What the team does to a pull request before it asks for a review. */
const STARTING_TYPES = ['opened', 'synchronize', 'reopened', 'ready_for_review'];
const TAIL_LINES = 60;

/** The CI of an issue's branch. Undefined where the project's is not read, or there is nothing to test. */
export async function lookUpCi(
  { pulls: { forge }, repo }: Codebase,
  { tip, base, pull }: { tip: Tip; base: Tip; pull: Pull | undefined },
): Promise<Ci | undefined> {
  if (!forge.hasPulls || repo.project.ci === 'ignore') return undefined;
  const results = await forge.ci(tip.commit);
  const { jobs } = results;
  const rules = await orRefusal(forge.rules(base.branch));
  const required = rules instanceof Refusal ? [] : rules.requiredChecks;
  const missing = required.filter((name) => !jobs.some((job) => job.name === name));
  const ci: Ci = { ...results, missing, isExpected: false, at: repo.ctx.clock.now() };
  const failed = jobs.filter(({ state }) => state === 'failed');
  if (hasStarted(ci) && failed.length === 0) return ci;

  await repo.fetch(tip, base);
  if (failed.length === 0) {
    if (await repo.contains(base.commit, tip.commit)) return undefined;
    const objects = new GitObjects(repo.git);
    const hasPull = pull?.state === 'open';
    const isExpected =
      (await startsCi(objects, tip.commit, hasPull)) ||
      (hasPull && (await startsCi(objects, base.commit, hasPull)));
    return { ...ci, isExpected };
  }
  const flags = ['--first-parent', `--max-count=${BASE_COMMITS}`];
  const onBase = new Map<string, CiJob['state']>();
  for (const commit of (await repo.git.run(['rev-list', ...flags, base.commit])).split('\n')) {
    const earlier = (await forge.ci(commit)).jobs;
    for (const state of ['failed', 'passed'] as const) {
      for (const job of earlier) {
        if (job.state === state && !onBase.has(job.name)) onBase.set(job.name, state);
      }
    }
    if (failed.every(({ name }) => onBase.has(name))) break;
  }
  const failsOnBase = (job: CiJob): boolean =>
    job.state === 'failed' && onBase.get(job.name) === 'failed';
  return { ...ci, jobs: jobs.map((job) => ({ ...job, failsOnBase: failsOnBase(job) })) };
}

/** The same, with what the first failing jobs printed. */
export async function withLogs({ pulls: { forge }, repo }: Codebase, ci: Ci): Promise<Ci> {
  const redact = maskOf(repo.ctx.env).text;
  const mask = (text: string): string => withoutControls(redact(stripVTControlCharacters(text)));
  const wanted = ownFailures(ci).slice(0, LOGGED_JOBS);
  const jobs = [];
  for (const job of ci.jobs) {
    if (!wanted.includes(job)) {
      jobs.push(job);
      continue;
    }
    // A log expires, and the failure stays.
    const log = await forge.log(job).catch((error: unknown) => {
      if (error instanceof UserError) return error.message;
      throw error;
    });
    const lines = mask(log.replaceAll('\r', '')).split('\n');
    const failing = new FailingLines();
    for (const line of lines) failing.take(line);
    const summary = job.summary && mask(job.summary);
    jobs.push({ ...job, summary, log: failing.before(lines.slice(-TAIL_LINES), mask) });
  }
  return { ...ci, jobs };
}

/** Whether a commit's files set up CI that runs on an issue's branch. */
async function startsCi(objects: GitObjects, commit: string, hasPull: boolean): Promise<boolean> {
  const files = await objects.list(commit, WORKFLOWS, ...OTHER_CI_FILES);
  if (files.some(({ path }) => !path.startsWith(WORKFLOWS))) return true;
  const workflows = files.filter(
    ({ path, size }) => /\.ya?ml$/.test(path) && size < MAX_WORKFLOW_BYTES,
  );
  const texts = await objects.readAll(workflows.map(({ blob }) => blob));
  return texts.some((text) => {
    const triggers = triggersOf(text?.toString() ?? '');
    const isOnEveryPush =
      'push' in triggers &&
      !['branches', 'tags', 'paths'].some((key) => key in Object(triggers.push));
    const { types = STARTING_TYPES } = Object(triggers.pull_request) as { types?: unknown };
    const isOnPull =
      'pull_request' in triggers && STARTING_TYPES.some((type) => [types].flat().includes(type));
    return isOnEveryPush || (hasPull && isOnPull);
  });
}

function triggersOf(workflow: string): Record<string, unknown> {
  try {
    const { on } = Object(parseDocument(workflow).toJS()) as { on?: unknown };
    if (typeof on === 'object' && on !== null && !Array.isArray(on)) return { ...on };
    return Object.fromEntries([on].flat().map((name) => [String(name), null]));
  } catch {
    // GitHub cannot run it either.
    return {};
  }
}
