import { expect, test } from '@jest/globals';
import { waitFor } from '../../helpers/sandbox.js';
import { realCliTeam } from './real-cli.js';

const WORDS = 'Greet in Dutch, as @dev says.';

export function testSteering(name) {
  test(`the real ${name} is steered in its session, confined, at the cost of one run`, async () => {
    let step = 0;
    const { box, model, cli, team, agents } = await realCliTeam(name, ({ text }) => {
      if (text.includes(WORDS)) {
        const last = 'echo hallo >>greet.txt; ralph emit outcome.done';
        return step++ === 2 ? { bash: last } : { text: 'Done.' };
      }
      // An outcome from before the steer must not count.
      const first = 'echo first-turn >greet.txt; ralph emit outcome.blocked';
      return { bash: step++ === 0 ? first : 'touch asleep; sleep 200' };
    });
    const shift = team.once();
    const asleep = '.workspace-dev-1.job-1/code/app/asleep';
    await waitFor('its second command', () => box.exists(asleep), 200_000);

    const steered = await team.run('board', 'steer', '1', WORDS);
    const output = await shift;

    expect(steered.output).toContain('dev_implementer gets it');
    expect(output).not.toContain('did not resume');
    const [, , next] = model.requests;
    expect(next.text).toMatch(/echo first-turn[^]*Greet in Dutch, as @dev says/);
    expect(next.text.split('Work on issue #1')).toHaveLength(2);
    expect(box.git('app.git', 'show', 'botminter/issue-1:greet.txt')).toBe('first-turn\nhallo');
    const { status, comments } = await team.board.issue(1);
    expect(status).toBe('accept');
    expect(comments.flatMap(({ note }) => note?.type ?? [])).toEqual([
      'placed',
      'outcome',
      'auto',
      'request',
    ]);
    expect(model.requests).toHaveLength(4);
    expect(agents()).toMatchObject([
      {
        ...{ ending: 'succeeded', attempt: 1, isConfined: true },
        cost: { usd: expect.closeTo(cli.usd * 4, 6) },
        prompt: expect.stringContaining(WORDS),
      },
    ]);
  }, 300_000);
}
