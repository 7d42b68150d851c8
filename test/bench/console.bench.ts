import { readdirSync, utimesSync } from 'node:fs';
import { editIssue, formatIssue } from '../../src/board/files/write-issue.js';
import { utcStamp } from '../../src/support/clock.js';
import { openBrowser } from '../console/browser.js';
import { serve } from '../console/served.js';
import { teamOnBoard } from '../helpers/board.js';
import { Sandbox } from '../helpers/sandbox.js';
import { sideBySide } from './measure.js';

const ISSUES = 1000;
const ROUNDS = 9;
const SPAN_MS = 29 * 24 * 60 * 60_000;
const TEXT = 'A sentence of the length that a hat writes in its report. '.repeat(8);
const RUNS = 'workspace-dev-1/.ralph/runs';

// Playwright's own waits look only every half second after the first quarter.
const UNTIL_SHOWN = `new Promise((done) => {
  const look = () => document.querySelector('.needs > li') && done();
  new MutationObserver(look).observe(document, { childList: true, subtree: true });
  look();
})`;

export default async function bench() {
  const [large, small] = [await team(10_000), await team(100)];
  const browser = await openBrowser();
  const page = await browser.newPage();
  const cli = (box, args, wanted) => async () => {
    if (!wanted.test(await box.ok(args, { cwd: 'team' }))) throw new Error(`${args[0]} is wrong`);
  };
  const inConsole = (look) => async () => {
    const served = await serve(large);
    await look(served);
    served.run.child.kill('SIGKILL');
  };
  const jobs = [
    cli(large, ['status'], /and 70 more/),
    inConsole(async ({ get }) => {
      const { needs, lately } = await get('inbox');
      if (needs.length !== 100 || lately.spend.runs < 300) throw new Error('The inbox is wrong');
    }),
    inConsole(async ({ url }) => {
      await page.goto(url);
      await page.evaluate(UNTIL_SHOWN);
      await page.goto('about:blank');
    }),
    cli(large, ['log', '1'], /10 hats/),
    cli(small, ['log', '1'], /10 hats/),
    cli(large, ['costs'], /Total +10000 /),
  ];
  // The first round makes the clones and their indexes.
  const [, , , first] = await sideBySide(jobs, 1);
  const [status, data, shown, many, few, costs] = await sideBySide(jobs, ROUNDS);
  await browser.close();
  const row = (name, ms, base) => ({
    name,
    measured: `${(ms / base).toFixed(2)}× (${ms.toFixed(0)} ms, ${base.toFixed(0)} ms)`,
    mark: 'at most 2×',
    met: ms <= 2 * base,
  });
  return [
    row("from starting the console to the inbox's data, against status", data, status),
    row('the same up to its rows in a running Chromium', shown, status),
    row('log N among 10,000 runs, against 100', many, few),
    { name: 'the first log N, which indexes the runs', measured: `${first.toFixed(0)} ms` },
    { name: 'costs of 10,000 runs', measured: `${costs.toFixed(0)} ms` },
  ];
}

/** Open issues, a tenth of them at a gate. Each run, ten to an issue, is in a comment and in the workspace. */
async function team(runs) {
  const box = new Sandbox();
  await teamOnBoard(box, 'files', {
    remote: 'home.git',
    members: [{ role: 'generalist', name: 'dev-1' }],
  });
  const began = Date.now() - SPAN_MS;
  // The runs have commits, and an issue with code waits for its project.
  const project = `projects: { app: { url: ${box.path('app.git')} } }`;
  const files = {
    'botminter.yml': box.read('team/botminter.yml').replace('projects: {}', project),
  };
  for (let number = 1; number <= ISSUES; number++) {
    const status = number % 10 === 0 ? 'po:accept' : 'dev:implement';
    const fields = { kind: 'story', status, author: 'operator', created: utcStamp(began) };
    const text = formatIssue({ ...fields, number, title: `Story ${number}`, body: TEXT });
    const comments = [];
    const step = (time, note) => {
      const n = comments.length + 1;
      const marker = {
        step: `${number}/${n}`,
        status,
        note: { n, v: 2, kind: 'story', to: status, ...note },
      };
      comments.push({ name: 'dev', time, body: TEXT, marker });
    };
    for (let turn = 0; turn < 10 && number * 10 <= runs; turn++) {
      const record = runAt(began + ((turn * ISSUES + number) / (10 * ISSUES)) * SPAN_MS, number);
      box.write(`${RUNS}/${record.id.slice(0, 8)}/${record.id}.json`, JSON.stringify(record));
      const note = { type: 'outcome', from: 'dev:implement', outcome: 'done', member: 'dev-1' };
      step(record.end, { ...note, runs: JSON.stringify([record]) });
    }
    if (status === 'po:accept')
      step(utcStamp(Date.now()), { type: 'request', from: status, revision: 'abc' });
    files[`.github-sim/issues/${number}.md`] = editIssue(Buffer.from(text), { comments });
  }
  // As in a workspace at work, only the newest day has just changed.
  for (const day of readdirSync(box.path(RUNS)).slice(0, -1)) {
    utimesSync(box.path(RUNS, day), began / 1000, began / 1000);
  }
  box.git('team', 'config', 'gc.auto', '0');
  box.commit('team', files);
  box.git('team', 'push', '-q');
  return box;
}

function runAt(time, issue) {
  const start = utcStamp(time);
  return {
    ...{ id: `${start.replace(/[-:]/g, '')}-${issue}`, kind: 'agent', member: 'dev-1', issue },
    ...{ hat: 'dev_implementer', backend: 'claude', model: 'claude-opus-4-5' },
    ...{ start, end: start, ending: 'succeeded', isConfined: true },
    tokens: { input: 2000, output: 3000, cacheRead: 180_000, cacheWrite: 20_000 },
    cost: { usd: 0.42, isExact: true },
    commits: { before: 'a'.repeat(40), after: 'b'.repeat(40) },
  };
}
