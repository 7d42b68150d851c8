// `audit --rules`: what the rules would have made of the changes that were put to people.
import { join } from 'node:path';
import type { Issue } from '../../board/board.js';
import { isMadeConfined } from '../../history/commits.js';
import { type Entry, historyOf } from '../../history/history.js';
import { type Reversal, revertedIssues } from '../../history/reverts.js';
import { requestId } from '../../history/step.js';
import { openProject } from '../../operator/session.js';
import { type Candidate, tryRules } from '../../process/rules.js';
import { projectOf } from '../../process/view.js';
import { readCommits } from '../../project/commit-log.js';
import type { ProjectRepo } from '../../project/project-repo.js';
import { changedFiles, forkPoint, hasCommit } from '../../project/review/changes.js';
import { UserError } from '../../support/errors.js';
import { TEAM_CONFIG_FILE } from '../../support/file-names.js';
import { readText } from '../../support/files.js';
import { maskedData } from '../../support/mask.js';
import { parseTeamConfig } from '../../team/team-config.js';
import type { TeamSource } from '../team-source.js';

/** What became of a proposal. `superseded`: the gate asked again before anybody decided. */
type Fate = 'approved' | 'rejected' | 'reverted' | 'closed' | 'superseded' | 'waiting';

interface PastProposal {
  issue: number;
  title: string;
  commit: string;
  fate: Fate;
}

export interface RuleTrial {
  since: string;
  /** The proposals to merge code that were tried. */
  proposals: number;
  /** Those that were not, as their evidence or their commit is not on record. */
  untried: number;
  rules: {
    name: string;
    passed: PastProposal[];
    /** Of its kinds and projects. */
    refused: (PastProposal & { objection: string })[];
  }[];
  problems: string[];
}

export async function tryRulesOnPast(source: TeamSource, since: string): Promise<RuleTrial> {
  const look = await source.look();
  const { view, config } = look;
  if (!view) throw new UserError('The team has no process.yml, so it has no gates to audit.');
  const file = join(source.team.dir, TEAM_CONFIG_FILE);
  const text = await readText(file);
  const { auto_approve: rules } = text === undefined ? config : parseTeamConfig(text, file);
  if (Object.keys(rules).length === 0) {
    throw new UserError(
      `${TEAM_CONFIG_FILE} has no rule to try. Write one, such as auto_approve: { docs: { paths: ['docs/**'] } }. You need not commit it.`,
    );
  }
  const issues = await source.issuesSince(look, since);
  const reverted = revertedIssues(issues);
  const repos = new Map<string | undefined, ProjectRepo | undefined>();
  const trial: RuleTrial = {
    ...{ since, proposals: 0, untried: 0 },
    rules: Object.keys(rules).map((name) => ({ name, passed: [], refused: [] })),
    problems: [...look.problems, ...look.snapshot.problems],
  };
  for (const issue of issues.toSorted((a, b) => a.number - b.number)) {
    for (const request of historyOf(issue)) {
      const { commit, target } = request.proposal ?? {};
      if (request.type !== 'request' || commit === undefined || target?.merges === false) continue;
      if (request.comment.createdAt < since) continue;
      const project = target?.project ?? projectOf(view, issue);
      if (!repos.has(project)) repos.set(project, await fetched(openProject(look, project)));
      const children = issues.filter(({ parent }) => parent === issue.number);
      const candidate = await candidateAt(repos.get(project), [issue, ...children], request);
      trial[candidate ? 'proposals' : 'untried']++;
      const past = {
        issue: issue.number,
        title: issue.title,
        commit,
        fate: fateOf(issue, request, reverted.get(issue.number)),
      };
      for (const { rule, objection } of candidate ? tryRules(rules, candidate) : []) {
        const row = trial.rules.find(({ name }) => name === rule.name);
        if (objection === undefined) row?.passed.push(past);
        else row?.refused.push({ ...past, objection });
      }
    }
  }
  return maskedData(trial, (await source.mask()).strict);
}

async function fetched(repo: ProjectRepo | undefined): Promise<ProjectRepo | undefined> {
  await repo?.fetch((await repo.branches()).main);
  return repo;
}

/** The issue and its change as the gate had them. */
async function candidateAt(
  repo: ProjectRepo | undefined,
  [whole, ...children]: [Issue, ...Issue[]],
  { proposal, index, from: at = '', kind = '' }: Entry<'request'>,
): Promise<Candidate | undefined> {
  const { commit = '', target, evidence } = proposal;
  if (!repo || !target || !evidence) return undefined;
  if (!(await hasCommit(repo, commit)) || !(await hasCommit(repo, target.base))) return undefined;
  const issue = { ...whole, comments: whole.comments.slice(0, index) };
  const adds = await readCommits(repo.git, commit, target.base);
  return {
    ...{ issue, history: historyOf(issue), at, kind, project: target.project, evidence },
    text: proposal.text,
    files: await changedFiles(repo.git, await forkPoint(repo, commit, target.base), commit),
    isMadeConfined: isMadeConfined(adds, [issue, ...children]),
  };
}

function fateOf(issue: Issue, request: Entry, reversals: Reversal[] = []): Fate {
  const later = historyOf(issue).filter(({ n }) => n > request.n);
  const next = later.find(({ type }) => type === 'verdict' || type === 'request');
  if (!next) return issue.state === 'closed' ? 'closed' : 'waiting';
  if (reversals.some(({ step }) => step === next.n)) return 'reverted';
  const { verdict, request: answered = requestId(request) } = next.decision ?? {};
  return verdict !== undefined && answered === requestId(request) ? verdict : 'superseded';
}
