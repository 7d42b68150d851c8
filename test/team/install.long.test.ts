import * as fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from '@jest/globals';
import { ROOT, Sandbox } from '../helpers/sandbox.js';

const MEMBER = 'human-assistant';

async function succeed(box, command, args, cwd = '.') {
  const env = { npm_config_offline: 'true', npm_config_update_notifier: 'false' };
  const { code, stdout, stderr } = await box.spawn(command, args, { cwd, env }).done;
  if (code !== 0) throw new Error(`${command} ${args.join(' ')}: exit ${code}\n${stdout}${stderr}`);
  return stdout;
}

/** A repo that holds the working tree as it is now, committed or not. */
function commitWorkingTree(box) {
  const own = [
    '-c',
    'safe.directory=*',
    'ls-files',
    '-z',
    '--cached',
    '--others',
    '--exclude-standard',
  ];
  const paths = box
    .git(ROOT, ...own)
    .split('\0')
    .filter((path) => path && fs.existsSync(join(ROOT, path)));
  for (const path of [...paths, 'dist'])
    fs.cpSync(join(ROOT, path), box.path('source', path), { recursive: true });
  box.git('source', 'init', '-q');
  box.git('source', 'add', '--force', 'dist');
  box.commit('source', {});
}

async function packed(box) {
  const name = await succeed(box, 'npm', ['pack', '--silent', box.path('source')]);
  return box.path(name.trim());
}

test.each([
  ['a tarball', packed],
  ['a git URL', (box) => `git+${pathToFileURL(box.path('source'))}`],
])('npm install -g from %s gives a botminter that runs the main job', async (_, source) => {
  const box = new Sandbox();
  commitWorkingTree(box);
  await succeed(box, 'npm', [
    'install',
    '-g',
    '--no-audit',
    '--prefix',
    box.path('prefix'),
    await source(box),
  ]);
  fs.rmSync(box.path('source'), { recursive: true });
  const botminter = (args, cwd) => succeed(box, box.path('prefix/bin/botminter'), args, cwd);

  await botminter(['init', '--repo=team', '--profile=rh-scrum']);
  await botminter(['add-member', MEMBER], 'team');
  await botminter(['create-workspace', MEMBER], 'team');
  await botminter(['launch', MEMBER, '--once'], 'team');
  await botminter(['validate', '--poll-log', `workspace-${MEMBER}/poll-log.txt`]);
  expect(box.read(`workspace-${MEMBER}/poll-log.txt`)).toContain('no work found');
  // npm leaves some dotfiles out of a package.
  const tree = (path) => fs.readdirSync(box.path(path), { recursive: true }).sort();
  expect(tree('team/.team-template')).toEqual(tree(join(ROOT, 'skeletons')));
});
