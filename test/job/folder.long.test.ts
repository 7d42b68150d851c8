import { readdirSync, rmSync, symlinkSync } from 'node:fs';
import { afterEach, describe, expect, test } from '@jest/globals';
import { disposeSandboxes, Sandbox } from '../helpers/sandbox.js';
import { Rig } from './rig.js';

// Or a member that a test has left would poll until the file ends.
afterEach(disposeSandboxes);

test("a command written for the workspace works in a job's folder, which holds nothing private", async () => {
  const cli = { command: './agent.sh', args: [] };
  const rig = new Rig({ loop: { cli } });
  const { box } = rig;
  box.write(
    'home/team/dev-1/agent.sh',
    `#!/bin/sh
    . ./.env
    [ "$(git rev-parse --show-toplevel)" = "$PWD" ] && [ -d ../team ] || exit 1
    [ "$BOTMINTER_CODE $BOTMINTER_TEAM $BOTMINTER_REPORT" = "$PWD/code/app $PWD/team-repo $PWD/.ralph/report.md" ] || exit 1
    find . -name .git -prune -o -type f -print | sort >../seen
    ralph board show "$BOTMINTER_ISSUE" | grep -q 'A story' || exit 1
    echo "$GREETING" | tee code/app/a.txt notes.txt >.ralph/report.md
    ralph emit outcome.done`,
    0o755,
  );
  rig.push('home', {});
  await rig.file('story', 'build');
  const member = rig.member();
  await member.scan();
  box.write(`${member.workspace}/.env`, 'GREETING=Hello\n');
  await member.launch('--once').done;
  expect(await rig.lastComment(1, 'outcome')).toMatch(/^Hello/);
  expect(rig.show('botminter/issue-1:a.txt')).toBe('Hello');
  expect(rig.show('workspace/dev-1:notes.txt', 'home.git')).toBe('Hello');
  expect(box.read('seen').match(/^\.\/\.ralph.*|.*poll-log.*/gm)).toEqual([
    './.ralph/board.json',
    './.ralph/board/open',
  ]);
});

test('nothing carries over to the next job but installed dependencies', async () => {
  const rig = new Rig();
  rig.push('app', { '.gitignore': 'node_modules/\n*.log\n' });
  for (const title of ['One', 'Two']) await rig.file('story', 'build', title);
  const member = rig.member();
  await member.begin();
  const { dir } = member;
  member.write({
    'code/app/node_modules/lib/index.js': '',
    'code/app/run.log': '',
    'code/junk': '',
  });
  member.write({ '.ralph/answer.md': '', 'team-repo/stray.md': '', 'ralph.yml': 'hats: {}' });
  await member.end(`git -C code/app config alias.st status; git -C code/app tag mine; git -C team-repo branch mine
    ln -s /etc/hostname link; emit done`);
  expect(member.output).toMatch(/wrote ralph\.yml.*is now set-aside\//);
  expect(member.output).toMatch(/wrote link.*not kept/);

  expect((await member.begin()).issue).toBe(2);
  expect(member.dir).toBe(dir);
  const git = (folder, ...args) => rig.box.git(`${dir}/${folder}`, ...args);
  expect(git('code/app', 'status', '--porcelain', '--ignored')).toBe('!! node_modules/');
  expect(git('code/app', 'for-each-ref', '--format=%(refname:lstrip=2)').split('\n')).toEqual([
    'botminter/issue-2',
    'main',
    'origin/HEAD',
    'origin/base',
    'origin/main',
  ]);
  expect(git('code/app', 'config', '--local', '--list')).not.toContain('alias');
  expect([git('team-repo', 'status', '--porcelain'), git('team-repo', 'branch')]).toEqual([
    '',
    '* main',
  ]);
  expect(readdirSync(`${dir}/code`)).toEqual(['app']);
  expect(['link', '.ralph/answer.md'].filter((path) => rig.box.exists(`${dir}/${path}`))).toEqual(
    [],
  );
  expect(rig.box.read(`${dir}/ralph.yml`)).toContain('dev_implementer');
});

describe('an agent that wrecks what is round its work', () => {
  test.each([
    ["its folder's .git", 'rm -rf .git .ralph/board.json team-repo'],
    ["the workspace's .git", 'rm -rf ../workspace-dev-1/.git'],
  ])('has it delivered after it removes %s', async (_, script) => {
    const rig = new Rig();
    for (const title of ['One', 'Two']) await rig.file('story', 'build', title);
    const member = rig.member();
    await member.begin();
    member.act(
      `cd code/app; echo a >a.txt; git add -A; git commit -qm A; echo b >b.txt; cd ../..; ${script}; emit done`,
    );
    expect((await member.started()).issue).toBe(2);
    await member.end();
    expect(['a', 'b'].map((name) => rig.show(`botminter/issue-1:${name}.txt`))).toEqual(['a', 'b']);
    expect([(await rig.issue(1)).status, (await rig.issue(2)).status]).toEqual([
      'accept',
      'accept',
    ]);
  });

  test('does not have the next job clean out a folder that it linked to', async () => {
    const box = new Sandbox();
    box.write('precious/keep.txt', 'mine');
    const rig = new Rig({ box });
    await rig.file('story', 'build');
    const member = rig.member();
    for (const path of ['code/app', 'code', 'team-repo']) {
      await member.begin();
      rmSync(`${member.dir}/${path}`, { recursive: true });
      symlinkSync(box.path('precious'), `${member.dir}/${path}`);
      await member.stop();
    }
    await member.begin();
    expect(readdirSync(box.path('precious'))).toEqual(['keep.txt']);
  });
});

test("checks have one environment after a hat and at the merge, without the model's key", async () => {
  const box = new Sandbox();
  const checks = [
    `echo "$DATABASE \${ANTHROPIC_API_KEY-none} \${ALIAS-none}" >>'${box.path('seen')}'`,
  ];
  const cli = { env: { DATABASE: 'test', ALIAS: '${ANTHROPIC_API_KEY}' } };
  const rig = new Rig({
    box,
    project: { checks },
    loop: { cli },
    env: { ANTHROPIC_API_KEY: 'dummy' },
  });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.work({ 'code/app/a.txt': 'a' });
  rig.push('app', { 'b.txt': 'b' });
  await rig.reply(1, 'Approved');
  await member.scan();
  expect(box.read('seen')).toBe('test none none\n'.repeat(2));
});
