import { join } from 'node:path';
import { githubServer, hasApp, repositoryAt } from '../../hosts/github/server.js';
import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import { PROCESS_FILE } from '../../support/file-names.js';
import { exists } from '../../support/files.js';
import { checkName } from '../../support/names.js';
import { oneLine } from '../../support/text.js';
import { type Adoption, describeAdoption, planAdoption } from '../../team/adopt/adoption.js';
import type { TeamChange } from '../../team/change/change-team.js';
import { initInCheckout, initTeam, type MintedTeam } from '../../team/init.js';
import { addMember } from '../../team/members.js';
import { chooseProfile } from '../../team/template/own-profile.js';
import { type Profile, resolveProfile } from '../../team/template/profile.js';
import { roleNames } from '../../team/template/roles.js';
import { openCheckout, openTeam, type Team } from '../../team/team.js';
import { createIfMissing } from '../create-repository.js';
import { deliver } from '../deliver.js';
import { addLabels } from '../labels.js';
import { Links } from '../links.js';
import { cloneInto, teamFolder, repositoryOf } from '../locate.js';
import { list, type Markdown, md } from '../markdown.js';
import { accessStep, PROJECT_TOKEN, wakeWorkflowFor } from '../project-steps.js';
import type { ActionResult, ActionStep } from '../step.js';
import { workflowsToCommit, withWorkflowsIfAllowed } from '../workflow-files.js';

export async function init(step: ActionStep<'init'>): Promise<ActionResult> {
  const { ctx, inputs } = step;
  const profile = await checkedProfile(step);
  const adoption = await planAdoption(ctx, inputs);
  const { dir, origin } = await teamFolder(step);
  if (origin !== undefined) {
    if (inputs.push && inputs.repository !== undefined)
      await createIfMissing(step, inputs.repository);
    await cloneInto(step, dir, origin);
  }
  const minted = await mint(step, dir, profile, adoption);
  const team = await openTeam(ctx, dir);
  const change = await withFirstMember(step, team, minted);
  const boardSteps = await addLabels(step, team, minted);

  const links = new Links(ctx, team);
  const message = minted.message.replace(dir, repositoryOf(ctx, team) ?? dir);
  const workflows = workflowsToCommit(minted.withheld, (path, text) => links.newFile(path, text));
  const chosen = describeAdoption(adoption);
  const hasProcess = profile.files.has(PROCESS_FILE);
  const { project, board } = adoption;
  const isApart = board && !(project && isSameRepo(ctx, project.url, board.repository));
  const urls = [project?.url, isApart && `${githubServer(ctx.env)}/${board.repository}`];
  const wakers = await Promise.all(
    urls.map(async (url) => (url ? wakeWorkflowFor(step, team, url) : [])),
  );
  for (const line of [...chosen, minted.budgets]) ctx.report.info(line);
  return deliver(step, team, { ...change, message }, [
    ...(chosen.length > 0 ? [md`#### Adopted`, list(chosen)] : []),
    md`${minted.budgets}`,
    md`#### Next`,
    list([
      ...(workflows.length > 0 ? [md`Commit the workflow files below.`] : []),
      ...boardSteps,
      ...nextSteps(step, team, { roles: minted.roles, hasProcess }, adoption),
    ]),
    ...workflows,
    ...wakers.flat(),
  ]);
}

/** Refuses bad input before a repo is created for it. */
async function checkedProfile({ ctx, inputs }: ActionStep<'init'>): Promise<Profile> {
  if (inputs.project !== undefined) checkName(inputs.project, 'project');
  const { name, skeletons } = await chooseProfile(ctx, inputs.profile);
  const profile = resolveProfile(skeletons, name);
  const roles = roleNames({ profile, ownRoles: new Map() });
  if (inputs.role !== undefined && !roles.includes(inputs.role)) {
    throw new UserError(
      `Profile '${name}' has no role '${oneLine(inputs.role)}'. Available roles: ${roles.join(', ')}`,
    );
  }
  return profile;
}

async function mint(
  step: ActionStep<'init'>,
  dir: string,
  { files }: Profile,
  adoption: Adoption,
): Promise<MintedTeam> {
  const { ctx } = step;
  const { profile, project, branch, push, board, sandbox } = step.inputs;
  // A runner's disk does not last.
  const transcripts = 'home' as const;
  const options = {
    repo: dir,
    profile,
    project,
    branch,
    push,
    board,
    sandbox,
    transcripts,
    adoption,
  };
  if (!(await exists(join(dir, '.git')))) return initTeam(ctx, options);

  const checkout = await openCheckout(ctx, dir);
  // With labels for a board, the team's human needs nothing but a browser.
  if (files.has(PROCESS_FILE) && repositoryAt(ctx.env, checkout.home.url))
    options.board ??= 'github';
  return withWorkflowsIfAllowed(step, checkout, ({ workflows }) =>
    initInCheckout(ctx, { ...options, workflows }),
  );
}

async function withFirstMember(
  { ctx, inputs: { role } }: ActionStep<'init'>,
  team: Team,
  minted: TeamChange,
): Promise<TeamChange> {
  if (role === undefined) return minted;
  const hired = await addMember(ctx, team, { role, push: minted.pushed });
  const files = [...minted.files, ...hired.files].sort();
  return { ...hired, files, refusal: minted.refusal ?? hired.refusal };
}

function nextSteps(
  step: ActionStep<'init'>,
  team: Team,
  { roles, hasProcess }: { roles: string[]; hasProcess: boolean },
  { project, board }: Adoption,
): Markdown[] {
  const { ctx, inputs } = step;
  const links = new Links(ctx, team);
  const manage = links.workflow('Manage');
  const secret = links.page('Add the secret', 'settings/secrets/actions/new');
  const runner = links.page('Add a runner', 'settings/actions/runners/new');
  const variable = links.page('set the variable', 'settings/variables/actions/new');
  const isApp = hasApp(ctx.env);
  const unhired = roles.filter((role) => role !== inputs.role);
  const isCovered = project && board && isSameRepo(ctx, project.url, board.repository);
  const steps = [
    isApp &&
      md`${secret} \`BOTMINTER_APP_PRIVATE_KEY\` and ${variable} \`BOTMINTER_APP_ID\`, unless this repo has them.`,
    // Under a process, an issue stops at the first status whose role nobody has.
    unhired.length > 0 && hasProcess
      ? md`Run ${manage} with \`add-member\`, once for each \`role\`: ${unhired.join(', ')}.`
      : inputs.role === undefined &&
        md`Run ${manage} with \`add-member\` and a role: ${roles.join(', ')}.`,
    !project &&
      md`Run ${manage} with \`add-project\`, ${inputs.project === undefined ? '' : md`the project ${inputs.project}, `}the \`url\` of the code to work on, and its \`checks\`, such as \`npm test\`.`,
    !project && !isApp && md`${secret} ${PROJECT_TOKEN}.`,
    board &&
      !isApp &&
      md`${secret} \`BOTMINTER_TOKEN\`: a token for this repo and ${board.repository}, with write access to Contents, Issues and Pull requests, and read access to Actions and Commit statuses.`,
    ...(project && (isApp || !isCovered) ? accessStep(step, team, project.url) : []),
    md`${secret} \`ANTHROPIC_API_KEY\` or \`CLAUDE_CODE_OAUTH_TOKEN\`.`,
    md`${runner} for each member, or ${variable} \`BOTMINTER_HOSTED\` to \`true\`.`,
    md`Run ${links.workflow('Launch')}.`,
    board
      ? md`Give an issue of ${board.repository} the label ${board.label}.`
      : team.config.board === 'github' &&
        md`${links.page('Open an issue', 'issues/new')} that says what you want. When the team asks for your review, reply \`Approved\`.`,
  ];
  return steps.filter((each) => typeof each === 'object');
}

function isSameRepo({ env }: Context, url: string, repository: string): boolean {
  const at = repositoryAt(env, url);
  return at !== undefined && `${at.owner}/${at.repo}`.toLowerCase() === repository.toLowerCase();
}
