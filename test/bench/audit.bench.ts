import { execFileSync } from 'node:child_process';
import { commentId } from '../../src/board/comment-id.js';
import { editIssue, formatIssue } from '../../src/board/files/write-issue.js';
import { Rig } from '../job/rig.js';
import { sideBySide } from './measure.js';

const TIME = '2026-03-01T09:00:00Z';
const TEXT = 'A sentence of the length that people write in an issue. '.repeat(8);
const [MEMBER, PERSON] = ['dev-1 <dev-1@botminter.invalid>', 'operator <operator@example.com>'];

export default async function bench() {
  const sizes = [100, 1000];
  const runs = sizes.map((size) => {
    const { box } = teamWith(size);
    return async () => {
      const { ok, changes } = JSON.parse(await box.ok(['audit', '--json'], { cwd: 'team' }));
      const traced = changes.filter(({ approval }) => approval.committed).length;
      if (!ok || traced !== size) throw new Error(`audit traced ${traced} of ${size} merges`);
    };
  });
  // The first run clones the project.
  for (const run of runs) await run();
  const [few, many] = await sideBySide(runs, 3);
  const measured = `${(many / few).toFixed(1)}× (${many.toFixed(0)} ms, ${few.toFixed(0)} ms)`;
  const name = 'audit of 1,000 merges against 100, on a file board';
  return [{ name, measured, mark: 'at most 12×', met: many <= 12 * few }];
}

/** Each issue has its request, its approval and its verdict in a commit of their own. */
function teamWith(size) {
  const rig = new Rig();
  const numbers = Array.from({ length: size }, (_, index) => index + 1);
  const code = numbers.flatMap((number) => {
    const file = [`src/${number}.txt`, TEXT];
    const from = number > 1 ? `:${2 * number - 2}` : 'refs/heads/main^0';
    return [
      commit('work', MEMBER, 'Work', file, `from ${from}\n`, 2 * number - 1),
      commit(
        'main',
        MEMBER,
        `Merge issue ${number}: Story`,
        file,
        `from ${from}\nmerge :${2 * number - 1}\n`,
        2 * number,
      ),
    ];
  });
  importInto(rig, 'app.git', code);
  const merges = rig.box.git('app.git', 'rev-list', '--merges', '--parents', '--reverse', 'main');
  const versions = merges
    .split('\n')
    .flatMap((line, index) => versionsOf(index + 1, line.split(' ')));
  const start = (index) => (index === 0 ? 'from refs/heads/main^0\n' : '');
  importInto(
    rig,
    'home.git',
    versions.map(([by, file], index) => commit('main', by, 'Step', file, start(index))),
  );
  return rig;
}

function versionsOf(number, [merged, base, tip]) {
  const step = (note) => ({
    name: 'po',
    time: TIME,
    body: TEXT,
    marker: { step: `${number}/${note.n}`, note: { v: 3, from: 'accept', ...note } },
  });
  const target = {
    project: 'app',
    remote: '',
    branch: 'main',
    base,
    adds: [tip.slice(0, 12)],
    merges: true,
  };
  const reply = commentId({ author: { name: 'operator' }, createdAt: TIME, body: 'Approved' });
  const decision = { request: '1-r', verdict: 'approved', by: 'operator', via: 'comment', reply };
  const comments = [
    step({ n: 1, type: 'request', to: 'accept', proposal: { revision: 'r', commit: tip, target } }),
    { name: 'operator', time: TIME, body: 'Approved' },
    step({ n: 2, type: 'verdict', to: 'done', outcome: 'approved', decision, commit: tip, merged }),
  ];
  const fields = { number, kind: 'story', status: 'done', author: 'operator', created: TIME };
  const text = Buffer.from(formatIssue({ ...fields, title: `Story ${number}`, body: TEXT }));
  return [MEMBER, PERSON, MEMBER].map((by, index) => {
    const edited = editIssue(text, { comments: comments.slice(0, index + 1), close: index === 2 });
    return [by, [`.github-sim/issues/${number}.md`, edited.toString()]];
  });
}

function commit(branch, by, message, [path, content], parents, mark?) {
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const head = `commit refs/heads/${branch}\n${mark ? `mark :${mark}\n` : ''}committer ${by} 1772355600 +0000\n`;
  return `${head}${data(message)}${parents}M 100644 inline ${path}\n${data(content)}`;
}

function importInto({ box }, repo, commits) {
  execFileSync('git', ['fast-import', '--quiet'], {
    cwd: box.path(repo),
    env: box.env,
    input: commits.join(''),
  });
}
