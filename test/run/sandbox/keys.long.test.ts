import { expect, test } from '@jest/globals';
import { confinedTeam } from '../../helpers/confined.js';
import { Sandbox } from '../../helpers/sandbox.js';

// Backwards, so that masking cannot hide what the agent had.
const backwards = (text) => [...text].reverse().join('');

test("a member's confined agent has only the key that `cli.env` names", async () => {
  const box = new Sandbox();
  const keys = { GROQ_API_KEY: 'dummy-inherited-key', OWN_API_KEY: 'dummy-named-key' };
  Object.assign(box.env, keys);
  const cli = { backend: 'custom', command: '/bin/sh', prompt_mode: 'stdin' };
  const team = await confinedTeam(box, {
    cli: { ...cli, args: [box.path('confined-agent.sh')], env: { OWN_API_KEY: '${OWN_API_KEY}' } },
  });
  await team.human.file({ kind: 'story', title: 'Work' });
  team.agent('env | rev; emit done');
  await team.once();
  const [{ log }] = team.records();
  expect(Object.values(keys).map((key) => log.includes(backwards(key)))).toEqual([false, true]);
});
