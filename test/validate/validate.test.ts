import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { listProfiles } from '../../src/team/profiles.js';
import { TOKEN } from '../fakes/telegram.js';
import { ROOT } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';
import { box, findingsIn, freshFolder, issue, like, run, shown } from './cases.js';

const LOOP = `hats:
  board_scanner:
    name: Scanner
    description: Scans.
    triggers: [board.scan]
    publishes: [board.report, board.idle]
event_loop:
  cooldown_delay_seconds: 60
`;
const TEAM = {
  'botminter.yml': 'format: 2\nprofile: rh-scrum\n',
  'team/a/member.yml': 'role: a\n',
  'team/a/ralph.yml': LOOP,
};
const INVARIANT =
  '# Tests\n\n## Rule\nTest it.\n\n## Applies To\nAll.\n\n## Verification\nRun them.\n';

const SHIPPED = listProfiles(box.context());

beforeAll(async () => {
  for (const { name, roles } of SHIPPED) {
    await mintTeam(box, { repo: name, profile: name, project: 'app', members: roles });
  }
});

test.each(SHIPPED)(
  '$name, and a team with all its roles, pass --strict',
  async ({ name, roles }) => {
    expect(shown(await run(ROOT, { paths: [`skeletons/profiles/${name}`] }))).toEqual([]);
    const result = await run(`${name}/knowledge`);
    expect(shown(result)).toEqual([]);
    expect(result.members.map(({ member, state }) => [member, state])).toEqual(
      roles.map((role) => [role, 'never launched']),
    );
  },
);

describe('a team', () => {
  test.each([
    ['nothing wrong', {}, []],
    [
      'a newer format',
      { 'botminter.yml': 'profile: x\nformat: 9\n' },
      [/^botminter.yml:2:1 error .*newer/],
    ],
    [
      'a misspelt key',
      { 'team/a/member.yml': 'role: a\npasued: true\n' },
      [/^team\/a\/member.yml:2:1 warning .*'paused'/],
    ],
    [
      'a wrong type',
      { 'team/a/ralph.yml': LOOP.replace('60', 'soon') },
      [/^team\/a\/ralph.yml:8:3 error/],
    ],
    [
      'an event that no hat takes',
      { 'team/a/ralph.yml': LOOP.replace('board.idle', 'lost.event') },
      [/:6:31 warning .*lost.event/],
    ],
    [
      'no scanner hat',
      { 'team/a/member.yml': 'role: a\nscanner: poller\n' },
      [/ralph.yml:1:1 error .*'poller'/],
    ],
    [
      'a member without its files',
      { 'team/b/PROMPT.md': 'Hi' },
      [/b\/member.yml.*missing/, /b\/ralph.yml.*missing/],
    ],
    ['a fast scan in code', { 'team/a/ralph.yml': LOOP.replace('60', '1') }, []],
    [
      'a fast scan by a model',
      {
        'team/a/ralph.yml': LOOP.replace('60', '29'),
        'team/a/member.yml': 'role: a\nengine: ralph\n',
      },
      [/:8:3 warning .*at least 30/],
    ],
    [
      'Telegram on and no token',
      { 'team/a/ralph.yml': `${LOOP}RObot: {enabled: true, timeout_seconds: 5}\n` },
      [],
    ],
    ['YAML of its own', { 'projects/app/compose.yml': 'services: [\n' }, []],
    [
      'an oversized file',
      { 'team/a/member.yml': `role: a\n#${'x'.repeat(2 ** 20)}` },
      [/member.yml:1:1 error .*limit/],
    ],
    ['deep nesting', { 'team/a/ralph.yml': `a: ${'['.repeat(50_000)}` }, [/error Nested deeper/]],
    [
      'an alias bomb',
      {
        'botminter.yml': [
          'a0: &a0 [x]',
          ...Array.from({ length: 30 }, (_, i) => `a${i + 1}: &a${i + 1} [*a${i}, *a${i}]`),
        ].join('\n'),
      },
      [/error Cannot expand the aliases/],
    ],
  ])('with %s', async (_, files, expected) => {
    expect(await findingsIn({ ...TEAM, ...files })).toEqual(like(...expected));
  });

  test('a named path gives its own findings only', async () => {
    const files = {
      ...TEAM,
      'botminter.yml': 'format: x\nprofile: x\n',
      'team/a/member.yml': 'role: a\nengine: v8\n',
    };
    expect(await findingsIn(files, ['team/a'])).toEqual(
      like(/^team\/a\/member.yml:2:1 error engine/),
    );
    expect(await findingsIn(files, ['team/a/ralph.yml'])).toEqual([]);
  });
});

test.each([
  ['all its sections', INVARIANT, []],
  ['one sentence', 'Never add a dependency.\n', []],
  ['only a title', '# No new dependencies', []],
  ['no words', '#\n<!-- Write the rule here -->\n', [/error This invariant is empty/]],
])('an invariant with %s', async (_, text, expected) => {
  expect(await findingsIn({ 'projects/app/invariants/tests.md': text })).toEqual(like(...expected));
});

describe('a profile of one’s own', () => {
  const HEIR = { 'profile.yml': 'extends: compact\n' };

  test.each([
    [
      'a parent that is none',
      { 'profile.yml': 'extends: compat\n' },
      [/^profile.yml:1:1 error .*'compat'/],
    ],
    [
      'a change that breaks the process',
      { 'process.yml': '# Ours\nkinds:\n  chore: nowhere\n' },
      [/^process.yml:3:3 error .*'nowhere'/],
    ],
    [
      'a status whose hat no role has',
      { 'process.yml': 'statuses:\n  dev:implement:\n    hat: coder\n' },
      [/^process.yml:3:5 error .*'coder'/],
    ],
    [
      'a fault in a role',
      { 'members/solo/ralph.yml': `${LOOP}robot: {}\n` },
      [/^members\/solo\/ralph.yml:9:1 warning .*'RObot'/],
    ],
    [
      'a role whose member.yml names no role',
      { 'members/solo/ralph.yml': LOOP, 'members/solo/member.yml': 'paused: true\n' },
      [],
    ],
    [
      'a fault in a shared hat',
      {
        'members/solo/ralph.yml': 'hats:\n  board_scanner: hats/s.yml\n',
        'members/_common/hats/s.yml': 'name: S\ndescription: S\ntriggers: 3\n',
      },
      [/^members\/_common\/hats\/s.yml:3:1 error triggers/],
    ],
  ])('with %s', async (_, files, expected) => {
    expect(await findingsIn({ ...HEIR, ...files })).toEqual(like(...expected));
  });
});

describe('a minted team', () => {
  function copy(files) {
    const dir = freshFolder();
    cpSync(box.path('scrum'), box.path(dir), { recursive: true });
    for (const [path, text] of Object.entries(files)) box.write(join(dir, path), text);
    return dir;
  }

  test('is told of statuses that nobody works, its own roles and unknown labels', async () => {
    const dir = copy({
      'roles/solo/ralph.yml': `${LOOP}verbos: true\n`,
      '.github-sim/issues/1.md': issue(1, 'labels: [status/dev:implment]\n'),
    });
    rmSync(box.path(dir, 'team/product-owner'), { recursive: true });
    const result = await run(dir, { strict: false });
    expect(result.ok).toBe(true);
    expect(shown(result)).toEqual(
      expect.arrayContaining(
        like(
          /^process.yml.*No member works po:triage/,
          /^roles\/solo\/ralph.yml:9:1/,
          /1.md:5:1 .*'dev:implement'/,
        ),
      ),
    );
  });

  test('is told when its diagram no longer shows its process', async () => {
    const process = box.read('scrum/process.yml');
    const edited = process.replace('\nkinds:\n', '\nkinds:\n  spike: qe:test-design\n');
    expect(shown(await run(copy({ 'process.yml': `${process}# A remark\n` })))).toEqual([]);
    expect(shown(await run(copy({ 'process.yml': edited })))).toEqual(
      like(/^PROCESS.md:\d\d:1 warning .*'botminter upgrade' to redraw/),
    );
  });

  test('a bot token is found in what git would commit, and never repeated', async () => {
    const dir = copy({
      'knowledge/notes.md': `Notes\nhttps://api.telegram.org/bot${TOKEN}/getMe\narn:aws:sqs:eu-west-1:123456789012:${'queue'.repeat(7)}\n`,
      'team/dev/member.yml': `role: dev\n${TOKEN}: 1\n`,
      '.gitignore': '.env\n',
      '.env': TOKEN,
    });
    const { code, stdout, stderr } = await box.run(['validate', '--json'], { cwd: dir });
    const errors = shown(JSON.parse(stdout)).filter((line) => line.includes(' error '));
    expect([code, errors]).toEqual([
      1,
      like(/^knowledge\/notes.md:2:29 .*Revoke/, /^team\/dev\/member.yml:2:1 /),
    ]);
    expect(stdout + stderr + shown(await run(dir)).join()).not.toContain(TOKEN.split(':')[1]);
  });
});

test('a folder is searched for loop configs, and refused if it holds nothing of ours', async () => {
  const files = { 'a/preset.yml': 'event_loop:\n  persistant: true\n', 'b/other.yml': 'x: 1\n' };
  expect(await findingsIn(files)).toEqual(like(/^a\/preset.yml:2:3 warning .*'persistent'/));
  await expect(findingsIn(files, ['b'])).rejects.toThrow(/holds no file that botminter reads/);
  expect(await findingsIn({ '1.md': issue(1) }, ['1.md'])).toEqual(like(/warning .*only searched/));
  await expect(findingsIn(files, ['c'])).rejects.toThrow(/does not exist/);
});

test('the CLI checks any named YAML as a ralph.yml, and fails on a warning only if strict', async () => {
  box.write('mine.yaml', 'cli:\n  bakend: claude\n');
  const finding =
    "mine.yaml:2:3: warning: Unknown key 'cli.bakend' is ignored. Did you mean 'backend'?\n";
  expect(await box.run(['validate', 'mine.yaml'])).toMatchObject({
    code: 0,
    stdout: `${finding}Valid: 1 warning in 1 file.\n`,
  });
  expect(await box.run(['validate', '--strict', 'mine.yaml'])).toMatchObject({ code: 1 });
  expect(await box.run(['validate', '--max-gap', '1m'])).toMatchObject({ code: 2 });
});
