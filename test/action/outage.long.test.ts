import { describe, expect, test } from '@jest/globals';
import { APP, TEAM } from '../helpers/hosted-team.js';
import { waitFor } from '../helpers/sandbox.js';
import { oneStory, sharedClock } from './one-story.js';

describe('an outage', () => {
  const isComment = ({ method, path }) => method === 'POST' && path.endsWith('/issues/1/comments');

  test('at the start of a shift is waited out, and one of a project keeps no wake from the rest of the board', async () => {
    const team = await oneStory();
    const repo = Object.assign(team.github.repos.get(TEAM), { gitFault: 502 });
    const step = team.runner().start(team.once);
    await waitFor('a second try', () => step.run.stdout.includes('It is tried again.'));
    repo.gitFault = undefined;
    expect((await step.done).code).toBe(0);
    expect(await team.lastComment(1)).toContain('Review requested');

    team.github.repos.get(APP).gitFault = 503;
    await team.file('Wave');
    await team.runner().ok({ command: 'wake', 'project-token': team.once['project-token'] });
    expect(team.woken()).toEqual(['generalist']);
  });

  test('of one comment is waited out in the last scan of a shift that is over, and after a merge', async () => {
    const team = await oneStory();
    const clock = sharedClock(team.box, team.github);
    const shift = await team.untilHat({ ...team.once, once: false, duration: '5m' }, clock.env);
    clock.advance(6);
    const isRequest = (request) => isComment(request) && /Review requested/.test(request.body.body);
    team.github.fail(isRequest, { times: 3 });
    shift.go();
    expect((await shift.done).summary).toContain('has finished its shift');
    expect(await team.lastComment(1)).toContain('Review requested');
    expect(team.woken()).toEqual(['generalist']);

    await team.reply(1, 'Approved');
    team.github.fail(isComment, { times: 3 });
    await team.runner().ok(team.once, { env: clock.env });
    expect(team.filesOn('main')).toContain('hello.txt');
    expect((await team.issue(1)).state).toBe('closed');
    expect(team.woken()).toEqual([]);
  });

  test('of the project that lasts is named in the error, and the next runner gets the work', async () => {
    const team = await oneStory();
    const clock = sharedClock(team.box, team.github);
    const shift = await team.untilHat(team.once, clock.env);
    const repo = Object.assign(team.github.repos.get(APP), { gitFault: 503 });
    shift.go();
    await waitFor('a failed scan', () => shift.run.stdout.includes('scan failed'));
    await waitFor('the end', () => shift.run.child.exitCode !== null || void clock.advance(0.1));
    expect((await shift.done).errors).toEqual([expect.stringMatching(/Project 'app'.*503/)]);
    expect(team.kept()).toMatch(/^refs\/botminter\/kept\/app\/1\/\w+$/);

    repo.gitFault = undefined;
    team.plan(`git -C code/app merge -q $(git -C code/app branch --list 'botminter/rescued/*')`);
    await team.runner().ok(team.once, { env: clock.env });
    expect(team.filesOn('botminter/issue-1')).toContain('hello.txt');
    expect(team.kept()).toBe('');
  });
});
