import { expect, test } from '@jest/globals';
import { emitEvent } from '../../../src/loop/tools/emit.js';
import { Sandbox } from '../../helpers/sandbox.js';

const rows = (box, file) =>
  box
    .read(file)
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

test("an event goes to the run's variable, else its marker, else --file, else the default", () => {
  const box = new Sandbox();
  box.write('ws/ralph.yml', '');
  const emit = (topic, file?, env?) =>
    emitEvent(box.context({ cwd: 'ws/deep/down', env }), { topic, file });
  emit('to.default');
  emit('to.file', box.path('named.jsonl'));
  box.write('ws/.ralph/current-events', '.ralph/marked.jsonl\n');
  emit('to.marker', box.path('named.jsonl'));
  emit('to.variable', undefined, { RALPH_EVENTS_FILE: box.path('variable.jsonl') });
  const files = [
    'ws/.ralph/events.jsonl',
    'named.jsonl',
    'ws/.ralph/marked.jsonl',
    'variable.jsonl',
  ];
  expect(files.map((file) => rows(box, file).map(({ topic }) => topic))).toEqual([
    ['to.default'],
    ['to.file'],
    ['to.marker'],
    ['to.variable'],
  ]);
});

test("ralph's settings in the home folder do not make that a workspace", () => {
  const box = new Sandbox();
  box.write('home/.ralph/config.yml', '');
  emitEvent(box.context({ cwd: 'home/project' }), { topic: 'a.b' });
  expect(rows(box, 'home/project/.ralph/events.jsonl')).toHaveLength(1);
});

test.each([
  [{ topic: 'two words' }, 'no spaces'],
  [{ topic: '' }, 'no spaces'],
  [{ topic: 'a.b', payload: '{oops', json: true }, 'drop --json'],
  [{ topic: 'a.b', ts: 'yesterday' }, '--ts is not a time'],
])('%j is refused, and nothing is written', (emission, message) => {
  const box = new Sandbox();
  expect(() => emitEvent(box.context({ env: { RALPH_EVENTS_FILE: 'e' } }), emission)).toThrow(
    message,
  );
  expect(box.exists('e')).toBe(false);
});

test('the command keeps a payload as it was typed, with flags and without', async () => {
  const box = new Sandbox();
  const env = { RALPH_EVENTS_FILE: 'e' };
  const text = '- "quoted"\n{"topic":"forged"} 回';
  expect(await box.ok(['emit', 'a.text', text], { env })).toBe('Event emitted: a.text\n');
  await box.ok(['emit', 'a.json', '--json', '{"n":1}', '--ts', '2026-03-01T09:00:00Z'], { env });
  expect(rows(box, 'e')).toEqual([
    { topic: 'a.text', payload: text, ts: expect.stringMatching(/^\d{4}-.*Z$/) },
    { topic: 'a.json', payload: { n: 1 }, ts: '2026-03-01T09:00:00Z' },
  ]);
  expect(await box.run(['emit', 'two words'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^Error: A topic is .*\n$/),
  });
});
