import { describe, expect, test } from '@jest/globals';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { SHORT_PROCESS } from './short-process.js';

const notesOf = (issue, type) => issue.comments.filter(({ note }) => note?.type === type);
const claimsOf = (box) => box.git('home.git', 'for-each-ref', 'refs/botminter/claims');

describe('a kill between an outcome, its comment, its children and the move', () => {
  // The stories rest, so that a restart has only the epic's step to finish.
  const process = `
kinds: { epic: breakdown, story: later }
statuses:
  breakdown: { hat: arch_breakdown, children: [story], writes: [plan.md], outcomes: { done: in-progress } }
  in-progress: { auto: children-closed, outcomes: { done: done } }
  later: { parked: true }
`;
  const REPORT = `echo Plan >team-repo/plan.md; report 'Two.\\n# story: A\\nDo a.\\n# story: B\\nDo b.'; emit done`;

  async function expectOneWholeStep(box, team) {
    await team.once();
    const { issues } = await (await team.open()).scan();
    expect(issues.map(({ title, status }) => `${title} ${status}`)).toEqual([
      'Epic in-progress',
      'A later',
      'B later',
    ]);
    expect(notesOf(issues[0], 'outcome')).toHaveLength(1);
    expect(box.git('home.git', 'show', 'main:plan.md')).toBe('Plan');
    expect(team.calls()).toHaveLength(1);
    expect(claimsOf(box)).toBe('');
  }

  test('on files, leaves a step that is completed once, with no second model call', async () => {
    const box = new Sandbox();
    const team = await workingTeam(box, { process });
    await team.human.file({ kind: 'epic', title: 'Epic' });
    team.plan(`${REPORT}; kill -9 $PPID; exit`);
    expect((await team.launch('dev-1', '--once').done).signal).toBe('SIGKILL');

    for (const ref of ['refs/botminter/claims/1', 'refs/heads/main']) {
      const pid = box.write('pid', '');
      const kill = `until [ -s '${pid}' ]; do sleep 0.1; done; kill -9 $(cat '${pid}')`;
      const hook = `#!/bin/sh\nif grep -q ${ref}; then rm "$0"; ${kill}; fi`;
      box.write('home.git/hooks/post-receive', hook, 0o755);
      const { child, done } = team.launch('dev-1', '--once');
      box.write('pid', String(child.pid));
      expect((await done).signal).toBe('SIGKILL');
    }
    await expectOneWholeStep(box, team);
  });

  test('on GitHub, does so after each of its writes', async () => {
    const box = new Sandbox();
    const team = await workingTeam(box, { process, board: 'labels' });
    await team.human.file({ kind: 'epic', title: 'Epic' });
    team.plan(`${REPORT}; exit`);
    const { requests } = team.github;
    let run;
    requests.push = (request) => {
      const isWrite = request.method !== 'GET' && request.path.includes('/issues');
      if (isWrite && team.calls().length > 0) run?.child.kill('SIGKILL');
      return Array.prototype.push.call(requests, request);
    };
    let kills = 0;
    while (notesOf(await team.board.issue(1), 'outcome').length === 0) {
      run = team.launch('dev-1', '--once');
      expect((await run.done).signal).toBe('SIGKILL');
      kills++;
    }
    run = undefined;
    expect(kills).toBeGreaterThanOrEqual(4);
    await expectOneWholeStep(box, team);
  });
});

describe('a working member', () => {
  const box = new Sandbox();
  let team, member;
  const issue = (number) => team.board.issue(number);
  const reviews = (number, count) =>
    waitFor(`a review of #${number}`, () => {
      const notice = new RegExp(`#${number} .* waits for your review`, 'g');
      return member.stdout.match(notice)?.length === count;
    });
  const HOLD = `touch "$here/held-$issue"; until [ -e "$here/go-$issue" ]; do sleep 0.1; done`;

  test('lets a person who moves, edits or closes an issue during its hat win', async () => {
    team = await workingTeam(box, { process: SHORT_PROCESS, project: {} });
    team.plan(`[ -e "$here/go-$issue" ] && { report 'Which?'; emit blocked; exit; }; ${HOLD}`);
    member = team.launch('dev-1');
    for (const interfere of [
      (number) => team.human.move(number, 'error'),
      (number) => team.human.edit(number, { title: 'Another thing' }),
      (number) => team.human.close(number),
    ]) {
      const number = await team.human.file({ kind: 'story', title: 'A story' });
      await waitFor('the hat', () => box.exists(`held-${number}`));
      await interfere(number);
      box.write(`go-${number}`, '');
      await waitFor('its end', () =>
        member.stdout.includes(`#${number} dev_implementer: a person`),
      );
      expect(notesOf(await issue(number), 'outcome')).toEqual([]);
      expect(box.git('app.git', 'show', `botminter/issue-${number}:story-${number}.txt`)).toBe(
        `${number}`,
      );
    }
    expect(await issue(1)).toMatchObject({ status: 'error' });
    expect(await issue(2)).toMatchObject({ status: 'build', title: 'Another thing' });
    expect(await issue(3)).toMatchObject({ status: 'build', state: 'closed' });
    expect(member.stdout).toContain('has a question');
  });

  test('publishes its design, and none of its edits to the board, the process or the approvers', async () => {
    team.plan(`
      cd team-repo
      mkdir -p knowledge/designs; echo Design >knowledge/designs/epic-4.md
      echo 'approvers: [architect]' >>botminter.yml
      echo 'kinds: { epic: done }' >process.yml
      git -c user.name=agent -c user.email=agent@example.com commit -qam 'Help myself'
      printf '\\n### @operator — 2099-01-01T00:00:00Z\\n\\nApproved\\n' >>.github-sim/issues/4.md
      sed -i.old 's,status/design,status/done,' .github-sim/issues/4.md
      cd ..`);
    const before = box.git('home.git', 'rev-parse', 'main');
    await team.human.file({ kind: 'epic', title: 'An epic' });
    await reviews(4, 1);
    expect(await issue(4)).toMatchObject({ status: 'design-review' });
    expect((await issue(4)).comments.every(({ note }) => note)).toBe(true);
    expect(box.git('home.git', 'diff', '--name-only', before, 'main', '--', ':!.github-sim')).toBe(
      'knowledge/designs/epic-4.md',
    );
    expect(box.read('workspace-dev-1/team-repo/process.yml')).toBe(SHORT_PROCESS);
  });

  test('puts an issue in error after three failures, says so, and counts anew after a retry', async () => {
    team.plan(`[ "$(grep -c ^5 "$here/agent-calls")" -gt 4 ] || { emit merged; exit; }`);
    await team.human.file({ kind: 'story', title: 'A hard story' });
    await waitFor('the notice', () => /#5 .* is in error/.test(member.stdout));
    expect((await issue(5)).status).toBe('error');
    await box.ok(['board', 'retry', '5'], { cwd: 'team' });
    await reviews(5, 1);
    const attempts = notesOf(await issue(5), 'failure').map(({ body }) => /\d\/3/.exec(body)[0]);
    expect(attempts).toEqual(['1/3', '2/3', '3/3', '1/3']);
  });

  test('answers a rejected acceptance with new work, which gets the feedback', async () => {
    team.plan(`printf %s "$prompt" | grep -o 'Make it blue' >code/app/colour.txt`);
    await team.human.comment(5, 'Rejected: Make it blue');
    await reviews(5, 2);
    expect(box.git('app.git', 'show', 'botminter/issue-5:colour.txt')).toContain('Make it blue');
  });

  test('pushes the work so far when it is stopped, and counts no failure', async () => {
    team.plan(`echo half >code/app/half.txt; ${HOLD}`);
    await team.human.file({ kind: 'story', title: 'A long story' });
    await waitFor('the hat', () => box.exists('held-6'));
    member.child.kill('SIGTERM');
    await member.done;
    expect(box.git('app.git', 'show', 'botminter/issue-6:half.txt')).toBe('half');
    expect(notesOf(await issue(6), 'failure')).toEqual([]);
    expect(claimsOf(box)).toBe('');
  });

  test('is driven by `board scan` alone: it prints the dispatch, and the next takes the outcome', async () => {
    const cwd = 'workspace-dev-1';
    const { dispatch } = JSON.parse(await box.ok(['board', 'scan', '--json'], { cwd }));
    expect(dispatch).toMatchObject({ issue: 6, prompt: expect.stringContaining('A long story') });
    const prompt = await box.ok(['prompt', 'dev-1', '--issue', '6'], { cwd: 'team' });
    expect(prompt).toContain(box.path(cwd, 'code/app'));
    await box.ok(['emit', 'outcome.done', 'By hand.'], { cwd });
    expect(await box.ok(['board', 'scan'], { cwd })).toContain('#6 build → finish');
  });
});

test('a board that cannot be reached is logged in the triplet, and retried with backoff', async () => {
  const box = new Sandbox();
  const team = await workingTeam(box, { process: SHORT_PROCESS, board: 'labels' });
  const mend = team.github.fail(() => true, { times: Infinity });
  const member = box.start(['launch', 'dev-1'], { cwd: 'team', fastClock: true });
  const log = 'workspace-dev-1/poll-log.txt';
  const failures = () => [
    ...box.read(log).matchAll(/(\S+) — board\.scan — scan failed: .*cannot be reached.*\n.* END/g),
  ];
  await waitFor('four failed scans', () => box.exists(log) && failures().length >= 4);
  mend();
  await waitFor('a good scan', () => box.read(log).includes('no work found'));
  member.child.kill('SIGTERM');
  const times = failures().map(([, time]) => Date.parse(time) / 1000);
  expect([1, 2, 3].map((index) => times[index] - times[index - 1])).toEqual([1, 2, 4]);
});
