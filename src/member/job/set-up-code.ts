import type { Job } from '../../process/next.js';
import type { CheckFailure } from '../../run/checks.js';
import type { PromptPart } from '../../run/prompt.js';
import { UserError } from '../../support/errors.js';
import { withAnySignal } from '../../support/signals.js';
import { fenced, oneLine } from '../../support/text.js';
import type { BranchBase } from '../code/branches.js';
import type { JobContext } from './job-context.js';

/**
 * Checks out a job's code and runs the project's setup. Where that fails on the base too, no
 * hat is paid. Otherwise it is an earlier hat's doing, which this one is told of.
 */
export async function setUpCode(
  { setup, folder, code, cancel }: JobContext,
  { issue, hat }: Job,
  base: BranchBase,
): Promise<PromptPart[]> {
  if (!code) return [];
  const commits = { before: base.start.commit };
  const about = { member: setup.member, issue: issue.number, hat, commits };
  const setUp = (from: BranchBase): Promise<CheckFailure | undefined> =>
    withAnySignal([setup.signal, cancel], (signal) =>
      folder.layOutCode(code, from, { workspace: setup.workspaceDir, about, signal }),
    );
  const isOver = (): boolean => setup.signal.aborted || cancel.aborted;
  let failure = await setUp(base);
  if (!failure || isOver()) return [];
  const start = { ...base.start, commit: base.base.commit };
  const onBase = start.commit === base.start.commit ? failure : await setUp({ ...base, start });
  if (onBase && !isOver()) {
    const said = oneLine(onBase.output.slice(-300));
    throw new UserError(
      `${onBase.reason} That is on ${base.base.branch}, so no hat starts. Fix it there, or change projects.${code.repo.project.name}.setup in botminter.yml.${said && ` It ended in: ${said}`}`,
    );
  }
  failure = await setUp(base);
  if (!failure || isOver()) return [];
  const text = `${failure.reason} It must pass before the checks can.\n\n${fenced('text', failure.output)}`;
  return [{ title: "The project's setup fails on this branch", scope: 'process', text }];
}
