import { describe, expect, test } from '@jest/globals';
import { repos } from '../fakes/github/repos.js';
import { APP, TEAM } from '../helpers/hosted-team.js';
import { Job } from '../helpers/job.js';
import { loopbackServer } from '../helpers/loopback.js';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { SHORT_PROCESS } from '../job/short-process.js';
import { ALL, CI, ONCE, oneStory, sharedClock } from './one-story.js';

describe('a token that may not push workflows', () => {
  const options = { appFiles: { [CI]: 'on: workflow_dispatch\n' } };

  test("takes in main's new ones, and pushes again", async () => {
    const team = await oneStory(options);
    const shift = await team.untilHat();
    team.pushToApp({ [CI]: 'on: [workflow_dispatch]\n' });
    shift.go();
    expect((await shift.done).code).toBe(0);
    expect(team.filesOn('botminter/issue-1')).toContain('hello.txt');
    expect(await team.lastComment(1)).toContain('Review requested');
    expect(team.calls()).toHaveLength(1);
  });

  test.each([
    ['private', /refs\/botminter\/kept\/app\/1\//, true],
    ['public', /^$/, false],
  ])('keeps the work in a %s team repo if that conflicts, or warns', async (_, kept, isPrivate) => {
    const team = await oneStory(options);
    team.github.repos.get(TEAM).isPrivate = isPrivate;
    const shift = await team.untilHat();
    team.pushToApp({ [CI]: 'on: [workflow_dispatch]\n', 'hello.txt': 'hi\n' });
    shift.go();
    const { warnings } = await shift.done;
    expect(team.kept()).toMatch(kept);
    expect(warnings.some((text) => text.includes('only on this runner'))).toBe(!isPrivate);
    expect((await team.lastComment(1)).includes('refs/botminter/kept/')).toBe(isPrivate);
  });
});

describe('a GitHub App', () => {
  const permissions = {
    ...ALL,
    workflows: 'write',
    checks: 'read',
    statuses: 'read',
    actions: 'read',
  };
  const inputsOf = (app) => ({ 'app-id': app.id, 'app-private-key': app.privateKey });

  test('sees a hat of three hours through, on narrow tokens that nobody is shown', async () => {
    const team = await oneStory({ config: { transcripts: 'home' } });
    const { box, github } = team;
    const app = github.addApp('crew', { permissions, repos: [TEAM, APP] });
    const clock = sharedClock(box, github);
    await team.runner().ok({ command: 'board-setup', ...inputsOf(app) });
    const shift = await team.untilHat({ ...ONCE, ...inputsOf(app) }, clock.env);
    for (let hours = 0; hours < 3; hours++) {
      const { length } = app.minted;
      clock.advance(61);
      await waitFor('new tokens', () => app.minted.length > length + 1);
    }
    shift.go();
    const { code, log, commands, summary } = await shift.done;
    expect(code).toBe(0);
    expect(team.calls()).toHaveLength(1);
    expect(team.filesOn('botminter/issue-1')).toContain('hello.txt');
    expect(github.pullsOf(APP).get(1).author).toBe('crew[bot]');

    const masked = commands.filter(({ name }) => name === 'add-mask').map(({ data }) => data);
    const shown = log.replace(/^::add-mask::.*/gm, '') + summary + box.read('env');
    expect(masked).toContain(app.minted.at(-1).secret);
    for (const secret of [
      app.privateKey.split('\n')[1],
      ...app.minted.map((each) => each.secret),
    ]) {
      expect(shown).not.toContain(secret);
    }
    expect(app.minted.filter((each) => each.repos.length !== 1)).toEqual([]);
    const mixed = app.minted.filter(({ permissions: may }) => may.issues && may.contents);
    expect(mixed).toEqual([]);
    const ofShift = app.minted.filter(({ secret }) => masked.includes(secret));
    expect(ofShift.filter((each) => each.permissions.workflows).map((each) => each.repos)).toEqual([
      [APP],
    ]);

    // The operator did not open the pull request, so may approve it; and any token knows the team.
    github.pullsOf(APP).review('operator', 1, 'APPROVED');
    await team.runner().ok(team.once, { env: clock.env });
    expect((await team.issue(1)).state).toBe('closed');
  });

  test('is checked by doctor, and is never the voice of a person', async () => {
    const team = await oneStory();
    const app = team.github.addApp('crew', {
      permissions: { ...permissions, issues: 'read' },
      repos: [TEAM],
    });
    const env = {
      ...team.github.env(),
      BOTMINTER_APP_ID: app.id,
      BOTMINTER_APP_PRIVATE_KEY: app.privateKey,
    };
    const run = (args, more?) => team.box.run(args, { cwd: 'team', env: { ...env, ...more } });
    const doctor = async () => (await run(['doctor'])).stdout.replace(/\s+/g, ' ');
    expect(await doctor()).toContain(`crew[bot] lacks 'issues: write' on ${TEAM}`);
    app.permissions.issues = 'write';
    expect(await doctor()).toContain(`is not installed on ${APP}`);
    app.repos.push(APP);
    expect(await doctor()).toContain(`crew[bot] is installed on ${TEAM}, ${APP}.`);

    await run(['board', 'comment', '1', 'Hello'], { GH_TOKEN: team.operator });
    expect((await team.issue(1)).comments.at(-1).author.name).toBe('operator');
  });
});

describe("on its operator's own token", () => {
  const mentions = (github, repository) =>
    [...github.issuesOf(repository).issues.values()]
      .flatMap(({ comments }) => comments)
      .filter(({ author }) => author.login === 'github-actions[bot]')
      .map(({ body }) => body);

  /** A team with no project, whose home is a folder: git over HTTP is most of a shift's cost. */
  async function localTeam(config?) {
    const box = new Sandbox();
    const team = await workingTeam(box, {
      board: 'labels',
      modules: [repos],
      process: SHORT_PROCESS,
      config,
    });
    const { github } = team;
    await team.human.file({ kind: 'story', title: 'Greet' });
    const shiftIn = (repository, inputs?) => {
      const token = github.addWorkflowToken(repository);
      const job = new Job(box, 'job', { github, repository, token });
      box.git('.', 'clone', '-q', 'home.git', job.workspace);
      const launch = { command: 'launch', member: 'dev-1', once: true };
      return job.ok({ ...launch, token: github.addToken('operator'), ...inputs });
    };
    return { ...team, shiftIn };
  }

  test("a team has the job's token mention them at a gate, which they can still pass", async () => {
    const team = await oneStory();
    const once = { ...ONCE, token: team.operator };
    await team.runner().ok(once);
    expect(mentions(team.github, TEAM)).toEqual(['@operator, this issue has news for you.']);
    await team.reply(1, 'Approved');
    await team.runner().ok(once);
    expect((await team.issue(1)).state).toBe('closed');
  });

  test('with `notify-url` the webhook tells them, and its URL is masked', async () => {
    const team = await localTeam({ notify: 'ntfy' });
    const { server, requests, url } = await loopbackServer();
    const { commands } = await team.shiftIn(TEAM, { 'notify-url': `${url}/work` });
    server.close();
    expect(requests.map((request) => new URL(request.url, url).searchParams.get('click'))).toEqual([
      (await team.board.issue(1)).url,
    ]);
    expect(commands).toContainEqual(
      expect.objectContaining({ name: 'add-mask', data: `${url}/work` }),
    );
    expect(mentions(team.github, TEAM)).toEqual([]);
  });

  test("for a board in another repo, that is on one issue of the team's", async () => {
    const { github, human, shiftIn, repository: board } = await localTeam();
    const home = github.addRepo('acme/home', { collaborators: { operator: 'admin' } }).fullName;
    await human.file({ kind: 'story', title: 'Wave' });
    await shiftIn(home);
    expect(mentions(github, home).sort()).toEqual(
      [1, 2].map((number) => `@operator, ${board}#${number} has news for you.`),
    );
    expect(github.issuesOf(home).issues.size).toBe(1);
  });
});
