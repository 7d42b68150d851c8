// One member with four slots builds, checks and merges stories, in ten batches that its clock puts
// ten days apart. A story is two jobs: a hat and a merge. SOAK_JOBS sets how many.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { SHORT_PROCESS } from '../job/short-process.js';

const JOBS = Number(process.env.SOAK_JOBS ?? 2000);
const BATCHES = 10;
const AT_ONCE = 8;
const WORKSPACE = 'workspace-dev-1';

export default async function bench() {
  const box = new Sandbox();
  const team = await workingTeam(box, {
    process: SHORT_PROCESS,
    project: { checks: ['true'] },
    config: { transcripts: 'home' },
    memberYml: { slots: 4 },
  });
  // A hundred files are written over and over, so that the project itself stays small.
  team.plan(`
    head -c 15000 /dev/urandom | base64
    echo "$issue" >"code/app/file-$((issue % 100)).txt"
    report Done.; emit done; exit`);
  const script = join(import.meta.dirname, 'jobs-member.js');
  const member = box.spawn(process.execPath, ['--expose-gc', script, 'launch', 'dev-1'], {
    cwd: 'team',
    env: { SOAK_JUMP_MS: String(10 * 24 * 3600_000) },
  });

  const samples = [];
  for (let batch = 0; batch < BATCHES; batch++) {
    const began = Date.now();
    await mergeStories(team, member, JOBS / 2 / BATCHES);
    const seconds = Math.round((Date.now() - began) / 1000);
    samples.push({ seconds, ...(await sample(box, member)) });
  }
  if (team.calls().length !== JOBS / 2) throw new Error(`${team.calls().length} agent calls`);

  const row = (key, label, mark, holds) => {
    const values = samples.map((it) => it[key]);
    return { name: `${JOBS} jobs, ${label}`, measured: values.join(' '), mark, met: holds(values) };
  };
  const level = (slack) => (values) =>
    Math.max(...values.slice(5)) <= Math.max(...values.slice(0, 5)) * slack;
  const inStep = (values) => values[9] - values[5] <= (values[4] - values[0]) * 1.25;
  const withBoard = 'grows no faster than the board';
  return [
    row('seconds', 'seconds a batch', undefined, () => true),
    row('heap', 'heap in kB', 'second half within 10% of the first', level(1.1)),
    row('files', 'open files', 'no growth', level(1)),
    row('children', 'child processes', 'no growth', level(1)),
    row('folders', 'job folders', 'at most one a slot and one to merge', (values) =>
      values.every((count) => count <= 5),
    ),
    row('runs', 'run records in kB', 'second half within 10% of the first', level(1.1)),
    row('refs', 'refs at the home', 'no growth', level(1)),
    row('branches', "the project's branches", 'only main', (values) =>
      values.every((count) => count === 1),
    ),
    row('jobs', 'job folders in kB', withBoard, inStep),
    row('caches', 'the rest of the workspace in kB', withBoard, inStep),
    row('remote', 'the home in kB', withBoard, inStep),
  ];
}

async function mergeStories(team, member, count) {
  const open = new Map();
  let [filed, movedAt] = [0, Date.now()];
  while (filed < count || open.size > 0) {
    for (; filed < count && open.size < AT_ONCE; filed++) {
      open.set(await team.human.file({ kind: 'story', title: 'A story' }), 'filed');
    }
    const { issues } = await team.board.scan();
    for (const [number, stage] of open) {
      const issue = issues.find((it) => it.number === number);
      if (!issue) {
        open.delete(number);
        movedAt = Date.now();
      } else if (stage === 'filed' && issue.comments.some(({ note }) => note?.type === 'request')) {
        await team.human.comment(number, 'Approved');
        open.set(number, 'approved');
      }
    }
    if (Date.now() - movedAt > 300_000) throw new Error(`The member is stuck:\n${member.stderr}`);
    await delay(500);
  }
}

/** Takes the least of a few counts of what a scan opens for a moment. */
async function sample(box, member) {
  const claims = () => box.git('home.git', 'for-each-ref', 'refs/botminter/claims');
  await waitFor('the claims to go', () => delay(250).then(() => claims() === ''));
  const children = () =>
    execFileSync('ps', ['-A', '-o', 'ppid='], { encoding: 'utf8' })
      .split(/\s+/)
      .filter((parent) => Number(parent) === member.child.pid).length;
  const counts = [];
  while (counts.length < 10) {
    const files = readdirSync(`/proc/${member.child.pid}/fd`).length;
    counts.push({ files, children: children() });
    await delay(170);
  }
  const kilobytes = (...paths) =>
    parseInt(
      execFileSync('du', ['-skc', ...paths], { cwd: box.dir, encoding: 'utf8' })
        .split('\n')
        .at(-2),
    );
  // A git host collects replaced objects by itself, in real time; here it is told to.
  box.git('home.git', 'gc', '--quiet', '--prune=10.seconds.ago');
  const folders = readdirSync(box.dir).filter((name) => name.startsWith(`.${WORKSPACE}.job-`));
  const runs = kilobytes(`${WORKSPACE}/.ralph/runs`);
  const held = {
    files: Math.min(...counts.map(({ files }) => files)),
    children: Math.min(...counts.map((count) => count.children)),
    folders: folders.length,
    jobs: kilobytes(...folders),
    runs,
    caches: kilobytes(WORKSPACE) - runs,
    remote: kilobytes('home.git'),
    refs: box.git('home.git', 'for-each-ref').split('\n').length,
    branches: box.git('app.git', 'for-each-ref').split('\n').length,
  };
  member.stdout = '';
  member.child.kill('SIGUSR2');
  const [, heap] = await waitFor('a sample', () => /^heap (\d+)$/m.exec(member.stdout));
  return { ...held, heap: Number(heap) };
}
