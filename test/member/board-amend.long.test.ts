import { beforeAll, describe, expect, test } from '@jest/globals';
import { amendIssue, closeIssue, moveIssue } from '../../src/operator/amend.js';
import { createIssue } from '../../src/operator/commands.js';
import { listIssues } from '../../src/operator/read-issues.js';
import { changeTo } from '../board/changes.js';
import { BOARDS, teamOnBoard } from '../helpers/board.js';
import { Sandbox } from '../helpers/sandbox.js';

const GATE = 'po:design-review';
const stepTo = (n, to) => ({
  id: `step-${n}`,
  status: to,
  comments: [{ role: 'po', body: 'On.', note: { n, type: 'outcome', kind: 'epic', to } }],
});

describe.each(BOARDS)('on %s', (kind) => {
  const box = new Sandbox();
  let ctx, board;
  beforeAll(async () => {
    ({ ctx, board } = await teamOnBoard(box, kind));
    await createIssue(ctx, { kind: 'epic', title: 'Dark mode' });
    await createIssue(ctx, { title: 'Colours', parent: 1 });
    await createIssue(ctx, { title: 'Switch', body: 'A toggle.', priority: 'low', dependsOn: [2] });
    await board.apply(changeTo(await board.issue(1), stepTo(1, GATE)));
  });

  test('a move goes back or to a parked status, and never round a gate or off the route', async () => {
    const move = (status) => moveIssue(ctx, 1, { status });
    await expect(move('arch:plan')).rejects.toThrow(`beyond the gate ${GATE}, which it has not`);
    await expect(move('done')).rejects.toThrow("drop it with 'botminter board close 1'");
    await expect(move('cw:write')).rejects.toThrow('not on the route of kind epic');
    await expect(move('backlog')).rejects.toThrow("Did you mean 'po:backlog'?");
    expect(await move('PO:Backlog')).toEqual({ from: GATE, status: 'po:backlog' });
    await expect(move('arch:plan')).rejects.toThrow('beyond the gate');
    await move('arch:design');
    expect(await board.issue(1)).toMatchObject({ status: 'arch:design', kind: 'epic' });
  });

  test('an edit changes what it names, and a new body keeps the blockers', async () => {
    expect(await board.issue(3)).toMatchObject({ priority: 'low', dependsOn: [2] });
    await amendIssue(ctx, 3, { body: 'Two toggles.', priority: 'critical' });
    expect(await board.issue(3)).toMatchObject({
      ...{ title: 'Switch', body: 'Depends on: #2\n\nTwo toggles.' },
      ...{ priority: 'critical', dependsOn: [2] },
    });
    await amendIssue(ctx, 2, { title: '[UI] Colours: all', body: 'Grey.' });
    expect(await board.issue(2)).toMatchObject({ title: '[UI] Colours: all', parent: 1 });
  });

  test('blockers that could never let it start are refused', async () => {
    const block = (number, blocker) => amendIssue(ctx, number, { dependsOn: [blocker] });
    await expect(block(2, 2)).rejects.toThrow('cannot depend on itself');
    await expect(block(2, 9)).rejects.toThrow('There is no issue #9');
    await expect(block(2, 3)).rejects.toThrow('cycle, since #3 waits for #2');
    await expect(createIssue(ctx, { title: 'T', parent: 2, dependsOn: [1] })).rejects.toThrow(
      '#1 waits for #2 waits for this',
    );
  });

  test('closing says what it leaves waiting', async () => {
    expect(await closeIssue(ctx, 2, {})).toBe(true);
    expect(ctx.lines.at(-1)).toMatch(/depend on it, and will not start: #3/);
    expect(await closeIssue(ctx, 2, {})).toBe(false);
    await expect(moveIssue(ctx, 2, { status: 'error' })).rejects.toThrow('#2 is closed');
    await amendIssue(ctx, 3, { dependsOn: [] });
    expect((await board.issue(3)).dependsOn).toBeUndefined();
  });
});

test('the CLI takes and shows priority and blockers, files under the intake, and refuses agents', async () => {
  const box = new Sandbox();
  await teamOnBoard(box, 'files');
  box.commit('team', {
    'botminter.yml': `${box.read('team/botminter.yml')}intake: {labels: go}\n`,
  });
  const cli = (...args) => box.ok(['board', ...args], { cwd: 'team' });
  const fail = (args, env) => box.run(['board', ...args], { cwd: 'team', env });
  await cli('create', '--title', 'API');
  await cli('create', '--title', 'Page', '--priority', 'P1', '--depends-on', '#1');
  expect(await cli('list')).toMatch(/API\n#2 .* Page {2}\(priority high; depends on #1\)\n$/);
  expect(await cli('show', '2')).toContain('priority: high\ndepends:  on #1\n');
  expect(await cli('edit', '2', '--depends-on', 'none')).toBe('Edited #2.\n');
  expect(JSON.parse(await cli('move', '2', 'po:backlog', '--json'))).toEqual({
    ...{ number: 2, from: null, status: 'po:backlog' },
  });
  expect(await fail(['edit', '2'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/^Error: Say what to change/),
  });
  expect(await fail(['close', '1'], { BOTMINTER_AGENT: '1' })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('An agent may only read'),
  });
  expect(await cli('close', '1')).toBe('Closed #1.\n');
  expect(await cli('list')).toBe('#2  story  po:backlog  Page  (priority high)\n');
});

test('a refused edit is kept and sent, but a late move is not', async () => {
  const box = new Sandbox();
  const { ctx, board } = await teamOnBoard(box, 'files');
  await createIssue(ctx, { kind: 'epic', title: 'Dark mode' });
  box.write('team/README.md', 'Half an edit');
  await expect(amendIssue(ctx, 1, { title: 'Dim mode' })).rejects.toThrow('is kept');
  await expect(moveIssue(ctx, 1, { status: 'po:backlog' })).rejects.toThrow('is kept');
  box.git('team', 'checkout', '--', '.');
  await board.apply(changeTo(await board.issue(1), stepTo(1, GATE)));
  expect((await listIssues(ctx)).issues).toMatchObject([{ title: 'Dim mode', status: GATE }]);
  expect(ctx.lines.at(-1)).toMatch(/^Dropped your kept move, as #1 has moved on/);
});
