// Reads what a project's CI runs for each change, as far as that means the same outside CI.
import { parse as parseYaml } from 'yaml';
import * as z from 'zod';
import { shellQuote } from '../../support/shell.js';
import { parsed, type ProjectFiles } from './project-files.js';

const WORKFLOW = /^\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml$/;
const MAX_WORKFLOWS = 50;
/** One program with its arguments, with no variable, pipe or redirection. */
const PLAIN =
  /^(?!(?:cd|pushd|export|source|if|for|while|case)\b)(?:\.\/)?\w[^$`;&|<>\\#\p{C}]{0,300}$/u;
const ALWAYS = /^(\$\{\{)? *(always\(\)|! *cancelled\(\)|success\(\)) *(\}\})?$/;
/** The condition of a job that does not run for each change. */
const SELDOM = /label|tags|^\W*false\W*$|\bref(_name)? *==|== *'(schedule|workflow_\w+|release)'/;

const setting = z.preprocess((it) => it ?? '', z.coerce.string());
const variables = z.record(z.string(), setting).catch({});
const folder = z.string().optional();
const defaults = z
  .object({ run: z.object({ 'working-directory': folder }) })
  .optional()
  .catch(undefined);
const shared = {
  if: z.coerce.string().optional(),
  'continue-on-error': z.unknown().optional(),
  env: variables,
};
const stepSchema = z.object({
  ...shared,
  run: z.coerce.string().optional(),
  'working-directory': folder,
});
const jobSchema = z.object({
  ...shared,
  defaults,
  environment: z.unknown().optional(),
  'runs-on': z.unknown().optional(),
  services: z.record(z.string(), z.unknown()).catch({}),
  steps: z.array(stepSchema).default([]),
});
const workflowSchema = z.object({
  on: z.unknown(),
  env: variables,
  defaults,
  jobs: z.record(z.string(), jobSchema),
});

interface CiCommand {
  /** The folder that it runs in, or '' for the root. */
  dir: string;
  /** Its variables, as a shell sets them before a command. */
  env: string;
  command: string;
}

export interface CiJob {
  file: string;
  services: string[];
  commands: CiCommand[];
}

/** The likeliest to run the tests come first. */
export async function readCiJobs(
  files: ProjectFiles,
  onError: (error: unknown) => undefined,
): Promise<CiJob[]> {
  const found: (CiJob & { rank: number })[] = [];
  const parse = (text: string): unknown => parseYaml(text, { logLevel: 'error' });
  for (const file of [...files.paths].filter((it) => WORKFLOW.test(it)).slice(0, MAX_WORKFLOWS)) {
    const workflow = await parsed(files, file, parse, workflowSchema).catch(onError);
    if (!workflow || !runsForChanges(workflow.on)) continue;
    for (const [id, job] of Object.entries(workflow.jobs)) {
      const isElsewhere = /windows|macos/i.test(JSON.stringify(job['runs-on'] ?? ''));
      const isOptional = job['continue-on-error'] === true || SELDOM.test(job.if ?? '');
      if (isElsewhere || isOptional || job.environment !== undefined) continue;
      const env = { ...workflow.env, ...job.env };
      const dir = (job.defaults ?? workflow.defaults)?.run['working-directory'];
      const commands = job.steps.flatMap((step) => commandsOf(step, env, dir));
      const isMain = /\/(ci|tests?|main|build)\.\w+$/i.test(file);
      const rank = 2 * Number(/^(unit[-_]?)?(tests?|ci|build)$/i.test(id)) + Number(isMain);
      found.push({ file, services: Object.keys(job.services), commands, rank });
    }
  }
  return found.sort((a, b) => b.rank - a.rank);
}

function runsForChanges(on: unknown): boolean {
  const isMap = typeof on === 'object' && on !== null && !Array.isArray(on);
  const events = isMap ? Object.keys(on) : [on].flat();
  const isForTags = /"push":\{"tags":\[[^\]]*\]\}/.test(JSON.stringify(on ?? ''));
  return events.includes('pull_request') || (events.includes('push') && !isForTags);
}

function commandsOf(
  step: z.infer<typeof stepSchema>,
  jobEnv: Record<string, string>,
  jobDir = '',
): CiCommand[] {
  const isOptional = step['continue-on-error'] === true || !ALWAYS.test(step.if ?? 'always()');
  const dir = (step['working-directory'] ?? jobDir).replace(/^\.(\/|$)|\/$/g, '');
  // Of another's secret or matrix we know nothing.
  if (isOptional || Object.values(step.env).some((value) => value.includes('${{'))) return [];
  const env = Object.entries({ ...jobEnv, ...step.env })
    .filter(([name, value]) => /^[A-Za-z_]\w*$/.test(name) && !/\$|\p{C}/u.test(value))
    .map(([name, value]) => `${name}=${shellQuote(value)} `)
    .join('');
  const lines = (step.run ?? '')
    .replaceAll('\\\n', ' ')
    .split(/\n|&&/)
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'));
  // What follows any other line may depend on it.
  const end = lines.findIndex((line) => !PLAIN.test(line) || !hasPairedQuotes(line));
  return lines.slice(0, end < 0 ? undefined : end).map((command) => ({ dir, env, command }));
}

function hasPairedQuotes(line: string): boolean {
  return !/['"]/.test(line.replace(/'[^']*'|"[^"]*"/g, ''));
}
