import { describe, expect, test } from '@jest/globals';
import { FakeTelegram } from '../fakes/telegram.js';
import { APP, hostedTeam, TEAM } from '../helpers/hosted-team.js';
import { ROOT, Sandbox, waitFor } from '../helpers/sandbox.js';
import { CI, ONCE, oneStory } from './one-story.js';

describe('hand-offs', () => {
  const scrum = { profile: 'scrum', members: ['dev', 'qe', 'reviewer'], project: null };

  test('go out while a shift works on, once each, and pass over a member that runs', async () => {
    const box = new Sandbox();
    const team = await hostedTeam(box, scrum);
    for (const title of ['One', 'Two']) await team.file(title);
    team.plan(
      `[ $(wc -l <"$here/agent-calls") = 1 ] || until [ -e "$here/go" ]; do sleep 0.1; done`,
    );
    const shift = team.runner().start({ ...ONCE, member: 'qe' });
    await waitFor('the hand-off', () => team.github.dispatches.length > 0);
    expect(team.woken()).toEqual(['dev']);

    await team.file('Three');
    const { summary } = await team.runner().ok({ command: 'wake', 'dry-run': true });
    expect(summary).toMatch(/### Would wake dev\n[^]*Running already: qe/);
    box.write('go', '');
    expect((await shift.done).code).toBe(0);
    expect(new Set(team.woken())).toEqual(new Set(['dev']));
  });

  test('stop where nothing moves, and no member that is paused or over budget is woken', async () => {
    const box = new Sandbox();
    const team = await hostedTeam(box, scrum);
    await team.file('Greet', { status: 'dev:implement' });
    const shift = { ...ONCE, member: 'qe' };
    await team.runner().ok(shift);
    team.woken();
    await team.runner().ok(shift);
    expect(team.woken()).toEqual([]);

    for (const setting of ['paused: true', 'daily_budget_usd: 0']) {
      await team.edit({ 'team/dev/member.yml': `role: dev\n${setting}\n` });
      const { summary } = await team.runner().ok({ command: 'wake' });
      expect(summary).toMatch(/Woke nobody[^]*No member can start on this now: \\#1 needs dev_/);
    }
  });

  test('work from the released Launch workflow, which has only the same inputs', async () => {
    const box = new Sandbox();
    const archive = `${ROOT}/test/release/1.1.0.tar.gz`;
    const path = '.github/workflows/launch.yml';
    const listing = await box.spawn('tar', ['-tzf', archive]).done;
    const inArchive = listing.stdout.split('\n').find((name) => name.endsWith(path));
    const released = (await box.spawn('tar', ['-xzOf', archive, inArchive]).done).stdout;
    expect(released).not.toContain('command: wake');
    const team = await hostedTeam(box, { ...scrum, files: { [path]: released } });
    await team.file('Greet');
    const { outputs } = await team.runner().ok({ command: 'members', member: 'qe' });
    expect(outputs.members).toBe('["qe"]');
    await team.runner().ok({ ...ONCE, member: 'qe' });
    expect(team.woken()).toEqual(['dev']);
  });

  test('a review, finished CI and a message on Telegram each wake a member', async () => {
    const team = await oneStory({ appFiles: { [CI]: 'on: pull_request\n' } });
    const wake = async (more?) => {
      await team.runner().ok({ command: 'wake', 'project-token': team.operator, ...more });
      return team.woken();
    };
    const pulls = team.github.pullsOf(APP);
    await team.runner().ok(team.once);
    expect(await team.lastComment(1)).toContain('waits for CI');
    expect(await wake()).toEqual([]);
    team.github.setJob(APP, pulls.tipOf('botminter/issue-1'), 'test', 'success');
    expect(await wake()).toEqual(['generalist']);

    await team.runner().ok(team.once);
    const telegram = await FakeTelegram.start();
    team.box.env.RALPH_TELEGRAM_API_URL = telegram.url;
    const bot = { 'telegram-token': telegram.token };
    expect(await wake(bot)).toEqual([]);
    telegram.say('Hello');
    expect(await wake(bot)).toEqual(['generalist']);
    await telegram.stop();

    team.github.repos.get(APP).collaborators.lead = 'write';
    team.github.repos.get(TEAM).collaborators.lead = 'write';
    pulls.review('lead', 1, 'APPROVED');
    expect(await wake()).toEqual(['generalist']);
  });
});
