import { utcStamp } from '../support/clock.js';
import { formatDuration, parseDuration } from '../support/duration.js';
import { UsageError } from '../support/errors.js';
import { type Finding, formatFinding } from '../support/finding.js';
import { dollars, plural } from '../support/text.js';
import { checkPollLogFile } from '../validate/poll-log/check-file.js';
import type { PollLogLimits } from '../validate/poll-log/check.js';
import type { MemberHealth, Validation } from '../validate/result.js';
import type { Door } from './door.js';

export interface ValidateFlags {
  strict?: boolean;
  liveness: boolean;
  json?: boolean;
  pollLog?: string;
  minSpan?: string;
  minGap?: string;
  maxGap?: string;
  maxAge?: string;
  maxWork?: string;
}

/** Prints the result, and returns whether it passed. */
export async function runValidate(
  door: Door,
  paths: string[],
  flags: ValidateFlags,
): Promise<boolean> {
  const limits = limitsOf(flags);
  if (flags.pollLog !== undefined) {
    if (paths.length > 0)
      throw new UsageError('--poll-log checks one log. Leave the other paths out.');
    return showPollLog(door, flags.pollLog, limits, flags);
  }
  if (Object.values(limits).some((limit) => limit !== undefined)) {
    throw new UsageError('Time limits are for a poll log. Add --poll-log FILE.');
  }
  const { validate } = await import('../validate/validate.js');
  const strict = flags.strict ?? false;
  const result = await validate(door.ctx, { paths, strict, members: flags.liveness });
  if (flags.json) door.printJson(result);
  else showValidation(door, result);
  return result.ok;
}

function limitsOf(flags: ValidateFlags): PollLogLimits {
  const limit = (text: string | undefined, flag: string): number | undefined =>
    text === undefined ? undefined : parseDuration(text, flag);
  return {
    minSpanMs: limit(flags.minSpan, '--min-span'),
    minGapMs: limit(flags.minGap, '--min-gap'),
    maxGapMs: limit(flags.maxGap, '--max-gap'),
    maxAgeMs: limit(flags.maxAge, '--max-age'),
    workMs: limit(flags.maxWork, '--max-work'),
  };
}

async function showPollLog(
  door: Door,
  file: string,
  limits: PollLogLimits,
  { json }: ValidateFlags,
): Promise<boolean> {
  const report = await checkPollLogFile(door.ctx, file, limits);
  const ok = report.findings.length === 0;
  if (json) {
    door.printJson({ ok, ...report });
    return ok;
  }
  showFindings(door, report.findings);
  const figures = [
    `${plural(report.cycles, 'cycle')} over ${formatDuration(report.spanMs)}`,
    `longest gap ${formatDuration(report.longestGapMs)}`,
    ...(report.lastScan === undefined ? [] : [`last scan ${utcStamp(report.lastScan)}`]),
  ];
  door.print(`${file} is ${ok ? 'valid' : 'not valid'}: ${figures.join(', ')}.`);
  return ok;
}

function showValidation(door: Door, { ok, files, findings, members }: Validation): void {
  showFindings(door, findings);
  for (const member of members) door.print(describeMember(member));
  const counts = (['error', 'warning'] as const).flatMap((severity) => {
    const { length } = findings.filter((finding) => finding.severity === severity);
    return length > 0 ? [plural(length, severity)] : [];
  });
  const verdict = ok ? 'Valid' : 'Not valid';
  door.print(`${verdict}: ${counts.join(' and ') || 'no findings'} in ${plural(files, 'file')}.`);
}

function showFindings(door: Door, findings: Finding[]): void {
  for (const finding of findings) {
    door.print(formatFinding({ ...finding, message: `${finding.severity}: ${finding.message}` }));
  }
}

function describeMember({
  member,
  state,
  lastScan,
  cycles,
  longestGapMs,
  costUsd,
}: MemberHealth): string {
  if (lastScan === undefined) return `${member}: ${state}`;
  const figures = [
    `last scan ${utcStamp(lastScan)}`,
    plural(cycles, 'cycle'),
    `longest gap ${formatDuration(longestGapMs)}`,
    `${dollars(costUsd)} today`,
  ];
  return `${member}: ${state}; ${figures.join(', ')}`;
}
