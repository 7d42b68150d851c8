import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { dispatchShift, siblingWorkflow } from '../../src/action/dispatch.js';
import { publish, startGitHub } from '../helpers/hosted.js';
import { Sandbox } from '../helpers/sandbox.js';

const box = new Sandbox();
const clock = { now: Date.now, sleep: async () => undefined };
let github;

function dispatchWith(permissions) {
  const env = { ...github.env(), GITHUB_REPOSITORY: 'acme/team', GITHUB_REF_NAME: 'main' };
  const inputs = {
    member: 'dev-1',
    workflowToken: github.addWorkflowToken('acme/team', permissions),
  };
  const step = { ctx: box.context({ env, clock }), inputs };
  return dispatchShift(step, siblingWorkflow(step, 'launch.yml'), 'dev-1');
}

beforeAll(async () => {
  github = await startGitHub(box);
  box.git('.', 'init', '-qb', 'main', 'team');
  box.commit('team', {
    '.github/workflows/launch.yml': 'on: {workflow_dispatch: {inputs: {member: {}}}}',
  });
  publish(github, 'acme/team', box.path('team'));
});
afterAll(() => github.stop());

test('a passing outage does not break the chain', async () => {
  github.fail(() => true, { status: 502, times: 3 });
  await dispatchWith({ actions: 'write' });
  expect(github.dispatches).toMatchObject([{ ref: 'main', inputs: { member: 'dev-1' } }]);
});

test('a missing permission is named, and not retried', async () => {
  const before = github.requests.length;
  await expect(dispatchWith({ contents: 'write' })).rejects.toThrow("needs 'actions: write'");
  expect(github.requests).toHaveLength(before + 1);
});
