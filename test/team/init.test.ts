import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { initInCheckout, initTeam } from '../../src/team/init.js';
import { listProfiles } from '../../src/team/profiles.js';
import { CLI, ROOT, Sandbox, waitFor } from '../helpers/sandbox.js';
import { withoutBundle } from '../helpers/team.js';

const box = new Sandbox();
const init = (options) =>
  initTeam(withoutBundle(box.context()), { repo: 'never/made', profile: 'rh-scrum', ...options });

test('works with an awkward path, no git identity and a hostile global config', async () => {
  const other = new Sandbox();
  other.write('home/ignore', '*.md\n*.yml\ndist\n.*\nteam-repo\n');
  other.write(
    'home/.gitconfig',
    `[init]\ndefaultBranch = trunk\n[core]\nautocrlf = true\nexcludesFile = ~/ignore\n[commit]\ngpgSign = true\n[merge]\nff = false\n[clone]\ndefaultRemoteName = up\n`,
  );
  const cwd = `home/a "b" $c/l'équipe #1`;
  const workspace = `${cwd}/../workspace-human-assistant`;
  await other.ok([
    'init',
    `--repo=~/${cwd.slice(5)}`,
    '--profile=rh-scrum',
    '--project=café',
    '--board=github',
  ]);
  await other.ok(['add-member', 'human-assistant'], { cwd });
  await other.ok(['create-workspace', 'human-assistant'], { cwd });

  for (const repo of [cwd, workspace, `${workspace}/team-repo`]) {
    expect(other.git(repo, 'status', '--porcelain', '--ignored')).toBe('');
    expect(other.read(`${repo}/CLAUDE.md`)).not.toContain('\r');
  }
  expect(other.git(cwd, 'branch', '--show-current')).toBe('main');
  expect(other.git(workspace, 'config', '-f', '.gitmodules', 'submodule.team-repo.url')).toBe(
    "../l'équipe #1",
  );
  expect(other.git(cwd, 'ls-files', '-s', '.botminter/dist/cli.js')).toMatch(/^100755/);
  expect(parse(other.read(`${cwd}/botminter.yml`))).toMatchObject({
    board: 'github',
    projects: { café: {} },
  });
});

describe('in a terminal', () => {
  const AS_TERMINAL = `data:text/javascript,
    for (const stream of [process.stdin, process.stdout]) Object.assign(stream, { isTTY: true, columns: 120, setRawMode() {} });`;

  box.write('bin/bwrap', '#!/bin/sh\necho Failed RTM_NEWADDR >&2; exit 1', 0o755);

  /** Runs `init`, and types each answer once its cue is on the screen. */
  async function converse(answers) {
    const child = spawn(process.execPath, ['--import', AS_TERMINAL, CLI, 'init'], {
      cwd: box.dir,
      env: { ...box.env, PATH: `${box.path('bin')}:${box.env.PATH}` },
    });
    const closed = once(child, 'close');
    let screen = '';
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) => (screen += text));
    try {
      for (const [cue, keys] of answers) {
        await waitFor(cue, () => screen.includes(cue));
        child.stdin.write(keys);
      }
      child.stdin.end();
      const [code] = await closed;
      return { code, screen };
    } finally {
      child.kill();
    }
  }

  test('init asks for what it needs, again after a bad answer, and says what comes next', async () => {
    const { code, screen } = await converse([
      ['Folder for', 'home\r'],
      ['exists already', '-team\r'],
      ['Profile', '\x1b[B\r'],
      ['Board', '\r'],
      ['First project', 'shop\r'],
      ['cannot confine agents', '\x1b[B\r'],
    ]);
    expect(code).toBe(0);
    expect(screen).toMatch(/Next:\n {2}cd .*home-team\n {2}.* add-member human-assistant\n$/);
    expect(parse(box.read('home-team/botminter.yml'))).toMatchObject({
      profile: 'rh-scrum',
      board: 'files',
      sandbox: 'off',
      projects: { shop: {} },
    });
  });

  test('Ctrl-C makes nothing', async () => {
    const { code, screen } = await converse([
      ['Folder for', '\r'],
      ['Profile', '\x03'],
    ]);
    expect([code, box.exists('my-team')]).toEqual([1, false]);
    expect(screen).toContain('Nothing was made');
  });
});

describe('bad input', () => {
  test.each([
    [[], 2, '--repo is missing'],
    [['--repo=x'], 2, '--profile is missing'],
    [['--repo=', '--profile=rh-scrum'], 2, '--repo is empty'],
    [['--repo=x', '--profile=rh-scrum', 'hypershift'], 2, "Unexpected argument 'hypershift'"],
    [['--repo=x', '--profile=rh-scrum', 'project=a', '--project=b'], 2, 'Two projects'],
    [['--repo=home/.gitconfig/x', '--profile=rh-scrum'], 1, 'is a file'],
  ])('init %j gets one line and no prompt', async (args, code, text) => {
    const result = await box.run(['init', ...args]);
    expect(result).toMatchObject({
      code,
      stdout: '',
      stderr: expect.stringMatching(/^Error: .*\n$/),
    });
    expect(result.stderr).toContain(text);
    expect(box.exists('x')).toBe(false);
  });

  test.each(['../x', '-x', 'a/b', ''])('the name %j is refused', async (name) => {
    await expect(init({ project: name })).rejects.toThrow('is not a valid project name');
    await expect(init({ profile: name })).rejects.toThrow(/not found.*Available profiles: compact/);
    expect(box.exists('never')).toBe(false);
  });

  test('a missing git leaves nothing, not even the parent folders', async () => {
    const ctx = box.context({ env: { PATH: box.path('empty') } });
    await expect(initTeam(ctx, { repo: 'never/made', profile: 'rh-scrum' })).rejects.toThrow(
      'git was not found',
    );
    expect(box.exists('never')).toBe(false);
  });
});

describe('profiles', () => {
  test('scrum hides the role of compact and takes the rest', async () => {
    const [compact, rhScrum, scrum] = listProfiles(box.context());
    expect(rhScrum).toMatchObject({ roles: ['human-assistant'], hasProcess: false });
    expect(scrum).toMatchObject({
      extends: compact.name,
      roles: ['architect', 'dev', 'product-owner', 'qe', 'reviewer'],
    });
    await init({ repo: 'scrum', profile: `${ROOT}/skeletons/profiles/scrum` });
    const original = box.read(`${ROOT}/skeletons/profiles/compact/process.yml`);
    expect(parse(box.read('scrum/process.yml'))).toEqual({
      ...parse(original),
      self_review: false,
    });
    expect(box.read('scrum/process.yml').match(/#.*/g)).toEqual(original.match(/#.*/g));
    expect(box.read('scrum/PROCESS.md')).toMatch(/diagram:start -->\n\n```mermaid/);
  });

  test("a user's own extends a shipped one, and keeps modes and empty folders", async () => {
    box.write('lean/profile.yml', '\uFEFFextends: rh-scrum\r\nomit: [knowledge/]\r\n');
    box.write('lean/CLAUDE.md', 'Ours\n');
    box.write('lean/bin/check', '#!/bin/sh\n', 0o755);
    box.write('lean/.git/HEAD', 'not copied');
    fs.mkdirSync(box.path('lean/designs'));
    expect(await init({ repo: 'own', profile: 'lean' })).toMatchObject({
      profile: 'lean',
      roles: ['human-assistant'],
    });
    expect(box.read('own/CLAUDE.md')).toBe('Ours\n');
    expect(
      box.git(
        'own',
        'ls-files',
        '--format=%(objectmode) %(path)',
        'bin',
        'designs',
        'knowledge',
        'profile.yml',
      ),
    ).toBe('100755 bin/check\n100644 designs/.gitkeep\n100644 knowledge/.gitkeep');
  });

  test.each([
    ['orphan', 'extends: nope', "extends 'nope', which is not a profile"],
    ['circle', 'extends: circle', 'ends up extending itself'],
    ['typo', 'extend: compact', 'typo/profile.yml:1:1: extend:'],
    ['compact', 'description: Mine', 'has the name of a shipped profile'],
  ])("the profile '%s' is refused", async (name, text, message) => {
    box.write(`bad/${name}/profile.yml`, text);
    await expect(init({ profile: `bad/${name}` })).rejects.toThrow(message);
  });

  test('a link in a profile is refused', async () => {
    box.write('linked/profile.yml', '');
    fs.symlinkSync(box.path('home/.gitconfig'), box.path('linked/CLAUDE.md'));
    await expect(init({ profile: './linked' })).rejects.toThrow('CLAUDE.md is a link');
  });
});

describe('in an existing checkout', () => {
  const adopt = (repo, options) =>
    initInCheckout(withoutBundle(box.context()), { repo, profile: 'rh-scrum', ...options });
  const emptyClone = (name) => {
    box.git('.', 'init', '-q', '--bare', '-b', 'main', `${name}.git`);
    box.git('.', 'clone', '-q', `${name}.git`, name);
  };

  test('an empty repo gets the team on the branch asked for', async () => {
    emptyClone('blank');
    const { commit, pushed } = await adopt('blank', { branch: 'team' });
    expect([pushed, box.git('blank.git', 'rev-parse', 'team')]).toEqual([true, commit]);
    await expect(adopt('blank', { branch: 'team' })).rejects.toThrow(
      "Branch 'team' already holds a team",
    );
  });

  test('a README, a licence and .github/ stay, and the workflows can be withheld', async () => {
    emptyClone('starter');
    box.commit('starter', {
      'README.md': '# Ours\n',
      LICENSE: 'MIT',
      '.github/workflows/mint.yml': 'on: push',
    });
    box.git('starter', 'push', '-q', 'origin', 'HEAD:main');
    const { withheld } = await adopt('starter', { workflows: false, branch: 'main' });
    expect(
      box.git(
        'starter.git',
        'ls-tree',
        '-r',
        '--name-only',
        'main',
        'LICENSE',
        '.github/workflows',
      ),
    ).toBe('.github/workflows/mint.yml\nLICENSE');
    expect(box.read('starter/README.md')).toMatch(/^# Ours\n\n# A team/);
    expect(withheld['.github/workflows/launch.yml']).toBe(
      box.read(`${ROOT}/skeletons/team-repo/.github/workflows/launch.yml`),
    );
  });

  test('anything more is refused', async () => {
    emptyClone('used');
    box.commit('used', { 'src/app.js': '' });
    await expect(adopt('used')).rejects.toThrow('already holds src/app.js');
    expect(box.git('used.git', 'for-each-ref')).toBe('');
  });
});
