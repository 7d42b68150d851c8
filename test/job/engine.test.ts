import { expect, test } from '@jest/globals';
import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { SHORT_PROCESS } from './short-process.js';

// Like ralph, it ignores the events file that it is given. engine.ralph.test.ts runs the real one.
const RALPH = `#!/bin/sh
printf .ralph/events-20260301-090000.jsonl >.ralph/current-events
echo '{"topic":"outcome.done"}' >.ralph/events-20260301-090000.jsonl
echo work >code/app/work.txt
echo '[iter 1/1 done] dur=0s total=0s budget=100%'
exit 2
`;

test("a job's outcome is read from the events file that ralph chose", async () => {
  const box = new Sandbox();
  box.write('bin/ralph', RALPH, 0o755);
  const options = { process: SHORT_PROCESS, project: {}, memberYml: { engine: 'ralph' } };
  const { human } = await workingTeam(box, options);
  await human.file({ kind: 'story', title: 'A story' });
  const env = { PATH: `${box.path('bin')}:${box.env.PATH}` };
  const stdout = await box.ok(['launch', 'dev-1', '--once'], { cwd: 'team', env });
  expect(stdout).toContain('#1 build → finish');
});
