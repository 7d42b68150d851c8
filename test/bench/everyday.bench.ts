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

async function review() {
  const box = new Sandbox();
  const team = await workingTeam(box, { project: { checks: ['node cart.test.js'] } });
  box.git('app', 'checkout', '-qb', 'mine');
  box.commit('app', {
    'cart.js': 'exports.isFree = (total) => total >= 50;\n',
    'cart.test.js': "require('assert')(require('./cart.js').isFree(99));\n",
  });
  box.git('app', 'push', '-q', '../app.git', 'mine');
  team.plan('report "- cart.js:1: the limit is untested"; emit done; exit');
  const findings = await box.ok(['review', 'mine'], { cwd: 'team' });
  const runs = team.calls().length;
  return {
    name: "agent runs for a review of a person's branch, with its checks and proof",
    measured: String(runs),
    mark: '1',
    met: runs === 1 && /total > 50[^]*the limit is untested/.test(findings),
  };
}

export default async function bench() {
  return [await question(), await review()];
}
