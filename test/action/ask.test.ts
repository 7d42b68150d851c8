import { expect, test } from '@jest/globals';
import { publishTeam, startGitHub } from '../helpers/hosted.js';
import { Job } from '../helpers/job.js';
import { Sandbox } from '../helpers/sandbox.js';

test('the Manage form files a question', async () => {
  const box = new Sandbox();
  const [github, repository] = [await startGitHub(box), 'acme/team'];
  try {
    await publishTeam(box, github, repository, { profile: 'compact', members: [] });
    const token = github.addWorkflowToken(repository);
    const job = await new Job(box, 'manage', { github, repository, token }).checkOut('v6');
    await job.ok({ command: 'ask', question: 'Why is it slow?' });
    expect(github.git(repository, 'show', 'main:.github-sim/issues/1.md')).toMatch(
      /Why is it slow\?[^]*kind\/research/,
    );
  } finally {
    await github.stop();
  }
});
