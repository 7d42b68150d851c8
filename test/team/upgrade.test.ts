import * as fs from 'node:fs';
import { beforeAll, expect, test } from '@jest/globals';
import { addMember } from '../../src/team/members.js';
import { openTeam } from '../../src/team/team.js';
import { upgradeTeam } from '../../src/team/upgrade/upgrade.js';
import { copyRelease } from '../helpers/release.js';
import { Sandbox } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

const box = new Sandbox();
const PROFILE = 'skeletons/profiles/rh-scrum';
const KNOWLEDGE = 'knowledge/commit-convention.md';
const LOOP = 'team/helper/ralph.yml';
const WORKFLOW = '.github/workflows/validate.yml';
let newer;

beforeAll(async () => {
  await mintTeam(box, {
    repo: 'minted',
    members: [{ role: 'human-assistant', name: 'helper' }],
    pinned: false,
  });
  newer = copyRelease(box, 'newer', {
    [`${PROFILE}/${KNOWLEDGE}`]: (text) => text.replace('# Commit convention', '# Commits'),
    [`${PROFILE}/members/human-assistant/ralph.yml`]: (text) =>
      text.replace('budget: 2000', 'budget: 4000'),
    [`skeletons/team-repo/${WORKFLOW}`]: (text) => `${text}# From the release\n`,
    [`${PROFILE}/knowledge/new.md`]: 'New\n',
    [`${PROFILE}/knowledge/pr-standards.md`]: null,
    'skeletons/profiles/compact/process.yml': (text) => `${text}\n# From the release\n`,
    'dist/added.js': '// new\n',
  });
});

function teamWith(repo, edits = {}) {
  box.git('.', 'clone', '-q', 'minted', repo);
  box.git(repo, 'remote', 'remove', 'origin');
  const files = Object.entries(edits).map(([path, edit]) => [
    path,
    typeof edit === 'function' ? edit(box.read(`${repo}/${path}`)) : edit,
  ]);
  if (files.length > 0) box.commit(repo, Object.fromEntries(files));
}

async function upgrade(repo, options = {}, tool = { ...newer, root: box.path('no-bundle') }) {
  const ctx = { ...box.context({ cwd: repo }), tool };
  return { ...(await upgradeTeam(ctx, await openTeam(ctx), options)), lines: ctx.lines };
}

const runNewer = (cwd, ...args) =>
  box.spawn(process.execPath, [newer.cli, 'upgrade', ...args], { cwd }).done;
const stateOf = (repo) => box.git(repo, 'status', '--porcelain=v2', '--branch');

test("edits to knowledge, a member's ralph.yml and a workflow survive a change to each", async () => {
  teamWith('edited', {
    [KNOWLEDGE]: (text) => `${text}\nSign your commits.\n`,
    [LOOP]: (text) => text.replace('cooldown_delay_seconds: 60', 'cooldown_delay_seconds: 90'),
    [WORKFLOW]: (text) => `# Ours\n${text}`,
    '.botminter/dist/dropped.js': '// old\n',
  });
  const before = stateOf('edited');
  const dry = await runNewer('edited', '--dry-run');
  expect(dry).toMatchObject({ code: 0, stderr: '' });
  expect(dry.stdout).toContain('-  budget: 2000\n+  budget: 4000');
  expect(dry.stdout).not.toContain('.team-template');
  expect(stateOf('edited')).toBe(before);

  expect((await runNewer('edited')).stdout).toMatch(
    /^Upgraded to botminter .* pinned tool and 5 files/,
  );
  expect(box.read(`edited/${KNOWLEDGE}`)).toMatch(/^# Commits\n[^]*Sign your commits\.\n$/);
  expect(box.read(`edited/${LOOP}`)).toMatch(/cooldown_delay_seconds: 90[^]*budget: 4000/);
  expect(box.read(`edited/${WORKFLOW}`)).toMatch(/^# Ours\n[^]*# From the release\n$/);
  expect(box.exists('edited/knowledge/new.md')).toBe(true);
  expect(box.exists('edited/knowledge/pr-standards.md')).toBe(false);
  expect(fs.readdirSync(box.path('edited/.botminter/dist'))).toEqual(
    fs.readdirSync(box.path('newer/dist')),
  );
  expect(box.read(`edited/.team-template/profiles/rh-scrum/${KNOWLEDGE}`)).toMatch(/^# Commits/);
  expect(box.git('edited', 'status', '--porcelain')).toBe('');
  expect(await upgrade('edited', {}, newer)).toMatchObject({ changed: false, diff: '' });
});

test('a conflict is shown and nothing is committed, until a side is preferred', async () => {
  teamWith('conflict', { [LOOP]: (text) => text.replace('budget: 2000', 'budget: 500') });
  const before = stateOf('conflict');
  const { code, stdout, stderr } = await runNewer('conflict');
  expect(code).toBe(1);
  expect(stdout).toContain(`Conflict in ${LOOP}:\n<<<<<<< mine\n  budget: 500\n`);
  expect(stderr).toMatch(
    /^Error: Nothing was committed.*team\/helper\/ralph.yml.*--prefer mine.*\n$/,
  );
  expect(stateOf('conflict')).toBe(before);
  expect((await upgrade('conflict', { prefer: 'new', dryRun: true })).diff).toContain(
    '+  budget: 4000',
  );
  expect((await upgrade('conflict', { prefer: 'mine' })).changed).toBe(true);
  expect(box.read(`conflict/${LOOP}`)).toContain('budget: 500');
});

test('what the team deleted stays deleted, and what it edited is not deleted', async () => {
  teamWith('deleted');
  fs.rmSync(box.path('deleted', KNOWLEDGE));
  box.commit('deleted', {
    'knowledge/pr-standards.md': 'Ours\n',
    'knowledge/new.md/own.md': 'Ours\n',
  });
  const { lines, withheld, files } = await upgrade('deleted', { workflows: false });
  expect(box.exists(`deleted/${KNOWLEDGE}`)).toBe(false);
  expect(box.read('deleted/knowledge/pr-standards.md')).toBe('Ours\n');
  expect(box.read('deleted/knowledge/new.md/own.md')).toBe('Ours\n');
  expect(lines).toHaveLength(3);
  expect(withheld).toEqual({ [WORKFLOW]: box.read(`newer/skeletons/team-repo/${WORKFLOW}`) });
  expect(files).not.toContain(WORKFLOW);

  expect((await upgrade('deleted', { workflows: false })).withheld).toEqual(withheld);
  expect((await upgrade('deleted')).files).toContain(WORKFLOW);
  expect((await upgrade('deleted', { workflows: false })).withheld).toEqual({});
});

test('a dirty tree, a newer format, a newer version and the pinned copy are refused', async () => {
  teamWith('refused');
  const pinned = { ...newer, root: box.path('refused/.botminter') };
  await expect(upgrade('refused', {}, pinned)).rejects.toThrow(/pinned.*npm install -g/);
  box.write('refused/notes.md', 'Draft');
  await expect(upgrade('refused')).rejects.toThrow('notes.md has uncommitted changes');
  box.commit('refused', { '.botminter/VERSION': '10.0.0\n' });
  await expect(upgrade('refused')).rejects.toThrow('This team is on botminter 10.0.0');
  box.commit('refused', { 'botminter.yml': 'format: 3\nprofile: rh-scrum\n' });
  await expect(upgrade('refused')).rejects.toThrow('written by a newer botminter');
  expect(box.exists('refused/knowledge/new.md')).toBe(false);
});

test("a user's own profile outlives its folder and an upgrade, and takes its parent's changes", async () => {
  box.write('ours/profile.yml', 'extends: compact\n');
  box.write('ours/process.yml', 'self_review: false\n');
  box.write('ours/members/writer/ralph.yml', 'hats: {}\n');
  const { ctx } = await mintTeam(box, {
    repo: 'own',
    profile: './ours',
    members: ['writer'],
    pinned: false,
  });
  fs.rmSync(box.path('ours'), { recursive: true });
  box.commit('own', {
    'process.yml': box.read('own/process.yml').replaceAll('cw:write', 'cw:draft'),
  });

  expect((await upgrade('own')).conflicts).toEqual([]);
  expect(box.read('own/process.yml')).toMatch(/self_review: false[^]*# From the release/);
  expect(box.read('own/PROCESS.md')).toMatch(/```mermaid[^`]*cw.{1,5}draft/);
  await addMember(ctx, await openTeam(ctx), { role: 'writer', name: 'writer-2' });
  expect(box.read('own/team/writer-2/ralph.yml')).toBe('hats: {}\n');
});

test('a member whose role a release drops keeps its files', async () => {
  teamWith('dropped');
  const tool = copyRelease(box, 'no-role', { [`${PROFILE}/members`]: null, dist: null });
  const { files } = await upgrade('dropped', {}, tool);
  expect(files.filter((path) => !/^\.(team-template|botminter)\//.test(path))).toEqual([]);
});
