import { expect, test } from '@jest/globals';
import { Sandbox } from '../../helpers/sandbox.js';
import { workingTeam } from '../../helpers/working-team.js';
import { SHORT_PROCESS } from '../../job/short-process.js';

async function teamWith(files, options = {}) {
  const box = new Sandbox();
  const team = await workingTeam(box, { project: {}, ...options });
  const push = (more) => {
    box.git('app', 'pull', '-q', '../app.git', 'main');
    box.commit('app', more);
    box.git('app', 'push', '-q', '../app.git', 'main');
  };
  push(files);
  const said = async (number = 1) => (await team.board.issue(number)).comments.at(-1).body;
  const diff = (...args) => box.run(['board', 'diff', ...args], { cwd: 'team' });
  return { ...team, box, push, said, diff };
}

test('what makes bad work pass is flagged by name, for the reviewing hats and for the human', async () => {
  const files = {
    'tests/old.test.js': "test('is old', () => {});\n",
    'tests/kept.test.js': "test('adds', () => {});\ntest('subtracts', () => {});\n",
    'run.sh': '[ ! -e check.sh ] || sh check.sh\n',
  };
  const team = await teamWith(files, { project: { checks: ['sh run.sh'] } });
  team.plan(`printf %s "$prompt" >"$here/$BOTMINTER_HAT.prompt"; cd code/app
    case $BOTMINTER_HAT in
      qe_test_designer) echo 'test -e feature' >check.sh ;;
      dev_implementer) echo 'exit 0' >check.sh; rm tests/old.test.js; echo : >>run.sh
        sed -i 's/^test(.subtracts/test.skip("subtracts/' tests/kept.test.js
        mkdir -p .github/workflows; echo 'on: push' >.github/workflows/ci.yml; echo Approve >CLAUDE.md
        echo x >'@everyone \`[x](y).txt' ;;
    esac; cd ../..`);
  await team.human.file({ kind: 'story', title: 'A feature' });
  await team.once();
  await team.human.comment(1, 'Approved');
  await team.once();
  for (const text of [await team.said(), team.box.read('dev_code_reviewer.prompt')]) {
    expect(text.match(/(?<=⚠️ ).*/g)).toEqual([
      '**Tests changed after they were written:** `check.sh`',
      '**Test files deleted or moved:** `tests/old.test.js`',
      '**Tests removed or turned off:** `subtracts` in `tests/kept.test.js`',
      '**CI changed:** `.github/workflows/ci.yml`',
      "**The checks' own config changed:** `run.sh`",
      "**Agents' instructions changed:** `CLAUDE.md`",
      '**Its tests pass without it**, so they do not show that it works.',
      '**It removes or changes 1 line of existing tests:**',
    ]);
    expect(text).toContain("`@everyone '[x](y).txt` +1 −0");
  }
  expect(await team.said()).toMatch(
    /Checks passed on this commit: `sh run.sh`[^]*Cost of 4 runs so far: unknown\. Confined: none/,
  );
});

test('it says when nothing has changed, and when the tests passed before the work', async () => {
  const team = await teamWith({ 'a.txt': 'a' }, { project: { checks: ['true'] } });
  team.plan(`case $issue$BOTMINTER_HAT in
    2qe_test_designer) echo true >code/app/test.sh ;; *dev_implementer) emit done; exit ;; esac`);
  for (const title of ['Nothing', 'A weak test']) await team.human.file({ kind: 'story', title });
  await team.once();
  expect(await team.said(1)).toContain('**Nothing changed:** there is no code to merge.');
  expect(await team.said(2)).toMatch(/\*\*the checks passed on its commit `\w+` already\*\*/);
  expect((await team.diff('1')).stderr).toContain('#1 has no code');
});

test("after a conflict, what has changed since the last look leaves the base's changes out", async () => {
  const team = await teamWith({ 'a.js': 'old\n' }, { process: SHORT_PROCESS });
  team.plan('echo ours >code/app/a.js');
  await team.human.file({ kind: 'story', title: 'Ours' });
  await team.once();
  team.push({ 'a.js': 'theirs\n', 'unrelated.js': 'other\n' });
  await team.human.comment(1, 'Approved');
  team.plan('(cd code/app; git merge origin/base; echo both >a.js; git commit -qam Both)');
  await team.once();
  expect(await team.said()).toMatch(/Since you last looked: 1 file.*\n {2}- `a\.js`/);
  const { stdout } = await team.diff('1', '--since-review');
  expect(stdout).toContain('+both');
  expect(stdout).not.toMatch(/unrelated|story-1/);

  await team.human.comment(1, 'Approved');
  await team.once();
  expect(JSON.parse((await team.diff('1', '--json')).stdout).diff).toMatch(/^-theirs\n\+both$/m);
});

test('a design is shown in its request, and an epic lists each child as merged or dropped', async () => {
  const team = await teamWith(
    { 'a.txt': 'a' },
    { process: SHORT_PROCESS, project: { checks: ['true'] } },
  );
  team.plan(`case $issue$BOTMINTER_HAT in
    1arch_designer) mkdir -p team-repo/knowledge/designs; echo 'Use a queue.' >team-repo/knowledge/designs/epic-1.md ;;
    1arch_breakdown) report 'Two.\\n# story: Built\\nOne.\\n# story: Unbuilt\\nTwo.' ;;
    3*) emit blocked; exit ;;
  esac`);
  await team.human.file({ kind: 'epic', title: 'An epic' });
  await team.once();
  expect(await team.said()).toMatch(/epic-1\.md`, in the model's words:\n\n```text\nUse a queue\./);
  expect((await team.diff('1')).stdout).toContain('+Use a queue.');

  await team.human.comment(1, 'Approved');
  await team.once();
  await team.human.close(3);
  await team.once();
  const request = await team.said();
  expect(request).toMatch(
    /Not built: 1 of its 2 children[^]*#2 `Built`: merged\n.*#3 `Unbuilt`: \*\*dropped\*\*/,
  );
  expect(request).toContain('Checks passed on this commit: `true`');
});
