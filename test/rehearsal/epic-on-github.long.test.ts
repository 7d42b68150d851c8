import { expect, test } from '@jest/globals';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { play } from '../../src/rehearsal/team/play.js';
import { teamScenarioSchema } from '../../src/rehearsal/team/scenario.js';
import { setStage } from '../../src/rehearsal/team/stage.js';
import { HomeClone } from '../../src/support/git/home-clone.js';
import { parseYaml } from '../../src/support/yaml.js';
import { openBoard } from '../../src/team/open-board.js';
import { setupBoard } from '../../src/team/setup-board.js';
import { openTeam } from '../../src/team/team.js';
import { issues } from '../fakes/github/issues.js';
import { projects } from '../fakes/github/projects.js';
import { FakeGitHub } from '../fakes/github/server.js';
import { ROOT, Sandbox } from '../helpers/sandbox.js';

// order.long.test.ts plays the ordered epic on the file board.
test.each([
  ['ordered-epic', 'labels, with the token of a workflow', false, 17],
  ['epic', "a Project, with the operator's own token", true, 12],
])(
  '%s plays on GitHub %s',
  async (name, _, hasProject, calls) => {
    const file = join(ROOT, `skeletons/scenarios/${name}.yml`);
    const scenario = parseYaml(readFileSync(file, 'utf8'), teamScenarioSchema, file);
    const box = new Sandbox();
    const github = await FakeGitHub.start(issues, projects);
    github.addAccount('acme', 'Organization');
    github.addRepo('acme/team', { collaborators: { operator: 'admin' } });
    const operators = github.addToken('operator');
    const env = github.env(hasProject ? operators : github.addWorkflowToken('acme/team'));

    const stage = await setStage(box.context({ env }), scenario, { dir: box.path('stage'), file });
    const config = box.read('stage/team/botminter.yml');
    box.commit('stage/team', {
      'botminter.yml': `${config}board: github\ngithub:\n  repository: acme/team\n`,
    });
    await setupBoard(stage.ctx, await openTeam(stage.ctx), { labelsOnly: !hasProject });
    const team = await openTeam(stage.ctx);
    const person = box.context({ env: github.env(operators) });
    const humanBoard = openBoard(person, await HomeClone.open(person, team), team.config);

    const { signal } = new AbortController();
    const { hats, mismatches } = await play({ ...stage, team }, scenario, { signal, humanBoard });
    expect(mismatches).toEqual([]);
    expect(hats).toHaveLength(calls);
    const epic = github.issuesOf('acme/team').get(1);
    expect([epic.state, epic.labels.includes('status/done')]).toEqual(['closed', !hasProject]);
  },
  300_000,
);
