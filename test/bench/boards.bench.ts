import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { formatIssue, editIssue } from '../../src/board/files/write-issue.js';
import { isWrite } from '../fakes/github/server.js';
import { teamOnBoard } from '../helpers/board.js';
import { CLI, Sandbox } from '../helpers/sandbox.js';
import { median, sideBySide, timeMs } from './measure.js';

const TIME = '2026-03-01T09:00:00Z';
const TEXT = 'A sentence of the length that people write in an issue. '.repeat(8);
// Loaded before the CLI, to report the most memory that its process ever held.
const PEAK_MEMORY = "process.on('exit', () => console.error(process.resourceUsage().maxRSS));";

export default async function bench() {
  return [
    ...(await fileScans()),
    await idleQuota('labels'),
    await idleQuota('project'),
    await idleInBacklog('labels'),
    await idleInBacklog('project'),
  ];
}

/** A file board of open issues, each with a body, a report of the team and a reply. */
async function fileBoard(size) {
  const box = new Sandbox();
  const { team, open } = await teamOnBoard(box, 'files');
  const files = {};
  for (let number = 1; number <= size; number++) {
    const fields = { kind: 'story', status: 'dev:implement', author: 'operator', created: TIME };
    const text = formatIssue({ ...fields, number, title: `Story ${number}`, body: TEXT });
    const comments = [
      { name: 'qe', time: TIME, body: TEXT, marker: { step: `${number}/0`, note: { n: 1 } } },
      { name: 'operator', time: TIME, body: 'Approved' },
    ];
    files[`.github-sim/issues/${number}.md`] = editIssue(Buffer.from(text), { comments });
  }
  box.git(team.dir, 'config', 'gc.auto', '0');
  box.commit(team.dir, files);
  return { box, team, open, size };
}

/** In a new clone, so that the fetch is counted too. */
async function firstScan({ box, team, open, size }) {
  rmSync(join(team.dir, '.git/botminter/home.git'), { recursive: true, force: true });
  const board = await open(box.context());
  const ms = await timeMs(async () => {
    if ((await board.scan()).issues.length !== size) throw new Error('The scan missed issues');
  });
  return { board, ms };
}

async function fileScans() {
  const [small, medium, large] = [
    await fileBoard(100),
    await fileBoard(1000),
    await fileBoard(10_000),
  ];
  const first = [[], []];
  for (let round = 0; round < 3; round++) {
    for (const [index, each] of [medium, large].entries())
      first[index].push((await firstScan(each)).ms);
  }
  const [thousand, tenThousand] = first.map(median);
  const boards = [(await firstScan(small)).board, (await firstScan(large)).board];
  const [few, many] = await sideBySide(
    boards.map((board) => () => board.scan()),
    201,
  );

  const args = ['--import', `data:text/javascript,${PEAK_MEMORY}`, CLI, 'board', 'list'];
  const { stderr } = await large.box.spawn(process.execPath, args, { cwd: 'team' }).done;
  const megabytes = Number(stderr) / 1024;
  return [
    {
      name: 'unchanged scan, 10,000 issue files against 100',
      measured: `${(many / few).toFixed(2)}× (${many.toFixed(2)} ms, ${few.toFixed(2)} ms)`,
      mark: 'at most 2×',
      met: many <= 2 * few,
    },
    {
      name: 'first scan, 10,000 issue files against 1,000',
      measured: `${(tenThousand / thousand).toFixed(1)}× (${tenThousand.toFixed(0)} ms, ${thousand.toFixed(0)} ms)`,
      mark: 'at most 12×',
      met: tenThousand <= 12 * thousand,
    },
    {
      name: 'peak memory of a first scan of 10,000',
      measured: `${megabytes.toFixed(0)} MB`,
      mark: 'under 300 MB',
      met: megabytes < 300,
    },
  ];
}

async function idleQuota(kind) {
  const box = new Sandbox();
  const { github, store, human, open } = await teamOnBoard(box, kind);
  for (let count = 0; count < 5000; count++)
    store.file('operator', { title: 'Old', state: 'closed' });
  for (let count = 0; count < 100; count++) {
    const number = await human.file({ kind: 'story', title: 'New', status: 'po:backlog' });
    await human.comment(number, TEXT, 'maintainer');
  }
  const name = `idle scan of 100 open and 5,000 closed issues, ${kind}`;
  return idleHour(name, github, (clock) => open(box.context({ clock })), 100);
}

/** Among the ten are a child, which has no label, and an issue that is blocked by one not chosen. */
async function idleInBacklog(kind) {
  const box = new Sandbox();
  const { github, store, human, open } = await teamOnBoard(box, kind);
  for (let count = 0; count < 2990; count++)
    store.file(`reporter-${count}`, { title: 'Old', body: TEXT });
  const chosen = { kind: 'story', title: 'New', status: 'po:backlog', labels: ['botminter'] };
  let number = await human.file({ ...chosen, body: 'Blocked by #7' });
  for (let count = 0; count < 8; count++) number = await human.file(chosen);
  await human.file({ ...chosen, labels: [], parent: number });
  const name = `idle scan of 3,000 open issues, 10 of them chosen, ${kind}`;
  const intake = 'intake: { labels: [botminter] }';
  return idleHour(name, github, (clock) => open(box.context({ clock }), intake), 10);
}

/** The dearest of an hour's scans, one a minute, so that whatever expires is counted. */
async function idleHour(name, github, openAt, size) {
  const clock = { at: 0, now: () => clock.at };
  const board = await openAt(clock);
  const costs = [];
  github.requests.length = 0;
  for (let minute = 0; minute <= 60; minute++, clock.at += 60_000) {
    const before = github.spent;
    if ((await board.scan()).issues.length !== size) throw new Error('The scan missed issues');
    costs.push(github.spent - before);
  }
  await github.stop();
  const [cold, ...idle] = costs;
  const hour = idle.reduce((sum, cost) => sum + cost);
  const writes = github.requests.filter(isWrite).length;
  return {
    name: `${name} (fake GitHub)`,
    measured: `at most ${Math.max(...idle)} of quota; ${hour} an hour; ${cold} for the first scan; ${writes} writes`,
    mark: 'at most 2 points, and no write',
    met: Math.max(...idle) <= 2 && writes === 0,
  };
}
