import { expect, test } from '@jest/globals';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { Rig } from './rig.js';
import { SHORT_PROCESS } from './short-process.js';

const loop = { event_loop: { cooldown_delay_seconds: 1 } };

test('a shift ends after its last hat, also if no scan works any more', async () => {
  const rig = new Rig({ loop });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  rig.box.git('home', 'pull', '-q', '../home.git', 'main');
  rig.box.git('home', 'rm', '-q', 'process.yml');
  rig.box.git('home', 'commit', '-qm', 'Drop the process');
  rig.box.git('home', 'push', '-q', '../home.git', 'main');
  const before = member.scans.length;
  await waitFor('two more scans', () => member.scans.length >= before + 2);
  await member.end();
  expect(member.scans.join('\n')).toContain('#1 build → finish');
});

test('an error is logged, even if the next try at once gets past it', async () => {
  const rig = new Rig({ loop });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  member.write({ 'code/app/work.txt': 'work' });
  const hook = '#!/bin/sh\nrm "$0"; kill -9 $PPID\n';
  rig.box.write('app.git/hooks/pre-receive', hook, 0o755);
  member.act('emit done');
  await member.says(/build → finish/);
  await member.stop();
  expect(member.scans.join('\n')).toMatch(/#1: Project 'app'.*takes no push/);
});

test('a job that cannot deliver keeps its claim, and holds up its project only until it is closed', async () => {
  const rig = new Rig({ loop, config: { claim_timeout_seconds: 2 } });
  await rig.file('story', 'build');
  const member = rig.member();
  await member.begin();
  member.write({ 'code/app/work.txt': 'patient' });
  await rig.file('story', 'build');
  rig.box.write('app.git/hooks/pre-receive', '#!/bin/sh\nkill -9 $PPID\n', 0o755);
  member.act('emit done');
  await member.says(/scan failed: #1: Project 'app'.*takes no push/);
  const claim = () => rig.box.git('home.git', 'rev-parse', 'refs/botminter/claims/1');
  const renewals = new Set();
  await waitFor('renewals', () => renewals.add(claim()).size > 12);
  expect(member.run.stdout).not.toContain('dispatched #2');
  await member.says(/#1 is stuck\. Project 'app'/);

  await (await rig.board()).amend(1, { close: true });
  expect((await member.started()).issue).toBe(2);
  rig.box.write('app.git/hooks/pre-receive', '#!/bin/sh\n');
  await member.stop();
  await member.scan();
  expect(rig.show('botminter/issue-1:work.txt')).toBe('patient');
});

test('jobs that start together on an empty project meet no error', async () => {
  const box = new Sandbox();
  box.git('.', 'init', '-q', '--bare', '-b', 'main', 'empty.git');
  const project = { url: box.path('empty.git') };
  const team = await workingTeam(box, { process: SHORT_PROCESS, project, memberYml: { slots: 3 } });
  box.write('empty.git/hooks/pre-receive', '#!/bin/sh\nsleep 1\n', 0o755);
  for (const title of ['A', 'B', 'C']) await team.human.file({ kind: 'story', title });
  const { stdout, stderr } = await team.launch('dev-1', '--once').done;
  expect(stdout + stderr).not.toMatch(/#\d: /);
  expect(team.calls()).toHaveLength(3);
});
