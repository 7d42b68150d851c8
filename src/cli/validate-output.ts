import { utcStamp } from '../support/clock.js';
import { formatDuration, parseDuration } from '../support/duration.js';
import { plural } from '../support/text.js';
import { formatFinding } from '../support/finding.js';
import { checkPollLogFile } from '../validate/poll-log/check-file.js';
import type { Door } from './door.js';

export interface ValidateFlags {
  pollLog: string;
  minSpan?: string;
  minGap?: string;
  maxGap?: string;
  maxAge?: string;
  maxWork?: string;
  json?: boolean;
}

/** Prints the result, and returns whether it passed. */
export async function runValidate(door: Door, flags: ValidateFlags): Promise<boolean> {
  const limit = (text: string | undefined, flag: string): number | undefined =>
    text === undefined ? undefined : parseDuration(text, flag);
  const report = await checkPollLogFile(door.ctx, flags.pollLog, {
    minSpanMs: limit(flags.minSpan, '--min-span'),
    minGapMs: limit(flags.minGap, '--min-gap'),
    maxGapMs: limit(flags.maxGap, '--max-gap'),
    maxAgeMs: limit(flags.maxAge, '--max-age'),
    workMs: limit(flags.maxWork, '--max-work'),
  });
  const ok = report.findings.length === 0;
  if (flags.json) {
    door.printJson({ ok, ...report });
    return ok;
  }
  for (const finding of report.findings) door.print(formatFinding(finding));
  const figures = [
    `${plural(report.cycles, 'cycle')} over ${formatDuration(report.spanMs)}`,
    `longest gap ${formatDuration(report.longestGapMs)}`,
    ...(report.lastScan === undefined ? [] : [`last scan ${utcStamp(report.lastScan)}`]),
  ];
  door.print(`${flags.pollLog} is ${ok ? 'valid' : 'not valid'}: ${figures.join(', ')}.`);
  return ok;
}
