import { editIssue, formatIssue } from '../../src/board/files/write-issue.js';
import { teamOnBoard } from '../helpers/board.js';
import { Sandbox } from '../helpers/sandbox.js';
import { sideBySide } from './measure.js';

const TIME = '2026-03-01T09:00:00Z';
const TEXT = 'A sentence of the length that people write in an issue. '.repeat(8);
const COMMANDS = [
  [['board', 'scan'], 'workspace-generalist'],
  [['board', 'list'], 'team'],
  [['status'], 'team'],
];

/** Each command as a process of its own, as a person or a hosted shift runs it. */
export default async function bench() {
  const boxes = [await closedBoard(100), await closedBoard(10_000)];
  const rows = [];
  for (const [args, cwd] of COMMANDS) {
    const runs = boxes.map((box) => () => box.ok(args, { cwd }));
    // The first run syncs and reads every file; only later ones find the board unchanged.
    for (const run of runs) await run();
    const [few, many] = await sideBySide(runs, 9);
    rows.push({
      name: `${args.join(' ')} as a fresh process, 10,000 closed issue files against 100`,
      measured: `${(many / few).toFixed(2)}× (${many.toFixed(0)} ms, ${few.toFixed(0)} ms)`,
      mark: 'at most 2×',
      met: many <= 2 * few,
    });
  }
  return rows;
}

async function closedBoard(size) {
  const box = new Sandbox();
  const { team } = await teamOnBoard(box, 'files', { members: ['generalist'], workspaces: true });
  const files = {};
  for (let number = 1; number <= size; number++) {
    const fields = { kind: 'story', status: 'done', author: 'operator', created: TIME };
    const text = formatIssue({ ...fields, number, title: `Story ${number}`, body: TEXT });
    const comments = [
      { name: 'qe', time: TIME, body: TEXT, marker: { step: `${number}/0`, note: { n: 1 } } },
      { name: 'operator', time: TIME, body: 'Approved' },
    ];
    const path = `.github-sim/issues/${number}.md`;
    files[path] = editIssue(Buffer.from(text), { comments, close: true });
  }
  box.git(team.dir, 'config', 'gc.auto', '0');
  box.commit(team.dir, files);
  return box;
}
