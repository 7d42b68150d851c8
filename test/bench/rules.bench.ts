import { confinedTeam } from '../helpers/confined.js';
import { Sandbox } from '../helpers/sandbox.js';

const AGENT = `
case $BOTMINTER_HAT in *reviewer | *verifier) emit approved; exit ;; qe_test_designer) emit done; exit ;; esac
case $prompt in
  *"that comment"*) sed -i 1d code/app/greet.sh ;;
  *"Add a page"*) echo 'A page' >code/app/page.md ;;
  *) printf '# Greets\\necho hello\\n' >code/app/greet.sh ;;
esac
emit done`;

export default async function bench() {
  const box = new Sandbox();
  const team = await confinedTeam(box, {
    process: undefined,
    project: { checks: ['test -f README.md'] },
    config: { auto_approve: { docs: { kinds: ['chore'], paths: ['*.md'], max_lines: 50 } } },
  });
  team.agent(AGENT);
  const runs = () => team.records().filter(({ kind }) => kind === 'agent').length;
  const row = async (name, number, status, before = 0) => {
    await team.once();
    const [count, issue] = [runs() - before, await team.board.issue(number)];
    return {
      name,
      measured: String(count),
      mark: '1',
      met: count === 1 && issue.status === status,
    };
  };
  await team.human.file({ kind: 'chore', title: 'Add a page' });
  const byRule = await row('agent runs to merge a docs chore by rule, with no person', 1, 'done');
  await team.human.file({ kind: 'story', title: 'Greet' });
  await team.once();
  await team.human.comment(2, 'Rejected: delete that comment');
  return [byRule, await row("agent runs for a story's rework of one line", 2, 'po:accept', runs())];
}
