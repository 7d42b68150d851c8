import { expect, jest, test } from '@jest/globals';
import { Progress } from '../../src/job/assignment.js';
import { examineBranch } from '../../src/job/examine-branch.js';
import { beforeHat } from '../../src/project/review/before-work.js';
import { baseOfReview } from '../../src/project/review/their-branch.js';
import { Sandbox } from '../helpers/sandbox.js';
import { Table } from '../process/table.js';
import { prover } from '../project/proof/prover.js';

test("a branch's facts are gathered once for its review, and hold its proof", async () => {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', '--template=', 'app');
  box.commit('app', { 'a.sh': 'low=1\n' });
  box.git('app', 'checkout', '-qb', 'theirs');
  box.commit('app', { 'a.sh': 'low=2\n' });
  box.git('app', 'checkout', '-q', 'main');
  const { code, folder } = await prover(box, { checks: ['true'] });
  const table = new Table();
  const planned = table.job(table.file({ kind: 'review', body: 'Review: `theirs`' }));
  const git = jest.spyOn(code.repo.git, 'run');

  const { type, tip, base } = await beforeHat({ codeOf: () => code }, table.view, planned);
  expect(type).toBe('proof');
  const reviewed = { commit: tip.commit, base };
  const progress = new Progress({ job: { ...planned, reviewed } }, () => undefined);
  const place = { workspace: box.path('dev-1'), signal: new AbortController().signal };
  const context = { setup: code.repo.setup, folder, code, place, progress };
  await examineBranch(context, table.view, await baseOfReview(code.repo, 1, reviewed));

  expect(progress.work.job.facts).toContain('No check notices 1');
  expect(git.mock.calls.filter(([args]) => args.includes('--numstat'))).toHaveLength(1);
});
