import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parseDocument, stringify, visit } from 'yaml';
import { loadLoopConfig, parseLoopConfig } from '../../../src/loop/config/load.js';
import { deriveConfig } from '../../../src/loop/ralph-engine/derived-config.js';
import { runRalph } from '../../helpers/ralph.js';
import { ROOT, Sandbox } from '../../helpers/sandbox.js';
import { mintTeam } from '../../helpers/team.js';

const folderNames = (...path) => readdirSync(join(ROOT, 'skeletons', ...path));

function dryRun(box, yaml) {
  box.write('tried.yml', yaml);
  return runRalph(box, ['run', '-a', '--dry-run', '-c', 'tried.yml', '-p', 'Work']);
}

const derived = (config) =>
  stringify(deriveConfig({ config, scannerHat: 'board_scanner', robot: false, parts: [] }));

test.each(folderNames('profiles'))('AC-4.8 ralph accepts each member of %s', async (profile) => {
  const box = new Sandbox();
  const members = folderNames('profiles', profile, 'members').filter((name) => name !== '_common');
  expect(members).not.toEqual([]);
  const { ctx } = await mintTeam(box, { profile, members });
  for (const member of members) {
    const { config } = await loadLoopConfig(ctx, `team/${member}/ralph.yml`);
    const { code, stdout, stderr } = await dryRun(box, derived(config));
    expect({ member, code, stderr }).toEqual({ member, code: 0, stderr: '' });
    expect(stdout).toContain('board_scanner');
  }
});

test("AC-4.8 ralph knows every key of the human-assistant's own file", async () => {
  const box = new Sandbox();
  const file = join(ROOT, 'skeletons/profiles/rh-scrum/members/human-assistant/ralph.yml');
  const shipped = parseDocument(box.read(file));
  shipped.setIn(['RObot', 'enabled'], false);
  const paths = [];
  visit(shipped, {
    Pair(_, pair, above) {
      paths.push([...above, pair].flatMap((node) => (node.key ? [node.key.value] : [])));
    },
  });
  // ralph skips a key that it does not know, and refuses a known one of the wrong type.
  const refuses = async (path) => {
    const changed = shipped.clone();
    changed.setIn(path, [[{ wrong: 'type' }]]);
    return (await dryRun(box, String(changed))).code !== 0;
  };
  expect(await refuses(['event_loop', 'no_such_key'])).toBe(false);
  expect(paths).toContainEqual(['hats', 'board_scanner', 'default_publishes']);
  for (const path of paths) expect([path, await refuses(path)]).toEqual([path, true]);
});

test('ralph accepts the base hats and each kind of backend, once they are derived', async () => {
  const box = new Sandbox();
  const backends = ['gemini', { agent: 'infra' }, { command: 'own', prompt_mode: 'stdin' }];
  const hats = folderNames('hats').map((file, index) => {
    const id = file.replace('.yml', '');
    return [id, { import: `@base/${id}`, backend: backends[index] }];
  });
  const yaml = stringify({ hats: Object.fromEntries(hats) });
  const { config } = await parseLoopConfig(box.context(), yaml, 'ralph.yml');
  expect(await dryRun(box, derived(config))).toMatchObject({ code: 0, stderr: '' });
});

test("each engine reads and changes the other's memories and tasks", async () => {
  const box = new Sandbox();
  box.write('ralph.yml', '{}');
  const ours = async (...args) => (await box.ok(['tools', ...args])).trim();
  const theirs = async (...args) => {
    const { code, stdout, stderr } = await runRalph(box, ['tools', ...args]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    return stdout.trim();
  };
  const bothList = async (...args) => {
    const lists = [
      await ours(...args, '--format', 'json'),
      await theirs(...args, '--format', 'json'),
    ];
    const [one, other] = lists.map((list) =>
      JSON.parse(list).sort((a, b) => (a.id < b.id ? -1 : 1)),
    );
    expect(one).toEqual(other);
    return one;
  };

  await theirs('memory', 'add', 'From ralph\n回', '-t', 'fix', '--tags', 'a,b');
  await ours('memory', 'add', 'From botminter\n## Context', '-t', 'decision', '--tags', 'c');
  await ours('memory', 'add', 'Untagged');
  expect((await bothList('memory', 'list')).map(({ content }) => content).sort()).toEqual([
    'From botminter\n## Context',
    'From ralph\n回',
    'Untagged',
  ]);

  const first = await theirs('task', 'ensure', 'First', '--key', 'k', '--format', 'quiet');
  const second = await ours('task', 'add', 'Second', '--blocked-by', first, '--format', 'quiet');
  await ours('task', 'close', first);
  expect(await bothList('task', 'ready')).toMatchObject([{ id: second }]);
  await theirs('task', 'start', second);
  expect(await bothList('task', 'list', '--all')).toHaveLength(2);
});
