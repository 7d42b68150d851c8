import { resolve } from 'node:path';
import { utcStamp } from '../../support/clock.js';
import { formatDuration } from '../../support/duration.js';
import type { Finding } from '../../support/finding.js';
import { plural } from '../../support/text.js';
import { checkPollLogFile } from '../../validate/poll-log/check-file.js';
import type { MemberHealth } from '../../validate/result.js';
import { validate } from '../../validate/validate.js';
import { gapChart } from '../gap-chart.js';
import { cloneInto, teamFolder } from '../locate.js';
import { type Markdown, md, table } from '../markdown.js';
import type { ActionResult, ActionStep } from '../step.js';

export async function validateTeam(step: ActionStep<'validate'>): Promise<ActionResult> {
  const { ctx, inputs } = step;
  if (inputs.pollLog !== undefined) return validatePollLog(step, inputs.pollLog);
  const { dir, origin } = await teamFolder(step);
  if (origin !== undefined) await cloneInto(step, dir, origin);
  const options = { paths: [dir], strict: inputs.strict, members: inputs.liveness };
  const { ok, files, findings, members } = await validate(ctx, options);
  return {
    headline: `${ok ? 'Valid' : 'Not valid'}: ${plural(files, 'file')} checked, ${tally(findings)}`,
    failed: !ok,
    findings,
    summary: [...findingsTable(findings), ...membersReport(members)],
    outputs: { path: dir },
  };
}

async function validatePollLog({ ctx, inputs }: ActionStep, file: string): Promise<ActionResult> {
  const path = resolve(ctx.cwd, file);
  const report = await checkPollLogFile(ctx, file, {
    minSpanMs: inputs.minSpan,
    minGapMs: inputs.minGap,
    maxGapMs: inputs.maxGap,
    maxAgeMs: inputs.maxAge,
  });
  const { findings, cycles, spanMs, longestGapMs, lastScan, gaps } = report;
  const failed = findings.length > 0;
  const row = [timeOf(lastScan), cycles, formatDuration(spanMs), formatDuration(longestGapMs)];
  return {
    headline: `${file} is ${failed ? 'not valid' : 'valid'}: ${plural(cycles, 'cycle')}, ${tally(findings)}`,
    failed,
    findings,
    summary: [
      ...findingsTable(findings),
      table(['Last scan', 'Cycles', 'Span', 'Longest gap'], [row]),
      ...gapChart(gaps),
    ],
    outputs: { path },
  };
}

function tally(findings: Finding[]): string {
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  return `${plural(errors, 'error')}, ${plural(findings.length - errors, 'warning')}`;
}

function findingsTable(findings: Finding[]): Markdown[] {
  const rows = findings.map((f) => [f.severity, `${f.file}:${f.line}:${f.column}`, f.message]);
  return rows.length === 0 ? [] : [table(['Severity', 'Where', 'Finding'], rows)];
}

function membersReport(members: MemberHealth[]): Markdown[] {
  if (members.length === 0) return [];
  const rows = members.map(({ member, state, lastScan, cycles, longestGapMs, costUsd }) => [
    member,
    state,
    timeOf(lastScan),
    cycles,
    formatDuration(longestGapMs),
    costUsd.toFixed(2),
  ]);
  const hasDead = members.some(({ state }) => state === 'dead');
  return [
    table(['Member', 'State', 'Last scan', 'Cycles', 'Longest gap', 'Cost today (USD)'], rows),
    ...(hasDead
      ? [md`**Next:** read the last Launch run of each dead member, then launch or pause it.`]
      : []),
    ...members.flatMap(({ member, gaps }) =>
      gaps.length === 0 ? [] : [md`#### ${member}`, ...gapChart(gaps)],
    ),
  ];
}

function timeOf(ms: number | undefined): string {
  return ms === undefined ? 'never' : utcStamp(ms);
}
