import { readMemberStates, type SavedState } from '../../member/shift/saved-state.js';
import { plural } from '../../support/text.js';
import { listMembers, memberDir } from '../../team/team.js';
import { Links } from '../links.js';
import { locateLatestTeam } from '../locate.js';
import { md, table } from '../markdown.js';
import { activeMembers } from '../roster.js';
import type { ActionResult, ActionStep } from '../step.js';

const LISTED = 'listed';

export async function members(step: ActionStep<'members'>): Promise<ActionResult> {
  const { ctx, inputs } = step;
  const team = await locateLatestTeam(step);
  if (inputs.member !== undefined) await memberDir(team, inputs.member);
  const asked = inputs.member === undefined ? await listMembers(team) : [inputs.member];
  const active = await activeMembers(team);
  const states = inputs.onlyStopped ? await readMemberStates(ctx, team) : undefined;

  const verdictOn = (member: string): string => {
    if (!active.includes(member)) return 'left out: paused';
    return states ? restartVerdict(states.get(member)) : LISTED;
  };
  const listed = asked.filter((member) => verdictOn(member) === LISTED);
  const manage = new Links(ctx, team).workflow('Manage');
  return {
    headline: `${plural(listed.length, 'member')} to launch`,
    summary: [
      asked.length === 0
        ? md`The team has no members. **Next:** run ${manage} with \`add-member\`.`
        : table(
            ['Member', 'Launch'],
            asked.map((member) => [member, verdictOn(member)]),
          ),
    ],
    outputs: { path: team.dir, members: listed },
  };
}

function restartVerdict(state: SavedState | undefined): string {
  const last = state?.shifts.at(-1);
  if (!state || !last) return 'left out: never launched';
  if (state.isAlive) return 'left out: running';
  if (last.reason === 'completed') return 'left out: its work is complete';
  // A job for a member that lives on a laptop would wait all day for a runner.
  return last.place === 'runner' ? LISTED : 'left out: last ran on a laptop';
}
