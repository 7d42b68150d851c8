import { createWorkspace } from '../../workspace/ensure.js';
import { workspaceBranch } from '../../workspace/workspace.js';
import { UserError } from '../../support/errors.js';
import { plural } from '../../support/text.js';
import { Links } from '../links.js';
import { locateLatestTeam, workspaceFolder } from '../locate.js';
import { list, md } from '../markdown.js';
import { explainRefusal } from '../refusal.js';
import type { ActionResult, ActionStep } from '../step.js';

export async function runCreateWorkspace(
  step: ActionStep<'create-workspace'>,
): Promise<ActionResult> {
  const { ctx } = step;
  const { member, push } = step.inputs;
  const team = await locateLatestTeam(step);
  const dir = await workspaceFolder(ctx, team, member);
  const made = await createWorkspace(ctx, team, { member, dir, push });
  const { message, changed, commit, files, refusal } = made;
  if (refusal !== undefined) throw new UserError(explainRefusal(step, team.home.url, refusal));
  const links = new Links(ctx, team);
  const branch = links.branchNamed(workspaceBranch(member));
  return {
    headline: message,
    summary: [
      push && team.home.isRemote
        ? md`Its history is on the branch ${branch}, from which any runner can restore it.`
        : md`It is on this runner only.`,
      ...(commit === undefined
        ? [md`It was up to date.`]
        : [md`The sync changed ${plural(files.length, 'file')}:`, list(files)]),
      md`**Next:** run ${links.workflow('Launch')} to start ${member}.`,
    ],
    outputs: { path: dir, changed, commit },
  };
}
