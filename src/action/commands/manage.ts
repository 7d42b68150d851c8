import { addMember, removeMember, setPaused } from '../../team/members.js';
import { addProject } from '../../team/projects.js';
import { deliver } from '../deliver.js';
import { addLabels } from '../labels.js';
import { Links } from '../links.js';
import { locateTeam } from '../locate.js';
import { md } from '../markdown.js';
import type { ActionResult, ActionStep } from '../step.js';

export async function hire(step: ActionStep<'add-member'>): Promise<ActionResult> {
  const { role, member, name = member ?? role, push } = step.inputs;
  const team = await locateTeam(step);
  const change = await addMember(step.ctx, team, { role, name, push });
  const launch = new Links(step.ctx, team).workflow('Launch');
  return deliver(step, team, change, [md`**Next:** run ${launch} to start ${name}.`]);
}

export async function dismiss(step: ActionStep<'remove-member'>): Promise<ActionResult> {
  const { member, push } = step.inputs;
  const team = await locateTeam(step);
  const change = await removeMember(step.ctx, team, { member, push });
  return deliver(step, team, change, [md`If ${member} is running, it ends at its next scan.`]);
}

export async function connectProject(step: ActionStep<'add-project'>): Promise<ActionResult> {
  const { project, url, push } = step.inputs;
  const team = await locateTeam(step);
  const change = await addProject(step.ctx, team, { name: project, url, push });
  const config = new Links(step.ctx, team).editFile('botminter.yml');
  return deliver(step, team, change, [
    ...(await addLabels(step, team, change)),
    url === undefined
      ? md`**Next:** run this again with a URL, to give the team the project's code.`
      : md`**Next:** list the project's checks in ${config}. For code in another repo, add the secret \`BOTMINTER_PROJECT_TOKEN\`.`,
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
