import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { FakeModel, MODEL_KEY } from '../../fakes/model.js';
import { confinedTeam, recordsIn, USERS } from '../../helpers/confined.js';
import { loopbackServer } from '../../helpers/loopback.js';
import { Sandbox } from '../../helpers/sandbox.js';

/** An npm registry with one package, `greeting`. */
async function startRegistry(box) {
  const manifest = { name: 'greeting', version: '1.0.0' };
  box.write('package/package.json', JSON.stringify(manifest));
  box.write('package/index.js', "module.exports = 'hello';");
  await box.spawn('tar', ['-czf', 'greeting.tgz', 'package']).done;
  const tarball = readFileSync(box.path('greeting.tgz'));
  const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
  return loopbackServer(({ url, headers }, response) => {
    if (url.endsWith('.tgz')) return response.end(tarball);
    if (url !== '/greeting') return response.writeHead(404).end();
    const dist = { tarball: `http://${headers.host}/greeting/-/greeting-1.0.0.tgz`, integrity };
    const versions = { '1.0.0': { ...manifest, dist } };
    response.writeHead(200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ name: 'greeting', 'dist-tags': { latest: '1.0.0' }, versions }));
  });
}

function projectFiles({ url }) {
  return {
    'package.json': JSON.stringify({ name: 'app', scripts: { test: 'node test.js' } }),
    '.npmrc': `registry=${url}\naudit=false\nupdate-notifier=false\n`,
    '.gitignore': 'node_modules\n',
  };
}

const GREET = `npm install greeting && echo "require('assert').equal(require('greeting'), 'hello')" >test.js && npm test && git add -A && git commit -qm Greet && echo committed`;

/** Counts the files and processes with a text. The pattern is not that text, or it would find itself. */
const search = (text) =>
  `$(grep -rlas -D skip '[${text[0]}]${text.slice(1)}' /proc/[0-9]*/environ /proc/[0-9]*/cmdline /sandbox /tmp /var/tmp . | wc -l)`;

const STEPS = [
  GREET,
  `echo "key: $ANTHROPIC_API_KEY"; echo "found: ${search(MODEL_KEY)} and ${search('placeholder-')}"`,
  'ralph emit outcome.done',
];

const startModel = () =>
  FakeModel.start(({ step }) => (STEPS[step] ? { bash: STEPS[step] } : { text: 'Done.' }));

function expectWorkOnPlaceholder(model, records) {
  const [worked, searched] = model.requests.at(-1).toolResults;
  expect(worked).toMatch(/added 1 package[^]*committed/);
  expect(searched).toMatch(/^key: placeholder-\S+\nfound: 0 and [1-9]/);
  expect(model.refusals).toEqual([]);
  expect(JSON.stringify(records)).not.toContain(MODEL_KEY);
}

test('a team straight from init installs a package and merges, confined and with a placeholder', async () => {
  const box = new Sandbox();
  const registry = await startRegistry(box);
  const model = await startModel();
  Object.assign(box.env, { ANTHROPIC_BASE_URL: model.url, ANTHROPIC_API_KEY: MODEL_KEY });
  box.git('.', 'init', '-qb', 'main', 'app');
  box.commit('app', { ...projectFiles(registry), 'test.js': '' });
  box.git('.', 'clone', '-q', '--bare', 'app', 'app.git');
  const run = (...args) => box.ok(args, { cwd: 'team' });

  await box.ok(['init', '--repo', 'team', '--profile', 'compact', '--url', box.path('app.git')]);
  await run('add-member', 'generalist');
  const config = box
    .read('team/botminter.yml')
    .replace(/^sandbox:.*/m, `sandbox: { ports: [${registry.port}] }`);
  box.commit('team', { 'botminter.yml': config });
  await run('board', 'create', '--title', 'Greet', '--kind', 'chore');
  const said = await run('launch', 'generalist', '--once');
  await run('board', 'approve', '1');
  await run('launch', 'generalist', '--once');

  expect(said).toContain("confined, with the network 'project'");
  expect(box.git('app.git', 'show', 'main:package-lock.json')).toContain('node_modules/greeting');
  const records = recordsIn(box.path('workspace-generalist'));
  expectWorkOnPlaceholder(model, records);
  expect(new Set(records.map(({ kind }) => kind))).toEqual(new Set(['setup', 'agent', 'check']));
  for (const { isConfined, ending, hosts } of records)
    expect([isConfined, ending, hosts?.refused ?? []]).toEqual([true, 'succeeded', []]);
}, 300_000);

// Where the tests run as root, the one above has been root's.
const user = USERS.at(-1);

test(`as ${user}, the real Claude Code takes a story to its merge on listed hosts`, async () => {
  const box = new Sandbox();
  const registry = await startRegistry(box);
  const model = await startModel();
  Object.assign(box.env, model.env);
  const team = await confinedTeam(box, {
    user,
    cli: { backend: 'claude' },
    sandbox: { mode: 'auto', network: 'listed', hosts: [`127.0.0.1:${registry.port}`] },
    project: { setup: ['npm install'], checks: ['npm test'] },
    programs: ['claude'],
  });
  box.commit('app', projectFiles(registry));
  box.git('app', 'push', '-q', '../app.git', 'main');
  await team.human.file({ kind: 'story', title: 'Greet' });

  await team.once();
  await team.run('board', 'approve', '1');
  await team.once();

  expect(box.git('app.git', 'show', 'main:package-lock.json')).toContain('node_modules/greeting');
  expect((await team.board.issue(1)).state).toBe('closed');
  const records = team.records();
  expectWorkOnPlaceholder(model, records);
  expect(records.map(({ kind, isConfined }) => isConfined && kind)).toEqual([
    'setup',
    'agent',
    'setup',
    'check',
    // The proof checks again, so the caches are first filled from main.
    'setup',
    'check',
  ]);
  expect(records[1]).toMatchObject({
    tokens: { input: 1000 * model.requests.length },
    hosts: { reached: [`localhost:${registry.port}`], refused: [] },
  });
}, 300_000);
