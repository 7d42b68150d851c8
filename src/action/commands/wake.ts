import { repositoryAt } from '../../hosts/github/server.js';
import { despiteOutage } from '../../member/outage.js';
import { chooseMembers } from '../../member/wake/choose.js';
import { dueMessages } from '../../member/wake/lookout.js';
import { UserError } from '../../support/errors.js';
import { dispatchShift } from '../dispatch.js';
import { lookForWork, unstaffedNote, wakeTable } from '../hand-offs.js';
import { Links } from '../links.js';
import { locateTeam } from '../locate.js';
import { md } from '../markdown.js';
import { withPermissionAdvice } from '../refusal.js';
import type { ActionResult, ActionStep } from '../step.js';

export async function wake(step: ActionStep<'wake'>): Promise<ActionResult> {
  const { ctx } = step;
  const { workflow = 'launch.yml', dryRun } = step.inputs;
  const team = await despiteOutage(ctx, undefined, () => locateTeam(step));
  const at = repositoryAt(ctx.env, team.home.url);
  if (!at) {
    throw new UserError(
      "The team repo is not on this GitHub, so it has no workflow to start. Check the inputs 'path' and 'repository'.",
    );
  }
  const found = await withPermissionAdvice(step, team.home.url, lookForWork(ctx, team));
  const work = [...found.work, ...(await dueMessages(ctx, found.roster))];
  const choice = chooseMembers({ ...found, work });
  const members = [...choice.wakes.keys()];
  for (const member of dryRun ? [] : members) {
    await dispatchShift(step, { ...at, workflow, ref: team.home.branch }, member);
  }
  const links = new Links(ctx, team);
  const running = found.roster.filter(({ isRunning }) => isRunning).map(({ name }) => name);
  return {
    headline: `${dryRun ? 'Would wake' : 'Woke'} ${members.join(', ') || 'nobody'}`,
    summary: [
      ...wakeTable(choice.wakes),
      ...(running.length > 0 ? [md`Running already: ${running.join(', ')}.`] : []),
      ...unstaffedNote(choice, links.workflow('Manage')),
      ...(work.length === 0 ? [md`No member has work.`] : []),
    ],
    outputs: { path: team.dir, members, changed: members.length > 0 && !dryRun },
  };
}
