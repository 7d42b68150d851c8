import * as fs from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { addMember, removeMember, setPaused } from '../../src/team/members.js';
import { addProject } from '../../src/team/projects.js';
import { openTeam } from '../../src/team/team.js';
import { Sandbox } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

const box = new Sandbox();
let ctx, team;

beforeAll(async () => {
  const members = [
    { role: 'dev', name: 'dev-1' },
    { role: 'dev', name: 'dev-2' },
  ];
  ({ ctx, team } = await mintTeam(box, {
    profile: 'scrum',
    project: 'first',
    members,
    pinned: false,
  }));
});

test('two members share a role, and each gets only the hats that it wears', () => {
  const hats = [...box.read('team/team/dev-2/ralph.yml').matchAll(/hats\/(\w+\.yml)/g)].map(
    ([, file]) => file,
  );
  expect(fs.readdirSync(box.path('team/team/dev-2/hats'))).toEqual(hats.sort());
  expect(box.read('team/team/dev-2/member.yml')).toMatch(/^# yaml-language-server.*\nrole: dev\n/);
  expect(box.exists('team/team/dev-2/PROMPT.md')).toBe(true);
});

test("a team's own role comes first, even before it is committed", async () => {
  box.write('team/roles/qe/member.yml', 'role: copied\ndaily_budget_usd: 3\n');
  box.write('team/roles/bare/PROMPT.md', '');
  box.write('team/roles/qe/ralph.yml', 'hats: [\n');
  await expect(addMember(ctx, team, { role: 'qe' })).rejects.toThrow(
    /^roles\/qe\/ralph.yml:.*YAML/,
  );
  box.write('team/roles/qe/ralph.yml', 'hats: {}\n');
  await addMember(ctx, team, { role: 'qe' });
  expect(box.read('team/team/qe/ralph.yml')).toBe('hats: {}\n');
  expect(box.read('team/team/qe/member.yml')).toBe('role: qe\ndaily_budget_usd: 3\n');
  await expect(addMember(ctx, team, { role: 'bare' })).rejects.toThrow(
    "Role 'bare' has no ralph.yml",
  );
  await expect(addMember(ctx, team, { role: 'generalist' })).rejects.toThrow(
    'Available roles: architect, bare, dev, product-owner, qe, reviewer',
  );
});

test.each(['../x', '-x', 'a/b', '', 'a\nb'])('the name %j is refused everywhere', async (name) => {
  for (const run of [
    () => addMember(ctx, team, { role: name }),
    () => addMember(ctx, team, { role: 'dev', name }),
    () => removeMember(ctx, team, { member: name }),
    () => setPaused(ctx, team, { member: name, paused: true }),
    () => addProject(ctx, team, { name }),
  ]) {
    await expect(run()).rejects.toThrow(/^'.*' is not a valid \w+ name\. Use .*$/);
  }
});

test('an unknown member gets the choices, and a name in another case is taken', async () => {
  await expect(removeMember(ctx, team, { member: 'dev' })).rejects.toThrow('Members: dev-1, dev-2');
  await expect(addMember(ctx, team, { role: 'dev', name: 'DEV-1' })).rejects.toThrow(
    "'dev-1' already exists",
  );
});

test('pause and resume change one word, and only when there is something to change', async () => {
  const path = 'team/team/dev-1/member.yml';
  const before = box.read(path);
  expect(await box.ok(['pause', 'dev-1'], { cwd: 'team/knowledge' })).toContain("Paused 'dev-1'");
  expect(box.read(path)).toBe(before.replace('paused: false', 'paused: true'));
  expect(await setPaused(ctx, team, { member: 'dev-1', paused: true })).toMatchObject({
    changed: false,
    commit: undefined,
  });
  const resumed = JSON.parse(await box.ok(['resume', 'dev-1', '--json'], { cwd: 'team' }));
  expect(resumed).toMatchObject({
    commit: box.git('team', 'rev-parse', 'HEAD'),
    files: ['team/dev-1/member.yml'],
  });
  expect(box.read(path)).toBe(before);
});

test("remove-member takes the member's folder, but not with uncommitted work in it", async () => {
  const draft = box.write('team/team/dev-2/knowledge/draft.md', 'Draft');
  await expect(removeMember(ctx, team, { member: 'dev-2' })).rejects.toThrow(
    'draft.md has uncommitted changes',
  );
  fs.rmSync(box.path(draft, '..'), { recursive: true });
  await box.ok(['remove-member', 'dev-2'], { cwd: 'team' });
  expect(box.exists('team/team/dev-2')).toBe(false);
});

test('add-project adds a project, or gives its URL to one that has none', async () => {
  await box.ok(['add-project', 'constructor', '--url', 'git@example.com:a/b.git'], { cwd: 'team' });
  await addProject(ctx, team, { name: 'first', url: '../code' });
  expect(ctx.lines).toEqual([expect.stringContaining(`Nothing is at ${box.path('code')}`)]);
  await addProject(ctx, team, { name: '1.10' });
  await expect(addProject(ctx, team, { name: 'FIRST' })).rejects.toThrow("'first' already exists");
  const defaults = { checks: [], setup: [], max_change_mb: 50, merge: 'merge', ci: 'wait' };
  expect((await openTeam(ctx)).config.projects).toMatchObject({
    first: { url: box.path('code'), ...defaults },
    constructor: { url: 'git@example.com:a/b.git', ...defaults },
    '1.10': defaults,
  });
  expect(fs.readdirSync(box.path('team/projects/1.10'))).toEqual(['invariants', 'knowledge']);
  await expect(addProject(ctx, team, { name: 'first', url: 'x' })).rejects.toThrow(
    'already exists',
  );
});

test('a key with nothing after it reads as its default, and can be added to', async () => {
  box.commit('team', {
    'botminter.yml': 'format: 2\nprofile: scrum\napprovers:\ngithub:\nprojects:\n  app:\n',
  });
  await addProject(ctx, team, { name: 'app', url: '/code' });
  expect(box.read('team/botminter.yml')).toMatch(
    /approvers:\ngithub:\nprojects:\n {2}app:\n {4}url: \/code\n$/,
  );
  expect((await openTeam(ctx)).config).toMatchObject({
    approvers: [],
    github: { team_logins: [] },
  });
});

test.each([
  ['https://operator:hunter2@example.com/a.git', 'holds a credential'],
  ['--upload-pack=x', 'not the address'],
  ['ext::sh', 'not the address'],
  ['', 'not the address'],
])('the URL %j is refused', async (url, message) => {
  await expect(addProject(ctx, team, { name: 'other', url })).rejects.toThrow(message);
});

test('a folder that is no team, or no git repo, is refused', async () => {
  await expect(openTeam(box.context())).rejects.toThrow(/is not in a team repo.*run 'cd \w+'/);
  await expect(openTeam(new Sandbox().context())).rejects.toThrow("make one with 'botminter init'");
  box.write('unzipped/botminter.yml', box.read('team/botminter.yml'));
  await expect(openTeam(box.context({ cwd: 'unzipped' }))).rejects.toThrow('is not a git repo');
});
