import { expect, test } from '@jest/globals';
import { Git } from '../../src/support/git/git.js';
import { APP, hostedTeam, TEAM } from '../helpers/hosted-team.js';
import { handedOver, publish, startGitHub } from '../helpers/hosted.js';
import { Job } from '../helpers/job.js';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { ONCE, oneStory } from './one-story.js';

test("a fork's Action hands out its own address, and so does the copy that it pins", async () => {
  const box = new Sandbox();
  const github = await startGitHub(box);
  for (const name of [TEAM, APP]) publish(github, name);
  github.repos.get(APP).defaultBranch = 'trunk';
  const token = github.addToken('operator');
  const env = { GITHUB_ACTION_REPOSITORY: 'ours/crew', GITHUB_ACTION_REF: 'v7' };
  const job = new Job(box, 'runner', { github, repository: TEAM, env });
  const { summary, outputs } = await job.ok({ command: 'init', url: github.cloneUrl(APP), token });
  expect(summary).toContain(`/${APP}/new/trunk?`);
  expect(handedOver(summary)['.github/workflows/wake.yml']).toMatch(
    /uses: 'ours\/crew@v7'[^]*repository: 'acme\/team'/,
  );
  const pinned = await box.spawn(process.execPath, ['.botminter/dist/cli.js', 'upgrade'], {
    cwd: outputs.path,
  }).done;
  expect(pinned.stderr).toMatch(/github:ours\/crew'.*use ours\/crew@v7/);
  expect(summary + pinned.stderr).not.toContain('botminter/action');
});

test("the fake closes an issue for a keyword that reaches main, and an agent's never does", async () => {
  const team = await oneStory();
  const issues = team.github.issuesOf(APP);
  const own = issues.file('operator', { title: "The project's own" });
  team.plan(`cd code/app; echo hi >hi; git add hi; git commit -qm 'Fixes #${own}'; cd ../..`);
  await team.runner().ok(team.once);
  await team.reply(1, 'Approved');
  await team.runner().ok(team.once);
  expect(team.filesOn('main')).toContain('hi');
  expect(issues.get(own).state).toBe('open');

  const git = new Git(
    team.box.context({ env: team.github.env(team.operator) }),
    team.box.path('app'),
  );
  await git.run(['pull', '-q', team.github.cloneUrl(APP), 'main']);
  team.box.commit('app', { more: '' }, `Fixes #${own}`);
  await git.run(['push', '-q', team.github.cloneUrl(APP), 'main']);
  expect(issues.get(own).state).toBe('closed');
});

test("a member's claims are renewed in one push", async () => {
  const box = new Sandbox();
  const config = { claim_timeout_seconds: 15 };
  const team = await hostedTeam(box, {
    board: 'files',
    project: null,
    slots: 3,
    config,
    cooldown: 60,
  });
  for (const title of ['One', 'Two', 'Three']) await team.file(title);
  team.plan('exec sleep 600');
  const env = team.github.env(team.operator);
  const member = box.start(['launch', 'generalist'], { cwd: 'team', env });
  await waitFor('three hats', () => team.calls().length === 3);
  const { length } = team.pushes();
  await waitFor('two renewals', () => team.pushes().length >= length + 2);
  const claims = [1, 2, 3].map((number) => `refs/botminter/claims/${number}`);
  expect(
    team
      .pushes()
      .slice(length, length + 2)
      .map((refs) => refs.toSorted()),
  ).toEqual([claims, claims]);
  member.child.kill('SIGTERM');
});

test.each(['files', 'github'])(
  'a story takes at most 14 pushes, with its board on %s',
  async (board) => {
    const team = await hostedTeam(new Sandbox(), {
      board,
      project: { checks: ['true'] },
      cooldown: 600,
    });
    await team.file('Greet');
    const { length } = team.pushes();
    await team.runner().ok({ ...ONCE, 'project-token': team.operator });
    expect(await team.lastComment(1)).toContain('Review requested');
    const ofStory = team
      .pushes()
      .slice(length)
      .filter((refs) => /claims|checks|main/.test(refs));
    expect(ofStory.length).toBeLessThanOrEqual(14);
  },
);
