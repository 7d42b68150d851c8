import { expect, test } from '@jest/globals';
import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';

test('each hat is told how the project is set up and checked, and which designs are not settled', async () => {
  const box = new Sandbox();
  const project = { setup: ['true setup'], checks: ['test ! -e red'] };
  const team = await workingTeam(box, { project });
  team.plan(`printf '%s' "$prompt" >"$here/prompt-$BOTMINTER_HAT"
case $BOTMINTER_HAT in
  arch_designer) d=team-repo/projects/app/knowledge/designs; mkdir -p $d; echo '# Queues' >$d/epic-1.md ;;
  qe_test_designer) touch code/app/red ;;
  dev_implementer) [ ! -e "$here/tried" ] || rm code/app/red; touch "$here/tried" ;;
esac`);
  await team.human.file({ kind: 'epic', title: 'An epic', status: 'arch:design' });
  await team.human.file({ kind: 'bug', title: 'A bug' });
  const printed = await team.once();

  expect(box.read('prompt-arch_designer')).toMatch(/`true setup`[^]*`test ! -e red`/);
  expect(box.read('prompt-arch_designer')).not.toContain('# Its documents');
  expect(box.read('prompt-lead_design_reviewer')).toMatch(
    /epic-1\.md: Queues\n[^]*# Its documents/,
  );
  expect(box.read('prompt-qe_verifier')).toContain('epic-1.md: Queues (for #1, which is open');
  expect(box.read('prompt-qe_test_designer')).toMatch(/show that your tests fail[^]*! -e red/);
  expect(printed).toMatch(/#2 The check .* New tests are meant to fail/);
  expect(box.read('prompt-dev_implementer')).toContain("cover all of this step's work");
});
