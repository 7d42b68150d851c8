import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';

/** Each story adds a line at one place. Its developer settles a conflict as a careful one would. */
export const addsALineTo = (file) => `
if [ "$BOTMINTER_HAT" = dev_implementer ]; then
  git -C code/app merge -q --no-edit origin/base || sed -i '/^[<=>]\\{7\\}/d' code/app/${file}
  grep -qx -e "- $issue" code/app/${file} || echo "- $issue" >>code/app/${file}
fi`;

/**
 * Has one member carry stories to their merge, for a person who approves all that waits whenever the
 * team has come to rest. `plan` is the agent's script, and `files` go on main first.
 */
export async function workBacklog({ stories, plan, files, checks = 'true', ...options }) {
  const box = new Sandbox();
  const counted = `echo >>'${box.write('check-runs', '')}'; ${checks}`;
  const team = await workingTeam(box, { ...options, project: { checks: [counted] } });
  box.commit('app', files);
  box.git('app', 'push', '-q', '../app.git', 'main');
  team.plan(plan);
  const numbers = [];
  while (numbers.length < stories)
    numbers.push(await team.human.file({ kind: 'story', title: 'A story' }));
  let approvals = 0;
  for (;;) {
    await team.once();
    const issues = await Promise.all(numbers.map((number) => team.board.issue(number)));
    const waiting = issues.filter(({ status }) => status.endsWith('accept'));
    if (waiting.length === 0 || approvals > stories ** 2) {
      const checkRuns = box.read('check-runs').length;
      return { box, team, issues, approvals, calls: team.calls().length, checkRuns };
    }
    for (const { number } of waiting) await team.human.comment(number, 'Approved');
    approvals += waiting.length;
  }
}
