import { expect, test } from '@jest/globals';
import { FakeModel } from '../fakes/model.js';
import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';

/** What a model would do at each status, knowing only what its prompt says. */
const WORK = {
  'qe:test-design': `echo '[ "$(sh greet.sh)" = hello ]' >test.sh; git add test.sh; git commit -qm Test`,
  'dev:implement': `echo 'echo hello' >greet.sh; env >../../../agent-env.txt`,
  'dev:code-review': 'git diff origin/base... | grep +echo',
  'qe:verify': 'sh test.sh',
};

test('the real Claude Code takes a story to a merged commit, with one call for each hat', async () => {
  const model = await FakeModel.start(({ prompt, step }) => {
    if (step > 0) return { text: 'Done.' };
    const [, status] = /Work on issue #1, which is at (\S+)\./.exec(prompt);
    const [, code] = /cloned in `(.+?)`/.exec(prompt);
    const [, report] = /in Markdown, to `(.+?)`/.exec(prompt);
    const [emit] = /ralph emit outcome\.(done|approved)/.exec(prompt);
    return {
      bash: `cd ${code} && { ${WORK[status]}; } && echo 'At ${status}.' >${report} && ${emit}`,
    };
  });
  const box = new Sandbox();
  Object.assign(box.env, model.env, { BOTMINTER_PROJECT_TOKEN: 'ghp_dummy_project_token' });
  const project = { checks: ['sh test.sh'] };
  const team = await workingTeam(box, { project, cli: { backend: 'claude' } });
  await team.human.file({ kind: 'story', title: 'Greet', body: 'greet.sh prints hello.' });

  await team.once();
  expect((await team.board.issue(1)).status).toBe('po:accept');
  expect(box.git('app.git', 'ls-tree', '--name-only', 'main')).toBe('README.md');
  await box.ok(['board', 'approve', '1'], { cwd: 'team' });
  await team.once();

  expect(box.git('app.git', 'show', 'main:greet.sh')).toBe('echo hello');
  const issue = await team.board.issue(1);
  expect(issue).toMatchObject({ status: 'done', state: 'closed' });
  expect(issue.comments.flatMap(({ body }) => /^At (\S+)\./.exec(body)?.[1] ?? [])).toEqual(
    Object.keys(WORK),
  );
  const verifier = model.conversations.at(-1).prompt;
  expect(verifier).toMatch(/have passed on a clean checkout.*do not run them again/);
  expect(verifier).not.toContain('Run them yourself');
  expect(model.conversations).toHaveLength(4);
  expect(box.read('agent-env.txt')).not.toContain('ghp_dummy_project_token');
});
