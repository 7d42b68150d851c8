import { join } from 'node:path';
import { checkedResult, checksFor } from '../../loop/checks.js';
import { cursorAtEnd, readEvents } from '../../loop/events/reader.js';
import { currentEventsFile } from '../../loop/events/file.js';
import type { HatResult } from '../../loop/supervisor.js';
import type { HatEnding } from '../../process/conclude.js';
import type { Job } from '../../process/next.js';
import { UserError } from '../../support/errors.js';
import { readText } from '../../support/files.js';
import { redactor } from '../../support/secrets.js';
import { oneLine, truncate } from '../../support/text.js';
import { loadMemberLoop } from '../team-sync.js';
import type { ScannerSetup } from '../scanner.js';
import type { Assignment } from './assignment.js';
import type { Codebase } from '../code/codebase.js';
import { REPORT_FILE } from './issue-prompt.js';
import { TeamCheckout } from './team-files.js';

export const CUT_OFF: HatResult = { kind: 'interrupted', reason: 'its member was cut off' };

/** Notes how things stand before a hat, so that any later process can tell what it did. */
export async function markStart(
  { ctx, workspaceDir }: ScannerSetup,
  job: Job,
): Promise<NonNullable<Assignment['started']>> {
  const eventsFile = currentEventsFile(workspaceDir);
  const team = new TeamCheckout(ctx, workspaceDir);
  const teamHead = await team.head();
  return {
    eventsFile,
    cursor: cursorAtEnd(eventsFile),
    teamHead,
    setAside: teamHead && job.writes.length > 0 ? await team.setAsideSince(teamHead) : undefined,
  };
}

/** A hat's turn as the process is to judge it. `dropped` is what it may not publish. */
export async function attemptOf(
  setup: ScannerSetup,
  job: Job,
  result: HatResult,
  dropped: string[],
): Promise<HatEnding | undefined> {
  if (dropped.length > 0) {
    const paths = truncate(oneLine(dropped.join(', ')), 300);
    setup.ctx.report.warn(`These changes of ${job.hat} in team-repo/ are not published: ${paths}`);
  }
  if (result.kind === 'interrupted') return undefined;
  if (result.kind === 'failed') return masked(setup, result);
  const unfit = dropped.find((path) => job.writes.includes(path));
  if (unfit)
    return {
      kind: 'failed',
      reason: `${unfit} must be a plain file of at most 1 MiB, with no secret in it`,
    };
  try {
    const report = await readText(join(setup.workspaceDir, REPORT_FILE));
    return masked(setup, { ...result, report });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { kind: 'failed', reason: error.message };
  }
}

/** The result of a hat whose member died before it could conclude. An outcome was paid for. */
export async function resultLeftBehind(
  setup: ScannerSetup,
  { job, started }: Assignment,
  code: Codebase | undefined,
): Promise<HatResult> {
  const events = started ? readEvents(started.eventsFile, started.cursor).events : [];
  if (!events.some(({ topic }) => topic.startsWith('outcome.'))) return CUT_OFF;
  const { ctx, workspaceDir: workspace, signal } = setup;
  const { config } = await loadMemberLoop(ctx, workspace);
  const checks = checksFor(config, job.hat, workspace, job.checks ? code?.checks : []);
  const result = await checkedResult(ctx, events, checks, { workspace, signal });
  if (signal.aborted) throw new UserError('Stopped before the checks had finished.');
  return result;
}

/** All of an attempt may end up in a comment. */
function masked({ ctx }: ScannerSetup, attempt: HatEnding): HatEnding {
  const mask = redactor(ctx.env);
  const json = JSON.stringify(attempt, (_, value: unknown) =>
    typeof value === 'string' ? mask(value) : value,
  );
  return JSON.parse(json) as HatEnding;
}
