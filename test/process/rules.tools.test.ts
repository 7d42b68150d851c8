import { expect, test } from '@jest/globals';
import { confinedTeam } from '../helpers/confined.js';
import { Sandbox } from '../helpers/sandbox.js';

const AGENT = `
case $BOTMINTER_HAT-$BOTMINTER_ISSUE in
  *reviewer-* | *verifier-*) emit approved; exit ;;
  qe_test_designer-*) ;;
  *-1) seq 30 >>code/app/guide.md; case $prompt in *"last line"*) sed -i '30,$d' code/app/guide.md ;; esac ;;
  *) echo "$BOTMINTER_ISSUE" >"code/app/page-$BOTMINTER_ISSUE.md"
    echo 'cat README.md' >"$BOTMINTER_DEMO"
    printf 'Added a page.\\n\\n## Caveats\\n\\nNone.\\n' >"$BOTMINTER_REPORT" ;;
esac
emit done`;
const RULE = `auto_approve:\n  docs:\n    paths: ['*.md']\n    max_lines: 50\n`;

test('a small rework takes one run, a rule is tried on the past, and then merges with nobody', async () => {
  const box = new Sandbox();
  const project = { checks: ['test -f README.md'] };
  const team = await confinedTeam(box, { process: undefined, project });
  const hats = () => team.records().flatMap(({ kind, hat }) => (kind === 'agent' ? hat : []));
  const audit = async (...flags) =>
    JSON.parse((await team.run('audit', '--json', ...flags)).output);
  team.agent(AGENT);
  await team.human.file({ kind: 'docs', title: 'Write a guide' });
  await team.once();
  await team.human.comment(1, 'Rejected: drop the last line');
  await team.once();

  expect(hats()).toEqual(['cw_writer', 'cw_reviewer', 'cw_writer']);
  expect((await team.board.issue(1)).comments.at(-1).body).toContain(
    '**Not reviewed again:** the rework changes 1 line,',
  );

  expect((await team.run('audit', '--rules')).output).toContain('has no rule to try');
  box.git('team', 'pull', '-q');
  const config = box.read('team/botminter.yml') + RULE;
  box.write('team/botminter.yml', config);
  const { output } = await team.run('audit', '--rules');
  expect(output).toContain('docs would have passed 1 of 2 proposals.');
  expect(output).toMatch(/rejected: #1 Write a guide[^]*not passed: #1 .* has been asked/);

  box.commit('team', { 'botminter.yml': config });
  box.git('team', 'push', '-q');
  await team.human.file({ kind: 'chore', title: 'Add a page' });
  await team.once();

  expect(hats().slice(3)).toEqual(['dev_implementer']);
  expect((await team.board.issue(2)).comments.at(-2).body).toContain('only documents have changed');
  expect(box.git('app.git', 'ls-tree', '--name-only', 'main')).toBe('README.md\npage-2.md');
  expect(box.git('app.git', 'log', '-1', '--format=%b', 'main')).toContain(
    'Approved-by: rule docs',
  );
  expect(await audit()).toMatchObject({
    ok: true,
    changes: [{ issue: 2, approval: { via: 'rule', rule: 'docs' } }],
  });
});
