import { expect, test } from '@jest/globals';
import { checkLoopConfig } from '../../src/loop/config/load.js';
import { processDiagram } from '../../src/process/diagram.js';
import { lintProcess } from '../../src/process/lint.js';
import { CHECK_FAILED, parseProcess } from '../../src/process/process.js';
import { Sandbox } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';
import { compact } from './table.js';

test.each([
  ['compact', ['generalist'], true],
  ['scrum', ['product-owner', 'architect', 'dev', 'qe', 'reviewer'], false],
])('in a full %s team, one member works each status', async (profile, roles, selfReview) => {
  const box = new Sandbox();
  const { ctx } = await mintTeam(box, { profile, members: roles, pinned: false });
  const process = parseProcess(box.read('team/process.yml'));
  expect(process).toEqual({ ...compact, self_review: selfReview });
  expect(box.read('team/PROCESS.md')).toContain(processDiagram(process));

  const members = {};
  const hats = [];
  for (const role of roles) {
    const file = `team/${role}/ralph.yml`;
    const { config, findings } = await checkLoopConfig(ctx, box.read(`team/${file}`), file);
    expect(findings).toEqual([]);
    members[role] = Object.keys(config.hats);
    hats.push(...Object.entries(config.hats));
  }
  expect(lintProcess(process, { members, roleHats: [] })).toEqual([]);

  for (const { hat, outcomes } of Object.values(process.statuses).filter(({ hat }) => hat)) {
    const allowed = [...Object.keys(outcomes).filter((name) => name !== CHECK_FAILED), 'blocked'];
    expect(hats.filter(([id]) => id === hat).map(([, { publishes }]) => publishes)).toEqual([
      allowed.map((name) => `outcome.${name}`),
    ]);
  }
});
