import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { ROOT, Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';

test('no base hat names a topic, which a process would not allow', () => {
  const folder = join(ROOT, 'skeletons/hats');
  for (const file of readdirSync(folder)) {
    const { instructions, publishes } = parse(readFileSync(join(folder, file), 'utf8'));
    expect([file, publishes.filter((topic) => instructions.includes(topic))]).toEqual([file, []]);
  }
});

test('a base hat in a process has one way to finish, and the test designer may add signatures', async () => {
  const box = new Sandbox();
  const team = await workingTeam(box, { project: { checks: ['go vet ./...'] } });
  const loop = 'team/dev-1/ralph.yml';
  const config = parse(box.read(`team/${loop}`));
  config.hats.arch_researcher = '@base/researcher';
  box.commit('team', { [loop]: stringify(config) });
  box.git('team', 'push', '-q');
  const promptOf = async (kind) => {
    const number = await team.human.file({ kind, title: 'A new API' });
    return box.ok(['prompt', 'dev-1', '--issue', String(number)], { cwd: 'team' });
  };

  const research = await promptOf('research');
  expect(research).toMatch(
    /Researcher hat[^]*`ralph emit outcome\.done` sends the issue to po:answer/,
  );
  expect(research).not.toMatch(/research\.(done|blocked)|will be merged/);
  const story = await promptOf('story');
  expect(story).toMatch(/add its signature with a body[^]*nothing else may fail, such as a linter/);
  expect(story).not.toMatch(/and no production code/);
});
