import { expect, test } from '@jest/globals';
import { CLI } from '../helpers/sandbox.js';
import { ReleasedTeam } from './released-team.js';

test.each([
  ['1.1.0', 'merge'],
  ['1.3.0', 'squash'],
])(
  'audit marks what release %s has merged, with a %s, and finds no fault',
  async (version, merge) => {
    const team = new ReleasedTeam(version);
    const { box, released } = team;
    await team.mint(['dev']);
    box.git('.', 'init', '-qb', 'main', 'app');
    box.commit('app', { 'README.md': 'An app\n' });
    box.git('.', 'clone', '-q', '--bare', 'app', 'app.git');
    await team.ok(released, 'add-project', 'app', '--url', box.path('app.git'));
    const labels = 'labels: [kind/story, status/dev:implement]';
    team.edit({
      'botminter.yml': (text) =>
        text.replace(/^( +)url: .*$/m, merge === 'squash' ? '$&\n$1merge: squash' : '$&'),
      '.github-sim/issues/1.md': () =>
        `---\nnumber: 1\ntitle: Work\nstate: open\n${labels}\n---\n\nDo it.\n`,
    });
    await team.ok(released, 'launch', 'dev', '--once');
    await team.ok(released, 'board', 'approve', '1');
    await team.ok(released, 'launch', 'dev', '--once');

    const merged = box.git('app.git', 'rev-parse', 'main');
    expect(await team.json(CLI, 'audit')).toMatchObject({
      faults: [],
      changes: [{ issue: 1, merged, isOfEarlierRelease: true, approval: { by: 'operator' } }],
    });
    expect(await team.ok(CLI, 'audit')).toContain('Merged by an earlier release');
  },
);
