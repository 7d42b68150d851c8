import { expect, test } from '@jest/globals';
import { parse, stringify } from 'yaml';
import { addMember } from '../../src/team/members.js';
import { Sandbox } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

test('a copy of a member has its files, but is not paused and does not listen to its bot', async () => {
  const box = new Sandbox();
  const members = [{ role: 'generalist', name: 'ada' }];
  const { ctx, team } = await mintTeam(box, { profile: 'compact', members, pinned: false });
  const loop = parse(box.read('team/team/ada/ralph.yml'));
  const RObot = { enabled: true, timeout_seconds: 5 };
  box.commit('team', {
    'team/ada/ralph.yml': stringify({ ...loop, RObot, cli: { backend: 'codex' } }),
    'team/ada/member.yml': 'role: generalist\nslots: 3\npaused: true\n',
    'team/ada/knowledge/style.md': 'Tabs.\n',
  });
  const hire = (more) => addMember(ctx, team, { role: 'generalist', name: 'bob', ...more });

  await expect(hire({ copy: 'eve' })).rejects.toThrow(/'eve'.*ada/);
  await expect(hire({ copy: 'ada', role: 'dev' })).rejects.toThrow("has the role 'generalist'");
  await hire({ copy: 'ada' });

  expect(box.read('team/team/bob/member.yml')).toBe('role: generalist\nslots: 3\npaused: false\n');
  expect(box.read('team/team/bob/knowledge/style.md')).toBe('Tabs.\n');
  expect(parse(box.read('team/team/bob/ralph.yml'))).toMatchObject({
    cli: { backend: 'codex' },
    RObot: { ...RObot, telegram: { listen: false } },
  });
});
