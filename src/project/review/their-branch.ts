// Reads somebody's branch or pull request, and writes nothing but a review.
import parseDiff from 'parse-diff';
import { historyOf } from '../../history/history.js';
import type { Reviewed } from '../../history/reviewed.js';
import { type Forge, type OpenPull, orRefusal, Refusal } from '../../hosts/forge.js';
import { askToAdmitCode, askWhatToReview, nameToReview } from '../../process/branch-review.js';
import { reviewOf } from '../../process/findings.js';
import { quoted } from '../../process/markdown.js';
import type { Findings, Job, PlannedStep } from '../../process/next.js';
import { isTrusted } from '../../process/people.js';
import type { Position } from '../../process/position.js';
import { ignoreUserError } from '../../support/errors.js';
import { maskOf } from '../../support/mask.js';
import { truncate } from '../../support/text.js';
import { visibleBody } from '../../support/visible-text.js';
import { type BranchBase, issueOf, newBranch, type Tip } from '../branches.js';
import type { ProjectRepo } from '../project-repo.js';
import { DIFF, forkPoint, hasCommit } from './changes.js';

const MAX_DESCRIPTION = 10_000;

/** A project's clone, and its pull requests. */
interface Code {
  repo: ProjectRepo;
  pulls: { forge: Forge };
}

type Found = { reviewed: Reviewed; description?: string | undefined } | { problem: string };

/** `name` is a branch, or the number or URL of an open pull request. A branch goes by its pull request, if it has one. */
export async function findReviewed(
  { repo, pulls: { forge } }: Code,
  name: string,
  approvers: readonly string[],
): Promise<Found> {
  const { main, all } = await repo.branches();
  const tipOf = (wanted: string): Tip | undefined => all.find(({ branch }) => branch === wanted);
  const tip = tipOf(name) ?? tipOf(branchIn(name));
  const open = await orRefusal(forge.listOpen());
  const pull = (open instanceof Refusal ? [] : open).find((each) =>
    tip ? each.head === tip.branch : isNamed(each, name),
  );
  const commit = tip?.commit ?? pull?.commit;
  if (commit === undefined) {
    const what = forge.hasPulls ? 'branch or open pull request' : 'branch';
    const fix = open instanceof Refusal ? open.message : 'A branch must be pushed first.';
    return { problem: `${quoted(repo.project.name)} has no ${what} ${quoted(name)}. ${fix}` };
  }
  const base = (pull && tipOf(pull.base)) ?? main;
  if (!pull) return { reviewed: { name, commit, base, isStrangers: false } };
  const author = await pull.author();
  const isTeams = issueOf(pull.head ?? '') !== undefined;
  const isWriters = isTrusted(author, approvers);
  const isStrangers = pull.head === undefined || !(isTeams || isWriters);
  return {
    reviewed: { name, commit, base, isStrangers, pull: { number: pull.number, url: pull.url } },
    // An approval is for a commit, not for the text. And anyone can open one for a branch of the team's.
    description:
      isStrangers || !isWriters
        ? undefined
        : truncate(visibleBody({ body: pull.text, author }), MAX_DESCRIPTION),
  };
}

/** People also type a branch as git shows it. */
export function branchIn(name: string): string {
  return name.replace(/^(origin|refs\/heads)\//, '');
}

/** Whether `name` is a pull request's number, address or branch. */
export function isNamed(
  { number, url, head }: Pick<OpenPull, 'number' | 'url'> & Partial<OpenPull>,
  name: string,
): boolean {
  if (name === head) return true;
  const address = `${name.toLowerCase().replace(/[?#].*/, '')}/`;
  return name.replace(/^#/, '') === String(number) || address.startsWith(`${url.toLowerCase()}/`);
}

/** The job with the commit that it reviews, or the step that asks a person first. */
export async function withTheirBranch(
  code: Code | undefined,
  position: Position,
  job: Job,
): Promise<Job | PlannedStep> {
  const { issue, view } = position;
  const name = nameToReview(issue, view.approvers);
  const ask = (cause: string): PlannedStep => askWhatToReview(position, cause);
  if (!code) return ask('This has no project with a `url`. Add one to botminter.yml.');
  if (name === undefined) return ask('This does not say what is to be reviewed.');
  const { repo } = code;
  let found = await findReviewed(code, name, view.approvers);
  const earlier = historyOf(issue).findLast(({ reviewed }) => reviewed?.name === name)?.reviewed;
  // A follow-up can be answered after the branch is gone, or merged.
  if ('problem' in found && earlier) found = { reviewed: earlier };
  if ('problem' in found) return ask(found.problem);
  const request = askToAdmitCode(position, found.reviewed);
  if (request) return request;
  const reviewed = earlier?.commit === found.reviewed.commit ? earlier : found.reviewed;
  const { commit, base } = reviewed;
  if (!(await hasCommit(repo, commit)) || !(await hasCommit(repo, base.commit)))
    return ask(`Commit \`${commit.slice(0, 12)}\` of ${quoted(name)} cannot be fetched.`);
  if (await repo.contains(base.commit, commit))
    return ask(`${quoted(name)} has no commit that ${quoted(base.branch)} lacks.`);
  const { isStrangers } = found.reviewed;
  return { ...job, reviewed: { ...reviewed, isStrangers }, description: found.description };
}

/** The checkout's branch has the issue's name, so that nothing could be pushed under the person's. */
export async function baseOfReview(
  repo: ProjectRepo,
  issue: number,
  { commit, base }: Reviewed,
): Promise<BranchBase> {
  const { main } = await repo.branches();
  const start = { branch: 'botminter/reviewed', commit };
  await repo.fetch(main, base, start);
  return { start: newBranch(issue, start), base, main };
}

/** Safe to repeat. The findings are on the issue already, so a refusal is only a warning. */
export async function sendFindings({ repo, pulls }: Code, findings: Findings): Promise<void> {
  const { pull } = findings.reviewed;
  if (!pull) return;
  const shown = await linesInDiff(repo, findings.reviewed);
  const review = reviewOf(
    { ...findings, comment: maskOf(repo.ctx.env).text(findings.comment) },
    (path, line) => shown.has(`${line} ${path}`),
  );
  const answer = await orRefusal(pulls.forge.review(pull.number, review));
  if (answer instanceof Refusal)
    repo.ctx.report.warn(
      `#${findings.issue} has the findings, and ${pull.url} not. ${answer.message}`,
    );
}

/** The lines of the new files that a pull request shows: the changed ones, and three around them. */
async function linesInDiff(repo: ProjectRepo, { commit, base }: Reviewed): Promise<Set<string>> {
  if (!(await hasCommit(repo, commit)) || !(await hasCommit(repo, base.commit))) return new Set();
  const fork = await forkPoint(repo, commit, base.commit);
  const args = ['-c', 'core.quotePath=false', ...DIFF, '-U3', '--find-renames', fork, commit, '--'];
  const diff = await repo.git.run(args).catch(ignoreUserError);
  return new Set(
    parseDiff(diff).flatMap(({ to, chunks }) =>
      chunks.flatMap(({ newStart, newLines }) =>
        Array.from({ length: newLines }, (_, at) => `${newStart + at} ${String(to)}`),
      ),
    ),
  );
}
