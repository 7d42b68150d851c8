import type { Job } from '../../process/next.js';
import type { PromptPart } from '../../run/prompt.js';
import { UserError } from '../../support/errors.js';
import { withAnySignal } from '../../support/signals.js';
import { fenced } from '../../support/text.js';
import type { BranchBase } from '../code/project-repo.js';
import type { JobContext } from './job-context.js';

/**
 * Checks out a job's code and runs the project's setup. Where that fails on the project's own
 * branch, no hat is paid. On an issue's it may be an earlier hat's doing, which this one is told of.
 */
export async function setUpCode(
  { setup, folder, code, cancel }: JobContext,
  { issue, hat }: Job,
  base: BranchBase,
): Promise<PromptPart[]> {
  if (!code) return [];
  const commits = { before: base.start.commit };
  const about = { member: setup.member, issue: issue.number, hat, commits };
  const failure = await withAnySignal([setup.signal, cancel], (signal) =>
    folder.layOutCode(code, base, { workspace: setup.workspaceDir, about, signal }),
  );
  if (!failure || setup.signal.aborted || cancel.aborted) return [];
  if (base.start.commit === base.base.commit) {
    throw new UserError(
      `${failure.reason} That is on ${base.base.branch}, so no hat starts. Fix it there, or change projects.${code.repo.project.name}.setup in botminter.yml.`,
    );
  }
  const text = `${failure.reason} It must pass before the checks can.\n\n${fenced('text', failure.output)}`;
  return [{ title: "The project's setup fails on this branch", scope: 'process', text }];
}
