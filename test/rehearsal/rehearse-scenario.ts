import { expect } from '@jest/globals';
import { stringify } from 'yaml';
import { rehearseTeam } from '../../src/rehearsal/team/rehearse-team.js';
import { Sandbox } from '../helpers/sandbox.js';

export const SLOW = 400_000;
export const { signal } = new AbortController();

/** Rehearses a team scenario, which must match, and tells which issue each call was for. */
export async function rehearse(scenario) {
  const box = new Sandbox();
  const defaults = { name: 'Test', profile: 'compact', project: { files: { 'start.txt': 'x' } } };
  const text = typeof scenario === 'string' ? scenario : stringify({ ...defaults, ...scenario });
  const request = { text, file: 'test.yml', dir: box.path('stage'), signal };
  const { hats, mismatches } = await rehearseTeam(box.context(), request);
  expect(mismatches).toEqual([]);
  const issues = hats.map((_, call) =>
    Number(/Work on issue #(\d+)/.exec(box.read(`stage/agent/calls/${call + 1}.prompt`))[1]),
  );
  return { box, hats, issues };
}
