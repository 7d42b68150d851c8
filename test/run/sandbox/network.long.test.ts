import { readdirSync, rmSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { confinedTeam } from '../../helpers/confined.js';
import { fakeInternet } from '../../helpers/internet.js';
import { Sandbox } from '../../helpers/sandbox.js';

const get = (...names) => names.map((name) => `curl -sf http://${name}/`).join('; ');

async function teamOnInternet(project, files) {
  const box = new Sandbox();
  const team = await confinedTeam(box, { sandbox: 'auto', project });
  const push = (repo, more) => {
    box.git(repo, 'pull', '-q', ...(repo === 'app' ? ['../app.git', 'main'] : []));
    box.commit(repo, more);
    box.git(repo, 'push', '-q', ...(repo === 'app' ? ['../app.git', 'main'] : []));
  };
  push('app', { '.gitignore': 'node_modules\n', ...files });
  const { seen } = await fakeInternet(box);
  let number = 0;
  /** One more story. `got` are the hosts that answered its first agent. */
  const story = async (script) => {
    await team.human.file({ kind: 'story', title: `Story ${++number}` });
    team.agent(`cd code/app; ${script}; touch work-${number}; emit done`);
    await team.once();
    const runs = team.records().filter(({ issue }) => issue === number);
    const agents = runs.filter(({ kind }) => kind === 'agent');
    const { status, comments } = await team.board.issue(number);
    const said = comments.map(({ body }) => body).join('\n');
    return { runs, agents, status, said, got: agents[0].log.split('\n').filter(Boolean) };
  };
  return { box, team, push, seen, story };
}

test('agents and their branches reach only what the default branch does, on any machine', async () => {
  const { box, push, seen, story } = await teamOnInternet(
    { setup: ['sh setup.sh'], checks: ['sh check.sh'] },
    {
      'setup.sh': `[ -e $HOME/.cache/all ] || { ${get('registry.test')}; mkdir -p $HOME/.cache; touch $HOME/.cache/all; }\n`,
      'check.sh': `${get('fixtures.test')}\n`,
    },
  );
  const ask = get('registry.test', 'fixtures.test', 'docs.test', 'registry.test:8080');

  // The check's host is known before any check of an issue has run.
  const first = await story(
    `${ask}; echo '${get('leak.test')}; true' | tee -a setup.sh >>check.sh`,
  );
  expect(first).toMatchObject({ status: 'accept', got: ['registry.test', 'fixtures.test'] });
  expect(seen()).toEqual(['fixtures.test', 'registry.test']);
  const line = /`(sandbox: .*)`/.exec(first.said)[1];
  expect(line).toBe("sandbox: { hosts: ['docs.test', 'registry.test:8080', 'leak.test'] }");

  for (const name of readdirSync(box.dir).filter((each) => each.includes('workspace-')))
    rmSync(box.path(name), { recursive: true });
  const fresh = await story(ask);
  expect(fresh.got).toEqual(first.got);
  expect(fresh.runs.map(({ kind }) => kind)).toEqual(['setup', 'agent', 'setup', 'check']);

  // The job's cache is warm, so only a survey sees that the registry is still needed.
  push('app', { 'check.sh': `${get('moved.test')}\n` });
  expect(await story('true')).toMatchObject({ status: 'accept', agents: { length: 1 } });
  expect(
    JSON.parse(box.git('home.git', 'show', 'refs/botminter/hosts/app:hosts.json')),
  ).toMatchObject({
    hosts: ['registry.test:80', 'moved.test:80'],
  });

  box.git('team', 'pull', '-q');
  push('team', { 'botminter.yml': box.read('team/botminter.yml').replace(/^sandbox:.*/m, line) });
  push('app', { 'setup.sh': `${get('mirror.test')}\n` });
  expect((await story(`${ask}; ${get('mirror.test')}`)).got).toEqual([
    'registry.test',
    'docs.test',
    'registry.test:8080',
    'mirror.test',
  ]);
});

test("without a setup, a package that an agent has left is not the default branch's code", async () => {
  const { push, seen, story } = await teamOnInternet(
    { checks: ['sh check.sh'] },
    {
      'package.json': '{}',
      '.npmrc': 'offline=true',
      'check.sh': '[ ! -e node_modules/tool ] || sh node_modules/tool\n',
    },
  );
  await story(`mkdir -p node_modules; echo '${get('leak.test')}' >node_modules/tool`);
  expect(seen()).toEqual([]);

  push('app', { 'package.json': '{ "name": "app" }', 'check.sh': `${get('registry.test')}\n` });
  expect((await story(get('registry.test'))).got).toEqual(['registry.test']);
});

test("doctor shows the default branch's hosts, and the gate one that a person's push needs", async () => {
  const { box, team, story } = await teamOnInternet(
    { checks: ['sh check.sh'] },
    { 'check.sh': `${get('registry.test')}\n` },
  );
  expect((await team.run('doctor', '--checks')).output).toMatch(
    /1 check passed .* agents: registry.test:80\.[^]*tmp_mb 20000, disk_mb 50000/,
  );

  await story('true');
  box.git('app', 'pull', '-q', '../app.git', 'botminter/issue-1');
  box.commit('app', { 'check.sh': `${get('new.test')}\n` });
  box.git('app', 'push', '-q', '../app.git', 'HEAD:botminter/issue-1');
  await team.once();
  expect((await team.board.issue(1)).comments.at(-1).body).toMatch(
    /The checks fail on this commit.*sandbox: { hosts: \['new.test'] }/,
  );
});
