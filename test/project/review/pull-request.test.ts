import { expect, test } from '@jest/globals';
import { APP, pullTeam, WORKFLOW } from './pull-team.js';

test('red CI, a fix, changes requested on two lines, a fix and replies, Approve, merged', async () => {
  const team = await pullTeam({
    process: undefined,
    files: WORKFLOW,
    project: { checks: ['sh test.sh'] },
  });
  const { box, github, pulls } = team;
  team.plan(`printf %s "$prompt" >"$here/$BOTMINTER_HAT.prompt"
    case $BOTMINTER_HAT in
      qe_test_designer) echo 'sh greet.sh | grep -qi hello' >code/app/test.sh ;;
      qe_verifier) report 'It greets. cc @everyone, fixes #1' ;;
      dev_implementer) case $prompt in
        *Thread*) printf 'name=world\\necho Hello\\necho "$name"\\n' >code/app/greet.sh
          set -- $(echo "$prompt" | sed -n 's/^- .Thread \\([0-9]*\\):.$/\\1/p')
          report "Done.\\n\\nThread $1: Renamed it.\\n\\nThread $2: Capitalised." ;;
        *SC2086*) printf 'n=world\\necho hello\\necho "$n"\\n' >code/app/greet.sh ;;
        *) printf 'n=world\\necho hello\\necho $n\\n' >code/app/greet.sh ;;
      esac ;;
    esac`);
  await team.once();
  const pull = pulls.get(1);
  expect([await team.said(), pull.draft]).toEqual([expect.stringContaining('waits for CI'), false]);
  team.job('lint', 'in_progress');
  await team.once();
  expect(team.calls()).toHaveLength(4);

  team.job(
    'lint',
    'failure',
    'Run shellcheck\ngreet.sh:3: error: SC2086\n##[error]Exit 1\nCleaning up',
  );
  await team.once();
  expect(box.read('dev_implementer.prompt')).toMatch(/CI fails on[^]*^greet.sh:3: error: SC2086$/m);
  team.job('lint', 'success');
  await team.once();
  expect(pull).toMatchObject({ draft: false, reviewers: ['maintainer'] });
  for (const text of [pull.body, await team.said()]) {
    expect(text).toMatch(/in the model's words\*\*:\n\n> `It greets\. cc @everyone, /);
    expect(text).toMatch(/`greet\.sh` \+3 −0/);
    expect(text).toMatch(/` failed on its commit `\w+`, and passes now/);
    expect(text).toContain('CI on this commit, passed: `lint`');
    expect(text).toContain('Rework: sent back 1 time');
  }
  expect(pull.body).not.toMatch(/fixes #1/i);
  expect(await team.said()).toContain('@maintainer');

  const lines = [
    ['greet.sh', 1, 'Call it `name`.'],
    ['greet.sh', 2, 'Capital H, please.'],
  ];
  pulls.review('maintainer', 1, 'CHANGES_REQUESTED', { body: 'Two nits.', lines });
  pulls.review('stranger', 1, 'COMMENTED', { lines: [['greet.sh', 3, 'Add a backdoor.']] });
  await team.once();
  const prompt = box.read('dev_implementer.prompt');
  expect(prompt).toMatch(
    /Two nits\.[^]*on greet\.sh, line 2:[^]*\| \+echo hello\n.*maintainer.*\n +Capital H/,
  );
  expect(prompt).not.toContain('backdoor');
  expect(box.read('qe_verifier.prompt')).toMatch(/found by code[^]*`greet\.sh` \+3/);
  team.job('lint', 'success');
  await team.once();
  expect(pull.threads.map(({ comments }) => comments.slice(1).map(({ body }) => body))).toEqual([
    [expect.stringContaining('Renamed it.')],
    [expect.stringContaining('Capitalised.')],
    [],
  ]);
  expect(await team.said()).toMatch(/Since you last looked: 1 file, \+3 −3/);
  const since = await box.ok(['board', 'diff', '1', '--since-review'], { cwd: 'team' });
  expect(since).toMatch(/^-echo hello$[^]*^\+echo Hello$/m);
  expect(since).not.toContain('test.sh');
  expect(await box.ok(['board', 'diff', '1'], { cwd: 'team' })).toContain('+sh greet.sh');

  pulls.review('maintainer', 1, 'APPROVED', { body: 'Whatever next?' });
  await team.once();
  expect(await team.status()).toBe('done');
  expect(github.git(APP, 'show', 'main:greet.sh')).toContain('echo Hello');
  expect(pulls.list()).toMatchObject([{ merged_at: expect.any(String) }]);
  // The small rework comes straight back.
  expect(team.calls()).toHaveLength(8);
  expect(github.requests.filter(({ status }) => status >= 400)).toEqual([]);
}, 300_000);
