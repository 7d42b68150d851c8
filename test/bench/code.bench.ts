import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { GitObjects } from '../../src/support/git/objects.js';
import { ensureBare, bareGit } from '../../src/support/git/repos.js';
import { Sandbox } from '../helpers/sandbox.js';
import { checkoutOf, projectRepo } from '../project/project.js';
import { addsALineTo, workBacklog } from '../job/backlog.js';
import { Rig } from '../job/rig.js';
import { sideBySide } from './measure.js';

const FILES = 50_000;

async function linesAdded(file, stories) {
  const backlog = await workBacklog({
    stories,
    plan: addsALineTo(file),
    files: { [file]: '- 0\n' },
  });
  const lines = backlog.box.git('app.git', 'show', `main:${file}`).split('\n');
  return {
    ...backlog,
    isWhole: new Set(lines).size === stories + 1 && lines.length === stories + 1,
  };
}

/** Both sides go back and forth between two commits that differ in one file, and find a stray one. */
async function secondLayOut() {
  const box = new Sandbox();
  const origin = bareGit(box.context(), box.path('app.git'));
  await ensureBare(origin);
  const objects = new GitObjects(origin);
  const paths = Array.from({ length: FILES }, (_, n) => [`src/${n % 1000}/${n}.js`, `${n}\n`]);
  const first = await objects.write(undefined, { message: 'One', files: new Map(paths) });
  const second = await objects.write(first, { message: 'Two', files: new Map([['a.js', 'a']]) });
  await origin.run(['update-ref', 'refs/heads/main', second]);
  box.git('.', 'clone', '-qb', 'main', 'app.git', 'plain');
  const repo = projectRepo(box, box.path('app.git'));
  const tips = [first, second].map((commit) => ({ branch: 'main', commit }));
  await repo.fetch(tips[1]);
  const checkout = checkoutOf(box, repo);
  const sides = [
    async (round) => {
      box.write('job/app/stray', '');
      await checkout.layOut({ start: tips[round % 2], base: tips[0] });
    },
    (round) => {
      box.write('plain/stray', '');
      box.git('plain', 'checkout', '-qf', tips[round % 2].commit);
      box.git('plain', 'clean', '-ffdqx');
    },
  ];
  for (const side of sides) await side(1);
  // Until then git rereads the files that are as young as the index.
  await delay(2000);
  return sideBySide(sides, 11);
}

/** The largest resident size that the member or any process of its has had. */
async function strayOutput() {
  const rig = new Rig();
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  let peak = 0;
  const sample = (pid) => {
    try {
      peak = Math.max(
        peak,
        Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]),
      );
      readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g)?.forEach(sample);
    } catch {
      // It has just ended.
    }
  };
  execFileSync(
    'sh',
    ['-c', 'mkdir out; for n in 1 2 3; do head -c 200000000 /dev/urandom >out/$n; done'],
    { cwd: member.code },
  );
  const timer = setInterval(() => sample(member.run.child.pid), 10);
  await member.end();
  clearInterval(timer);
  return { mb: peak / 1024, isRefused: /over the limit.*out\//.test(await rig.lastComment(1)) };
}

export default async function bench() {
  const prose = await linesAdded('CHANGELOG.md', 6);
  const code = await linesAdded('list.js', 6);
  const alone = await linesAdded('list.js', 1);
  const [ours, plain] = await secondLayOut();
  const stray = await strayOutput();
  return [
    {
      name: 'six stories that each add a line to a changelog',
      measured: `${prose.calls} calls, ${prose.approvals} approvals`,
      mark: '24 and 6',
      met: prose.isWhole && prose.calls === 24 && prose.approvals === 6,
    },
    {
      name: 'six stories that conflict in one file of code',
      measured: `${code.calls} calls, ${code.approvals} approvals`,
      mark: 'at most 39 calls',
      met: code.isWhole && code.calls <= 39,
    },
    {
      name: 'runs of the checks for a story on a base that does not move',
      measured: String(alone.checkRuns),
      mark: 'at most 2',
      met: alone.isWhole && alone.checkRuns <= 2,
    },
    {
      name: `checking out a later job's code in a repo of ${FILES} files, against git checkout and git clean`,
      measured: `${(ours / plain).toFixed(2)}× (${ours.toFixed(0)} ms against ${plain.toFixed(0)} ms)`,
      mark: 'at most 2×',
      met: ours <= 2 * plain,
    },
    {
      name: 'memory while 600 MB of stray output is refused',
      measured: `${stray.mb.toFixed(0)} MB`,
      mark: 'under 300 MB',
      met: stray.isRefused && stray.mb < 300,
    },
  ];
}
