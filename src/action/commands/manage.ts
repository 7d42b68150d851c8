import { own } from '../../support/own.js';
import { addMember, removeMember, setPaused } from '../../team/members.js';
import { addProject } from '../../team/projects.js';
import { deliver } from '../deliver.js';
import { addLabels } from '../labels.js';
import { Links } from '../links.js';
import { locateTeam } from '../locate.js';
import { list, md } from '../markdown.js';
import { accessStep, wakeWorkflowFor } from '../project-steps.js';
import type { ActionResult, ActionStep } from '../step.js';

export async function runAddMember(step: ActionStep<'add-member'>): Promise<ActionResult> {
  const { role, member, name = member ?? role, copy, push } = step.inputs;
  const team = await locateTeam(step);
  const change = await addMember(step.ctx, team, { role, name, copy, push });
  const launch = new Links(step.ctx, team).workflow('Launch');
  return deliver(step, team, change, [md`**Next:** run ${launch} to start ${name}.`]);
}

export async function runRemoveMember(step: ActionStep<'remove-member'>): Promise<ActionResult> {
  const { member, push } = step.inputs;
  const team = await locateTeam(step);
  const change = await removeMember(step.ctx, team, { member, push });
  return deliver(step, team, change, [md`If ${member} is running, it ends at its next scan.`]);
}

export async function runAddProject(step: ActionStep<'add-project'>): Promise<ActionResult> {
  const { project, url, setup, checks, push } = step.inputs;
  const team = await locateTeam(step);
  const known = own(team.config.projects, project);
  const change = await addProject(step.ctx, team, { name: project, url, setup, checks, push });
  const manage = new Links(step.ctx, team).workflow('Manage');
  const again = md`Run ${manage} with \`add-project\`, the project \`${{ markup: project }}\``;
  const isNew = url !== undefined && known?.url === undefined;
  const steps = [
    ...(await addLabels(step, team, change)),
    ...((url ?? known?.url) ? [] : [md`${again} and the \`url\` of its code.`]),
    ...(isNew ? accessStep(step, team, url) : []),
    ...((checks ?? known?.checks)?.length
      ? []
      : [md`${again} and its \`checks\`, such as \`npm test\`. Until then, any code passes.`]),
  ];
  return deliver(step, team, change, [
    ...(steps.length > 0 ? [md`#### Next`, list(steps)] : []),
    ...(isNew ? await wakeWorkflowFor(step, team, url) : []),
  ]);
}

export async function pauseOrResume(step: ActionStep<'pause' | 'resume'>): Promise<ActionResult> {
  const { command, member, push } = step.inputs;
  const team = await locateTeam(step);
  const paused = command === 'pause';
  const change = await setPaused(step.ctx, team, { member, paused, push });
  const links = new Links(step.ctx, team);
  return deliver(step, team, change, [
    paused
      ? md`To undo this, run ${links.workflow('Manage')} with \`resume\`.`
      : md`**Next:** run ${links.workflow('Launch')} to start ${member} now.`,
  ]);
}
