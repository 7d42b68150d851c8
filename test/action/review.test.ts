import { expect, test } from '@jest/globals';
import { isAdmitted } from '../../src/process/admission.js';
import { Job } from '../helpers/job.js';
import { APP, pullTeam } from '../project/review/pull-team.js';

test("the Manage form files one review, which need not be let in though a workflow's token wrote it", async () => {
  const { box, github, board, pulls, repository } = await pullTeam({ process: undefined });
  box.commit('app', { 'cart.txt': 'one\n' });
  github.git(APP, 'fetch', '-q', box.path('app'), 'main:mine');
  pulls.open('maintainer', { title: 'Cart', head: 'mine', base: 'main' });
  const job = new Job(box, 'manage', { github, repository, token: box.env.GH_TOKEN });
  const inputs = {
    ...{ command: 'review', path: box.path('team') },
    'project-token': box.env.BOTMINTER_PROJECT_TOKEN,
  };
  await job.ok({ ...inputs, change: 'mine' });
  expect((await job.ok({ ...inputs, change: '#1' })).log).toContain('#2 reviews that already');
  const issue = await board.issue(2);
  expect(issue).toMatchObject({ kind: 'review', body: `Review: ${github.url}/${APP}/pull/1` });
  expect(isAdmitted(issue, ['maintainer'])).toBe(true);
  await github.stop();
});
