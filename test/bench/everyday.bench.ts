import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';

async function question() {
  const box = new Sandbox();
  const team = await workingTeam(box, { project: {} });
  const ask = (...args) => box.ok(['ask', ...args], { cwd: 'team' });
  team.plan('report "In README.md:1"');
  const answer = await ask('Where does it say what this is?');
  await ask('--issue', '1', 'Thanks');
  const runs = team.calls().length;
  return {
    name: 'agent runs for a question, from `ask` to its end by thanks',
    measured: String(runs),
    mark: '1',
    met:
      runs === 1 &&
      answer.includes('README.md:1') &&
      (await team.board.issue(1)).state === 'closed',
  };
}

export default async function bench() {
  return [await question()];
}
