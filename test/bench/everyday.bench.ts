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
  const team = await workingTeam(box, {
    project: { checks: ['node cart.test.js'], probe_seconds: 60 },
  });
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

async function revertAndSchedule() {
  const box = new Sandbox();
  const schedules = { green: { cron: '@daily', title: 'Mend it', unless: 'test -e README.md' } };
  const team = await workingTeam(box, { project: { checks: ['true'] }, config: { schedules } });
  const approve = async (number) => {
    await team.once();
    await team.human.comment(number, 'Approved');
    await team.once();
  };
  const runsOf = async (work) => {
    const before = team.calls().length;
    const isDone = await work();
    const runs = team.calls().length - before;
    return { measured: String(runs), mark: '0', met: runs === 0 && isDone };
  };
  const launch = (time, ...flags) => {
    const env = { FAST_CLOCK_START: time };
    return box.ok(['launch', 'dev-1', ...flags], { cwd: 'team', fastClock: true, env });
  };
  const tomorrow = new Date(Date.now() + 24 * 3_600_000).toISOString().slice(0, 10);
  await approve(await team.human.file({ kind: 'chore', title: 'Add a file' }));
  const revert = await runsOf(async () => {
    await box.ok(['board', 'revert', '1'], { cwd: 'team' });
    await approve(2);
    return (await box.ok(['log', '1'], { cwd: 'team' })).includes('reverted by #2');
  });
  const spared = await runsOf(async () =>
    (await launch(`${tomorrow}T01:00:00Z`, '--once')).includes('green spared'),
  );
  const idle = await runsOf(async () =>
    (await launch(`${tomorrow}T02:00:00Z`, '--for', '1m')).includes('no work found'),
  );
  return [
    { name: 'agent runs for a clean revert, from `board revert` to its merge', ...revert },
    { name: 'agent runs for a schedule that `unless` spares', ...spared },
    { name: 'agent runs in an idle minute of a team with a schedule', ...idle },
  ];
}

export default async function bench() {
  return [await question(), await review(), ...(await revertAndSchedule())];
}
