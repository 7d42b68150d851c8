import { expect, test } from '@jest/globals';
import { describeRealCli, realCliTeam } from './real-cli.js';

describeRealCli('codex');

test.each([
  ['project', false],
  ['public', true],
])('on the network `%s`, Codex is offered a web search: %s', async (network, isOffered) => {
  const { model, team } = await realCliTeam('codex', () => ({ status: 401 }), {
    network,
  });
  await team.run('launch', 'dev-1', '--once');
  expect(/web__run|"web_search"/.test(model.requests[0].text)).toBe(isOffered);
});
