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
import { issuesOf, signal } from './rehearse-scenario.js';

/** Plays a shipped scenario, after an `edit` of its text. Returns the issue of each call. */
async function playOnGitHub(name, { hasProject, edit = (text) => text }) {
  const file = join(ROOT, `skeletons/scenarios/${name}.yml`);
  const scenario = parseYaml(edit(readFileSync(file, 'utf8')), teamScenarioSchema, file);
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

  const { hats, mismatches } = await play({ ...stage, team }, scenario, { signal, humanBoard });
  expect(mismatches).toEqual([]);
  const epic = github.issuesOf('acme/team').get(1);
  expect([epic.state, epic.labels.includes('status/done')]).toEqual(['closed', !hasProject]);
  return issuesOf(box, hats);
}

test("on labels, with a workflow's token, dependent stories take four calls each on two slots, and none to file them", async () => {
  // Neither of the later stories gets past its first hat until the other has started.
  const meet = `touch "$0.$BOTMINTER_ISSUE"; for n in $(seq 600); do [ -e "$0.3" -a -e "$0.4" ] && exit; sleep 0.1; done; exit 1`;
  const edit = (text) =>
    text.replaceAll('run: test -f code/greeter/name.sh', (run) => `${run} && { ${meet}; }`);
  const calls = await playOnGitHub('ordered-epic', { hasProject: false, edit });
  expect(calls.slice(0, 9)).toEqual([1, 1, 1, 1, 1, 2, 2, 2, 2]);
  expect(calls.slice(9).toSorted()).toEqual([3, 3, 3, 3, 4, 4, 4, 4]);
});

test("the epic plays on a Project, with the operator's own token", async () => {
  expect(await playOnGitHub('epic', { hasProject: true })).toHaveLength(12);
});
