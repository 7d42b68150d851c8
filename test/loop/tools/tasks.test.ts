import { expect, test } from '@jest/globals';
import { Tasks } from '../../../src/loop/tools/tasks.js';
import { Sandbox } from '../../helpers/sandbox.js';

const FILE = '.ralph/agent/tasks.jsonl';

function open(text?) {
  const box = new Sandbox();
  if (text !== undefined) box.write(FILE, text);
  const clock = { time: Date.parse('2026-03-01T09:00:00Z'), now: () => clock.time };
  const tasks = new Tasks(box.dir, clock);
  const add = async (title, draft = {}) =>
    (await tasks.add({ title, priority: 3, blockedBy: [], ...draft })).task;
  return { box, clock, tasks, add };
}

const titles = (tasks) => tasks.map((task) => task.title);

test("a task is one line in ralph's format, with the id of ralph's run", async () => {
  const { box, add } = open();
  box.write('.ralph/current-loop-id', 'primary-1\n');
  await add('Two\nlines');
  expect(JSON.parse(box.read(FILE))).toEqual({
    id: expect.stringMatching(/^task-1772355600-[0-9a-f]{4}$/),
    title: 'Two\nlines',
    status: 'open',
    priority: 3,
    blocked_by: [],
    loop_id: 'primary-1',
    created: '2026-03-01T09:00:00.000Z',
  });
});

test('a task is ready once its blocker is closed, and not when that failed', async () => {
  const { tasks, add } = open();
  const first = await add('first');
  await add('second', { blockedBy: [first.id] });
  expect(titles(await tasks.ready())).toEqual(['first']);
  expect(await tasks.move(first.id, 'in_progress')).toHaveProperty('started');
  await tasks.move(first.id, 'failed');
  expect(await tasks.ready()).toEqual([]);
  await tasks.move(first.id, 'open');
  expect(await tasks.get(first.id)).not.toHaveProperty('closed');
  await tasks.move(first.id, 'closed');
  expect(titles(await tasks.ready())).toEqual(['second']);
  expect(titles(await tasks.list())).toEqual(['second']);
});

test('a list puts started work first, then goes by priority, and can be narrowed', async () => {
  const { clock, tasks, add } = open();
  await add('old', { priority: 4 });
  clock.time += 5 * 86_400_000;
  await add('urgent', { priority: 1 });
  await tasks.move((await add('started', { priority: 5 })).id, 'in_progress');
  await tasks.move((await add('done')).id, 'closed');
  expect(titles(await tasks.list())).toEqual(['started', 'urgent', 'old']);
  expect(titles(await tasks.list({ all: true, days: 2 }))).toEqual(['started', 'urgent', 'done']);
  expect(titles(await tasks.list({ status: 'open', limit: 1 }))).toEqual(['urgent']);
});

test('calls at once add each task, and a keyed one once', async () => {
  const { tasks, add } = open();
  const calls = ['a', 'b', 'c', 'd'].flatMap((title) => [add(title), add('keyed', { key: 'k' })]);
  await Promise.all(calls);
  expect(titles(await tasks.list()).sort()).toEqual(['a', 'b', 'c', 'd', 'keyed']);
});

test('ensuring a closed task again updates it and leaves it closed', async () => {
  const { tasks, add } = open();
  const { id } = await add('old title', { key: 'k', description: 'details' });
  await tasks.move(id, 'closed');
  await add('new title', { key: 'k' });
  expect(await tasks.list({ all: true })).toMatchObject([
    { id, title: 'new title', description: 'details', status: 'closed' },
  ]);
});

test('typed lines are read, and broken lines and unknown fields are kept', async () => {
  const { box, tasks } = open(
    '\uFEFF{"id":"a","title":"A","status":"In-Progress","priority":"2","owner":"dev-1"}\r\n' +
      '{"id":"b","title":"cut sho\r\n\r\n{"id":"c","title":"C","priority":"high"}',
  );
  expect(await tasks.list()).toMatchObject([
    { id: 'a', status: 'in_progress', priority: 2 },
    { id: 'c', status: 'open', priority: 3 },
  ]);
  await tasks.move('a', 'closed');
  expect(await tasks.problems()).toEqual([
    expect.stringContaining(':2 is not a task'),
    expect.stringContaining(':4 has no priority from 1 to 5'),
  ]);
  const [changed, ...others] = box.read(FILE).split('\n');
  expect(JSON.parse(changed)).toMatchObject({ status: 'closed', owner: 'dev-1' });
  expect(others).toEqual([
    '{"id":"b","title":"cut sho',
    '',
    '{"id":"c","title":"C","priority":"high"}',
    '',
  ]);
});

test('an unknown id, an unknown blocker and an empty title are refused', async () => {
  const { box, tasks, add } = open();
  await expect(tasks.move('task-1', 'closed')).rejects.toThrow('Task task-1 not found');
  await expect(add('x', { blockedBy: ['typo'] })).rejects.toThrow('Task typo not found');
  await expect(add('')).rejects.toThrow('The title is empty');
  expect(box.exists(FILE)).toBe(false);
});
