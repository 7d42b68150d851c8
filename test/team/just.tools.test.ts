import * as fs from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { copyRelease } from '../helpers/release.js';
import { ROOT, Sandbox } from '../helpers/sandbox.js';

const box = new Sandbox();
const MEMBER = 'human-assistant';
const TEAM = "it's here/my équipe";
const WORKSPACE = `it's here/workspace-${MEMBER}`;
const PROFILE = `${ROOT}/skeletons/profiles/rh-scrum`;

const just = (cwd, ...args) => box.spawn('just', args, { cwd }).done;
const list = (path) => fs.readdirSync(box.path(path));
const tree = (path) => fs.readdirSync(box.path(path), { recursive: true }).sort();
const subjects = (repo) => box.git(repo, 'log', '--format=%s').split('\n');
const refusal = (line) => ({
  code: 1,
  stdout: '',
  stderr: expect.stringContaining(`Error: ${line}`),
});

describe('just init', () => {
  const init = (...args) => just('generator', 'init', ...args);
  let made;

  beforeAll(async () => {
    copyRelease(box, 'generator');
    made = await init(`--repo=${box.path(TEAM)}`, '--profile=rh-scrum');
  });

  test('is the one recipe', async () => {
    expect((await just('generator', '--summary')).stdout).toBe('init\n');
  });

  test('AC-2.1 creates the team repo', () => {
    expect(made).toMatchObject({ code: 0, stderr: '' });
    expect(made.stdout.split('\n')).toEqual([
      `Team repo created at ${box.path(TEAM)} (profile: rh-scrum)`,
      expect.stringMatching(/^Budgets: \$50\.00 a day.*\$50\.00 for an issue/),
      '',
    ]);
  });

  test.each([
    ['AC-2.2', 'Justfile', `${ROOT}/skeletons/team-repo`],
    ['AC-2.3', 'PROCESS.md', PROFILE],
    ['AC-2.4', 'CLAUDE.md', PROFILE],
  ])('%s copies %s', (_, file, source) => {
    expect(box.read(`${TEAM}/${file}`)).toBe(box.read(`${source}/${file}`));
  });

  test('AC-2.5 commits an empty board', () => {
    expect(box.git(TEAM, 'ls-files', '.github-sim').split('\n')).toEqual(
      ['issues', 'milestones', 'pulls'].map((kind) => `.github-sim/${kind}/.gitkeep`),
    );
  });

  test.each([
    ['AC-2.6', 'knowledge'],
    ['AC-2.7', 'invariants'],
  ])("%s copies the profile's %s", (_, folder) => {
    expect(list(`${TEAM}/${folder}`)).toEqual(list(`${PROFILE}/${folder}`));
  });

  test('AC-2.8 keeps all the skeletons', () => {
    expect(tree(`${TEAM}/.team-template`)).toEqual(tree(`${ROOT}/skeletons`));
  });

  test.each(['AC-2.9', 'AC-4.9'])("%s keeps the human-assistant's skeleton", () => {
    expect(tree(`${TEAM}/.team-template/profiles/rh-scrum/members/${MEMBER}`)).toEqual(
      expect.arrayContaining([
        'ralph.yml',
        'PROMPT.md',
        'CLAUDE.md',
        'knowledge/.gitkeep',
        'projects/.gitkeep',
        'invariants/always-confirm.md',
      ]),
    );
  });

  test('AC-2.10 makes one commit of everything', () => {
    expect(subjects(TEAM)).toEqual([
      'Initial team repo from botminter generator (profile: rh-scrum)',
    ]);
    expect(box.git(TEAM, 'status', '--porcelain', '--ignored')).toBe('');
  });

  test('AC-2.11 refuses an existing target', async () => {
    expect(await init(`--repo=${box.path(TEAM)}`, '--profile=rh-scrum')).toMatchObject({
      code: 1,
      stderr: `Error: ${box.path(TEAM)} already exists. Refusing to overwrite.\n`,
    });
  });

  test('AC-2.12 refuses an unknown profile', async () => {
    expect(await init('--repo=other', '--profile=nonexistent')).toMatchObject(
      refusal(
        "Profile 'nonexistent' not found at skeletons/profiles/nonexistent/ Available profiles: compact, rh-scrum, scrum",
      ),
    );
  });

  test('AC-2.13 makes the folders of a project, at a path relative to the caller', async () => {
    await just(
      'generator/dist',
      'init',
      '--repo=./second',
      '--profile=rh-scrum',
      'project=hypershift',
    );
    expect(list('generator/dist/second/projects/hypershift')).toEqual(['invariants', 'knowledge']);
  });

  test('AC-2.14 leaves members/ out of the root', () => {
    expect(list(TEAM)).not.toContain('members');
  });

  test('AC-2.15 refers to no generator', async () => {
    const args = ['-rlF', '-e', box.path('generator'), '-e', `${ROOT}/`, '.'];
    expect(await box.spawn('grep', args, { cwd: TEAM }).done).toMatchObject({
      code: 1,
      stdout: '',
    });
  });
});

describe('the team repo, once the generator is deleted', () => {
  let [early, added, created] = [];

  beforeAll(async () => {
    fs.rmSync(box.path('generator'), { recursive: true });
    early = await just(TEAM, 'create-workspace', MEMBER);
    added = await just(`${TEAM}/knowledge`, 'add-member', MEMBER);
    created = await just(TEAM, 'create-workspace', MEMBER);
  });

  test('AC-5.1 add-member makes the member', () => {
    expect(added.stdout).toBe(`Added team member '${MEMBER}' at team/${MEMBER}/\n`);
    expect(list(`${TEAM}/team/${MEMBER}`)).toEqual([
      'CLAUDE.md',
      'PROMPT.md',
      'invariants',
      'knowledge',
      'member.yml',
      'projects',
      'ralph.yml',
    ]);
  });

  test('AC-5.2 add-member refuses a second time', async () => {
    expect(await just(TEAM, 'add-member', MEMBER)).toMatchObject(
      refusal(`Member '${MEMBER}' already exists at team/${MEMBER}/. Remove it first to re-add.`),
    );
  });

  test('AC-5.3 add-member lists the roles', async () => {
    expect(await just(TEAM, 'add-member', 'nonexistent')).toMatchObject(
      refusal(`No member skeleton found for role 'nonexistent'. Available roles: ${MEMBER}\n`),
    );
  });

  test('AC-5.4 add-member commits', () => {
    expect(subjects(TEAM)[0]).toBe(`Add team member: ${MEMBER}`);
  });

  test("AC-5.5 the member's ralph.yml is the skeleton's", () => {
    expect(box.read(`${TEAM}/team/${MEMBER}/ralph.yml`)).toBe(
      box.read(`${PROFILE}/members/${MEMBER}/ralph.yml`),
    );
  });

  test('AC-6.1 create-workspace makes a sibling repo', () => {
    expect(created).toMatchObject({
      stdout: `Workspace ready at ../workspace-${MEMBER}/\n`,
      stderr: '',
    });
    expect(subjects(WORKSPACE)).toEqual([`Initial workspace for ${MEMBER}`]);
  });

  test('AC-6.2 team-repo/ is a relative submodule on a branch', () => {
    expect(box.git(WORKSPACE, 'submodule', 'status')).toBe(
      ` ${box.git(TEAM, 'rev-parse', 'HEAD')} team-repo (heads/main)`,
    );
    expect(box.git(WORKSPACE, 'config', '-f', '.gitmodules', 'submodule.team-repo.url')).toBe(
      '../my équipe',
    );
    expect(box.git(`${WORKSPACE}/team-repo`, 'rev-parse', '--abbrev-ref', '@{upstream}')).toBe(
      'origin/main',
    );
  });

  test.each([
    ['AC-6.3', 'ralph.yml'],
    ['AC-6.4', 'PROMPT.md'],
    ['AC-6.5', 'CLAUDE.md'],
    ['AC-6.6', 'invariants/always-confirm.md'],
  ])('%s %s is surfaced as a copy', (_, file) => {
    expect(fs.lstatSync(box.path(WORKSPACE, file)).isFile()).toBe(true);
    expect(box.read(`${WORKSPACE}/${file}`)).toBe(box.read(`${TEAM}/team/${MEMBER}/${file}`));
  });

  test('AC-6.7 create-workspace syncs the second time, and does not clone again', async () => {
    const marker = box.write(`${WORKSPACE}/.git/modules/team-repo/marker`, '');
    expect(await just(TEAM, 'create-workspace', MEMBER)).toMatchObject({ code: 0, stderr: '' });
    expect(box.exists(marker)).toBe(true);
    expect(subjects(WORKSPACE)).toHaveLength(1);
  });

  test('AC-6.8 create-workspace refuses a member that was not added', () => {
    expect(early).toMatchObject(
      refusal(`Member '${MEMBER}' not found. Run 'just add-member ${MEMBER}' first.`),
    );
  });

  test('it and its workspace work after they are moved together', async () => {
    fs.renameSync(box.path("it's here"), box.path('moved'));
    const teamRepo = `moved/workspace-${MEMBER}/team-repo`;
    box.commit(teamRepo, { [`team/${MEMBER}/knowledge/learned.md`]: 'Learned\n' });
    box.git(teamRepo, 'push', '-q');
    expect(await just('moved/my équipe', 'create-workspace', MEMBER)).toMatchObject({
      code: 0,
      stderr: '',
    });
    expect(box.read(`moved/workspace-${MEMBER}/knowledge/learned.md`)).toBe('Learned\n');
  });

  test('every recipe reaches the command of its name', async () => {
    const recipes = (await just('moved/my équipe', '--summary')).stdout.trim().split(' ');
    expect(recipes).toEqual(expect.arrayContaining(['launch', 'stop', 'pause', 'status', 'board']));
    for (const recipe of recipes) {
      expect((await just('moved/my équipe', recipe, '--help')).stdout).toContain(
        `Usage: botminter ${recipe} `,
      );
    }
    expect((await just('moved/my équipe')).stdout).toContain('add-member *args');
  });
});
