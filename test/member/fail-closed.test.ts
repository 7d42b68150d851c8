import { expect, test } from '@jest/globals';
import { confineScan, decideSandbox, MemberSandbox } from '../../src/member/confinement.js';
import { needsSandbox } from '../../src/member/needs-sandbox.js';
import { parseLoopConfig } from '../../src/loop/config/load.js';
import { sandboxOf } from '../../src/team/sandbox-config.js';
import { Sandbox } from '../helpers/sandbox.js';

const projectWith = (project) => ({ codeOf: () => ({ repo: { project } }) });

test.each([
  [{ type: 'job' }, {}],
  [{ type: 'gate-check' }, { checks: ['true'] }],
  [{ type: 'base-check' }, { setup: ['true'] }],
  [{ type: 'merge', into: 'parent' }, { checks: ['true'] }],
  [{ type: 'merge', into: 'default', commit: 'abc' }, { checks: ['true'] }],
])('%j waits for the sandbox', (next, project) => {
  expect(needsSandbox(next, projectWith(project))).toBe(true);
});

/** A member of a team with this mode, on a machine whose PATH has only the box's bin/. */
async function member(sandbox, { process = {}, engine = 'builtin' } = {}) {
  const box = new Sandbox();
  const ctx = box.context({ env: { PATH: box.path('bin') } });
  const { config } = await parseLoopConfig(ctx, 'cli: { backend: claude }', 'ralph.yml');
  const sync = {
    config,
    workspace: { member: 'ada', dir: box.path('workspace'), home: { isRemote: true } },
    state: { process, teamConfig: { sandbox }, memberConfig: { engine, scanner: 'scanner' } },
  };
  return { box, ctx, sync, open: (options = {}) => MemberSandbox.open(ctx, sync, options) };
}

test('with no bubblewrap, a command that did not ask why still cannot start', async () => {
  const { ctx, open } = await member(undefined);
  const { sandbox } = (await open()).applyTo(ctx);
  expect(() => sandbox.bwrap).toThrow(/bubblewrap is not installed/);
});

test('a scan outside a shift is held too', async () => {
  const { ctx, sync } = await member('auto');
  expect((await confineScan(ctx, sync)).sandbox?.problem).toMatch(/is not installed/);
});

test('`required` refuses --no-sandbox', async () => {
  await expect((await member('required')).open({ noSandbox: true })).rejects.toThrow(/refuses/);
});

test('ralph runs no whole member while the sandbox is on', async () => {
  const { open } = await member('auto', { process: null, engine: 'ralph' });
  await expect(open()).rejects.toThrow(/runs the whole member/);
});

test('an unconfined shift must end once the team asks for the sandbox', async () => {
  const { sync, open } = await member('off');
  const sandbox = await open();
  sync.state.teamConfig.sandbox = 'auto';
  expect(sandbox.conflict).toMatch(/now asks for the sandbox/);
});

test('a backend whose login would be hidden is a problem', async () => {
  const { box, ctx, sync } = await member('auto');
  for (const name of ['bwrap', 'claude']) box.write(`bin/${name}`, '#!/bin/sh\nexit 1', 0o755);
  const { problem } = await decideSandbox(ctx, sandboxOf({}), { loop: sync.config, scanner: '' });
  expect(problem).toMatch(/claude setup-token/);
});
