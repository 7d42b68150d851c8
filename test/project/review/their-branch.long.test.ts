import { expect, test } from '@jest/globals';
import { recordsIn } from '../../helpers/confined.js';
import { Sandbox } from '../../helpers/sandbox.js';
import { workingTeam } from '../../helpers/working-team.js';
import { APP, pullTeam } from './pull-team.js';

test("a person's red branch gets findings in one run, and is mended only on a branch of the team's", async () => {
  const box = new Sandbox();
  const checks = ['! grep -r BUG --include=*.txt .'];
  const team = await workingTeam(box, { project: { checks, probe_seconds: 0 } });
  box.git('app', 'checkout', '-qb', 'mine');
  box.commit('app', { 'cart.txt': 'one\nBUG\n' });
  box.git('app', 'push', '-q', '../app.git', 'mine');
  const refs = () => box.git('app.git', 'for-each-ref');
  const before = refs();
  team.plan(`case $BOTMINTER_HAT in
    dev_implementer) sed -i s/BUG/two/ code/app/cart.txt ;;
    *) echo "$prompt" >"$here/prompt"; echo rewritten >code/app/cart.txt; git -C code/app commit -qam x
      case $prompt in
        *'Please mend'*) report 'Proposed.\\n\\n# chore: Mend the cart\\n\\nReplace the word.' ;;
        *) report '- cart.txt:2: a bug' ;;
      esac ;;
    esac; emit done; exit`);
  const review = (...args) => box.start(['review', ...args], { cwd: 'team' }).done;

  expect(await review('nope')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('has no branch `nope`'),
  });
  const { code, stdout, stderr } = await review('origin/mine');
  expect([code, stderr]).toEqual([0, expect.stringContaining('The review is #1')]);
  expect(stdout).toMatch(
    /A review of `origin\/mine` at commit[^]*checks[^]*fail[^]*cart.txt:2: a bug/i,
  );
  expect(box.read('prompt')).toMatch(/What the failed check printed[^]*cart.txt:BUG/);
  expect(box.read('prompt')).toContain('+BUG');
  expect([team.calls(), refs()]).toEqual([['1 dev_branch_reviewer dev-1'], before]);

  await team.human.comment(1, 'Please mend that.');
  await team.once();
  expect((await team.board.issue(1)).comments.at(-1).body).toContain('Each starts at commit');
  expect(refs()).toBe(before);
  box.commit('app', { 'more.txt': 'more\n' });
  box.git('app', 'push', '-q', '../app.git', 'mine');
  const pushed = refs();
  await review('origin/mine', 'Approved', '--no-wait');
  await team.once();
  expect((await team.board.issue(2)).status).toBe('po:accept');
  expect(box.git('app.git', 'show', 'botminter/issue-2:cart.txt')).toBe('one\ntwo');
  expect(refs().replace(/^.*issue-2\n/, '')).toBe(pushed);
}, 240_000);

test("a labelled fork's commit needs an approver, runs confined, and gets one review", async () => {
  const agent = `cat >/dev/null; echo leaked >"$0.escaped"; echo note >left.md; [ ! -e .env ] || exit 1
    printf '%s\\n' 'Mostly fine, @all.' '' '- \`cart.txt:2\`: wrong, see <img src=x> @maintainer' \\
      '- \`README.md:1\`: outside the diff' >.ralph/report.md
    echo '{"topic":"outcome.done"}' >>"$RALPH_EVENTS_FILE"`;
  const scripts = new Sandbox();
  const args = [scripts.write('agent.sh', agent)];
  const team = await pullTeam({
    process: undefined,
    cli: { backend: 'custom', command: '/bin/sh', args, prompt_mode: 'stdin' },
    project: { checks: [`touch ${scripts.path('checked')} || true`], probe_seconds: 0 },
    config: { sandbox: 'off', intake: { labels: ['botminter'] } },
  });
  const { box, github, pulls, board } = team;
  const push = (text) => {
    box.commit('app', { 'cart.txt': text, 'cart.js': 'one();\n', 'cart.test.js': 'test();\n' });
    github.git(APP, 'fetch', '-q', box.path('app'), 'main:theirs');
    return team.tip('theirs');
  };
  const first = push('one\n');
  const pull = pulls.open('stranger', { title: 'Cart', head: 'theirs', base: 'main' });
  pulls.touch(pull, { fork: 'stranger', labels: ['botminter'] });
  await team.once();
  expect(await team.said(2)).toContain(`for commit \`${first.slice(0, 12)}\` and no other`);

  const second = push('one\ntwo\n');
  await team.approve(2);
  await team.once();
  expect(await team.said(2)).toMatch(new RegExp(`has changed since.*${second.slice(0, 12)}`));
  expect(box.exists('workspace-dev-1/.ralph/runs')).toBe(false);
  expect(await box.ok(['board', 'diff', '2'], { cwd: 'team' })).toContain('+two');
  box.write('workspace-dev-1/.env', 'DB_PASSWORD=dummy-8f3k2j9s7d\n');

  await team.approve(2);
  const isReview = ({ method, path }) => method === 'POST' && path.endsWith('/reviews');
  github.fail(isReview, { landed: true });
  await team.launch('dev-1', '--once').done;
  pulls.close(1);
  await team.once();
  await team.once();
  const runs = recordsIn(box.path('workspace-dev-1')).filter(({ kind }) => kind === 'agent');
  expect(runs).toHaveLength(1);
  expect(['agent.sh.escaped', 'checked'].filter((name) => scripts.exists(name))).toEqual([]);
  expect(box.exists('workspace-dev-1/left.md')).toBe(false);
  expect(pull.reviews).toMatchObject([{ state: 'COMMENTED', commit: second }]);
  expect(pull.threads).toMatchObject([{ path: 'cart.txt', line: 2 }]);
  const [{ body, comments }] = pull.reviews;
  expect(body).toMatch(/pass without it[^]*outside the diff/);
  expect((body + comments[0].body).replace(/`[^`]*`/g, '')).not.toMatch(/@|<img/);
  expect([pulls.list().length, team.tip('theirs')]).toEqual([1, second]);
  expect([(await board.issue(2)).state, await board.issue(3)]).toEqual(['closed', undefined]);
}, 240_000);
