// Probes commits of any repo, with and without their own tests, and tries each reported edit anew:
//   npx tsx test/bench/probes-on-history.ts REPO CHECK COMMIT…
// It runs that repo's code unconfined.
import { execFileSync, spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { Sandbox } from '../helpers/sandbox.js';
import { prover } from '../project/proof/prover.js';

const [repo, check, ...commits] = process.argv.slice(2);
const box = new Sandbox();
box.git('.', 'clone', '-q', resolve(repo), 'app');
const git = (...args) => box.git('app', ...args);
const { prove } = await prover(box, { checks: [check] });

for (const name of commits) {
  const commit = git('rev-parse', name);
  const tests = git('diff', '--name-only', `${commit}^`, commit).match(/^.*test.*$/gm) ?? [];
  git('checkout', '-qf', commit);
  git('restore', '--staged', '--worktree', `--source=${commit}^`, '--', ...tests);
  git('commit', '-q', '--amend', '--no-edit');
  const bare = git('rev-parse', 'HEAD');
  git('branch', '-f', `without-tests-${name}`);
  for (const [label, each] of Object.entries({ 'with its tests': commit, without: bare })) {
    const began = performance.now();
    const { whole, probes } = await prove({ commit: each });
    const seconds = ((performance.now() - began) / 1000).toFixed(1);
    const { tried = 0, possible = 0, unnoticed, cause = '' } = probes ?? {};
    const onBase = whole.onBase?.result ?? whole.shape;
    console.log(
      `${name} ${label}: ${onBase}, ${tried} of ${possible} tried, ${seconds} s ${cause}`,
    );
    for (const edit of unnoticed?.listed ?? []) {
      const verdict = passesWith(each, edit) ? 'true ' : 'FALSE';
      console.log(
        `  ${verdict} ${edit.path}:${edit.line} ${edit.kind} ${edit.text} → ${edit.newText}`,
      );
    }
  }
}
await box.dispose();

/** Makes the edit in a new clone, from what the evidence says and with none of the probes' code. */
function passesWith(commit, { path, line, kind, lines, text, newText }) {
  rmSync(box.path('again'), { recursive: true, force: true });
  box.git('.', 'clone', '-q', '--no-checkout', 'app', 'again');
  box.git('again', 'checkout', '-q', commit);
  const options = { cwd: box.path('again'), env: box.env };
  if (kind === 'flip') {
    const all = box.read(`again/${path}`).split('\n');
    const old = all[line - 1].replace(/(?<=\S)\s+/g, ' ');
    const [from, to] = [text, newText].map((each) => each.replaceAll('…', ''));
    box.write(
      `again/${path}`,
      all
        .with(
          line - 1,
          old.replace(from, () => to),
        )
        .join('\n'),
    );
  } else {
    const diff = `${git('diff', '-U0', `${commit}^`, commit, '--', path)}\n`;
    const [header, ...hunks] = diff.split(/^(?=@@)/m);
    const start = lines === 0 ? line - 1 : line;
    const hunk = hunks.find((each) => Number(/\+(\d+)/.exec(each)[1]) === start);
    // Alone, a hunk has no others before it that shift its lines.
    const input = header + hunk.replace(/^@@ -\d+/, `@@ -${line}`);
    execFileSync('git', ['apply', '-R', '--unidiff-zero'], { ...options, input });
  }
  if (box.git('again', 'status', '--short') === '') throw new Error(`${path}:${line} is as it was`);
  return spawnSync('bash', ['-c', check], options).status === 0;
}
