import { evidenceLines, listItems, warningItems } from '../process/evidence-lines.js';
import { evidenceOf } from '../process/evidence.js';
import { inlineCode, outputBlock, quoted, quotedList } from '../process/markdown.js';
import { positionOf } from '../process/position.js';
import type { View } from '../process/view.js';
import type { BranchBase } from '../project/branches.js';
import { changeForReviewer, codeFacts, proofFacts } from '../project/review/gather.js';
import { maskOf } from '../support/mask.js';
import { FolderTrials } from './folder-trials.js';
import type { JobContext } from './job-context.js';
import { ProjectChecks } from './project-checks.js';

/** These speak of the team's own hats and gates. */
const NOT_OF_THEIRS = new Set(['foreign-commits', 'older-report', 'tests', 'effort', 'conflicts']);

/**
 * Runs the checks and the proof on somebody's branch, and adds what they show to the job. Checks
 * that fail are a finding, and no failure of the hat's.
 */
export async function examineBranch(
  { setup, folder, code, place, progress }: JobContext,
  view: View,
  from: BranchBase,
): Promise<void> {
  const { job } = progress.work;
  const { issue, reviewed } = job;
  const position = positionOf(view, issue);
  if (!code || !reviewed || !position) return;
  const { repo } = code;
  const { start: tip, base } = from;
  const work = { process: view.process, issue, children: [], tip, base };
  // The clone of a person who wears the hat is theirs.
  const mayRun = repo.project.checks.length > 0 && folder.isClean;
  const checks = new ProjectChecks(folder, code, place);
  const failed = mayRun ? await checks.checkAndRecord(from) : undefined;
  const { redBase } = failed ? await checks.checkBase(from) : {};
  if (mayRun && !failed && !place.signal.aborted) {
    const due = (await proofFacts(code, work)).proof?.due;
    await new FolderTrials(folder, code, from, place).prove(due ?? []);
  }

  const facts = { ...(await codeFacts(code, work)), documents: [], children: [] };
  const { conflicts, result } = facts.code;
  const evidence = evidenceOf(position, facts, undefined);
  const cause = typeof result === 'object' ? result.cause : undefined;
  const lines = evidenceLines(
    evidence.filter(({ type }) => !NOT_OF_THEIRS.has(type) && (type !== 'checks' || !cause)),
  );
  if (cause)
    lines.warnings.unshift(`**The checks fail on this commit:** ${inlineCode(cause, 300)}`);
  const more = [
    redBase && `The checks fail on ${quoted(base.branch)} too, without this change.`,
    conflicts.length > 0 && `It conflicts with ${quoted(base.branch)} in ${quotedList(conflicts)}.`,
  ].flatMap((line) => line || []);
  const found = [...warningItems(lines), ...listItems([...more, ...lines.facts])].join('\n');
  const { text: masked } = maskOf(setup.ctx.env);
  const output = failed
    ? `\n\nWhat the failed check printed:\n\n${outputBlock(failed.output)}`
    : '';
  progress.save({
    job: {
      ...job,
      findingsOfCode: masked(found),
      facts: masked(found + output),
      ...(await changeForReviewer(code, facts)),
    },
  });
}
