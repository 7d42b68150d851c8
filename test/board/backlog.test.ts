import { expect, test } from '@jest/globals';
import { childToFile, editedBody } from '../../src/board/change.js';
import {
  blockersOutside,
  readDependencies,
  withDependencies,
} from '../../src/board/dependencies.js';
import { asChosen, chosenAmong } from '../../src/board/intake.js';
import { checkEdit } from '../../src/board/limits.js';
import { priorityOf, readPriority } from '../../src/board/priority.js';
import { intakeOf, parseTeamConfig } from '../../src/team/team-config.js';

const configOf = (yaml) => parseTeamConfig(`format: 2\nprofile: compact\n${yaml}\n`);
const intake = (yaml) => intakeOf(configOf(yaml));

test.each([
  ['critical', ['priority/critical', 'P0', 'p0', 'Priority: Urgent', 'urgent', 'priority/P0']],
  ['high', ['priority/high', 'priority: high', 'P1', '🔥 P1', 'high-priority', 'P-high', 'prio:1']],
  ['normal', ['priority/normal', 'P2', 'Priority - Medium', 'P2: should have']],
  ['low', ['priority/low', 'P3', 'low priority', 'priority::low', ':snail: priority/low']],
  [undefined, ['high', 'p2p', 'P10', 'priority', 'critical path', 'effort/low', 'status/p1']],
])('the priority %s is read from %j', (priority, labels) => {
  expect(labels.map((label) => priorityOf([label]))).toEqual(labels.map(() => priority));
});

test('the most urgent label wins, and a typed word needs no prefix', () => {
  expect(priorityOf(['P3', 'bug', 'priority/high'])).toBe('high');
  expect(['High', 'p0', 'soon'].map(readPriority)).toEqual(['high', 'critical', undefined]);
});

test.each([
  ['Depends on: #3', [3]],
  ['Blocked on #3\nThis depends upon #4.\nRequires #5\n**Blockers:** #6', [3, 4, 5, 6]],
  ['## Dependencies\n\n- #3\n\nRequires: 20\nBlockers: 0\nDependencies of #9 are old', [3]],
  ['Depends on: #3-#5, #9', [3, 4, 5, 9]],
  ['Text\n\nblocked by #4, #3 and #4.', [3, 4]],
  ['**Depends on:** #3 (the API), #5', [3, 5]],
  ['- [ ] Blocked by: #3\r\n- Depends-On: GH-4\r\n', [3, 4]],
  ['⛔ Blocked\u00a0by #3', [3]],
  ['Depends on: 3, 4', [3, 4]],
  ['Depends on: the API in #3', [3]],
  ['Blocked by issue #3. See also #9.', [3]],
  ['### Depends on\n\n- #3\n- The API, #4\n\n- #9 is related', [3, 4]],
  ['Depends on https://github.com/Acme/app/issues/3, acme/app#4', [3, 4]],
  ['Depends on: ~~#3~~ #4', [4]],
  ['Depends on how #3 turns out', undefined],
  ['Not blocked by #3', undefined],
  ['Depends on: none (was #3)', undefined],
  ['Depends on: Node 20', undefined],
  ['> Depends on: #3\n```\nDepends on: #3\n```\n<!--\nDepends on: #3\n-->', undefined],
  ['### Depends on\n\n_No response_\n\n#3 is related', undefined],
])('%j depends on %j', (body, numbers) => {
  expect(readDependencies(body, 'acme/app')).toEqual({ dependsOn: numbers });
  expect(readDependencies(withDependencies(body, [7]), 'acme/app')).toEqual({ dependsOn: [7] });
});

test('a blocker that the board cannot follow is kept by name', () => {
  expect(readDependencies('Depends on: [#3](https://github.com/acme/lib/pull/3), #2')).toEqual({
    dependsOn: [2],
    dependsOnElsewhere: ['acme/lib#3'],
  });
  const many = Array.from({ length: 51 }, (_, index) => index + 1);
  expect(readDependencies(withDependencies('', many)).dependsOnElsewhere).toEqual(['#51']);
  expect(() => checkEdit({ dependsOn: many })).toThrow('limit is 50');
});

test('dependencies are written into a body, and taken out of it', () => {
  const child = { body: 'Text\nBlocked by #2', after: [0, 5] };
  expect(childToFile(child, [8]).body).toBe('Depends on: #2, #8\n\nText');
  const elsewhere = { ...child, body: 'Text\n\nBlocked by acme/lib#3' };
  expect(childToFile(elsewhere, [8]).body).toBe('Depends on: #8, acme/lib#3\n\nText');
  expect(editedBody({ body: 'Depends on: #2\n\nText' }, { dependsOn: [] })).toBe('Text');
  const old = { body: 'Text\nBlocked by #2' };
  expect(editedBody(old, { body: 'New' })).toBe('Blocked by #2\n\nNew');
  expect(editedBody(old, { body: 'Depends on: #3' })).toBe('Depends on: #3');
  expect(editedBody({ body: 'Text' }, { title: 'New' })).toBeUndefined();
  expect(blockersOutside([{ number: 1, dependsOn: [2, 9] }, { number: 2 }])).toEqual([9]);
});

test.each([
  ['', [1, 2, 3, 4, 5, 8, 9, 10]],
  ['intake: all', [1, 2, 3, 4, 5, 8, 9, 10]],
  ['intake: { skip: [] }', [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]],
  ['intake: { labels: botminter }', [2, 3, 4]],
  ['intake: { assignee: "@Bot" }', [5]],
  ['intake: { labels: [x, botminter], assignee: bot }', [2, 3, 4, 5]],
])('%j takes %j', (yaml, numbers) => {
  const open = [
    { number: 1 },
    { number: 2, labels: ['BotMinter'] },
    { number: 3, parent: 2, note: {} },
    { number: 4, parent: 3 },
    { number: 5, assignee: 'bot', parent: 1 },
    { number: 6, labels: ['botminter', "Won't fix"] },
    { number: 7, parent: 6 },
    { number: 8, labels: ['botminter'], parent: 1, note: {} },
    { number: 9, parent: 10 },
    { number: 10, parent: 9 },
  ].map((issue) => ({ labels: [], ...issue }));
  expect(chosenAmong(intake(yaml), open).map(({ number }) => number)).toEqual(numbers);
});

test("a person's new issue is given what chooses it", () => {
  expect(asChosen(intake('intake: { labels: [a, b] }'), {})).toEqual({ labels: ['a'] });
  expect(asChosen(intake('intake: { assignee: "@bot" }'), {})).toEqual({ assignee: 'bot' });
  expect(asChosen(intake(''), {})).toEqual({});
});

test.each([
  ['intake: botminter', "Write 'all'"],
  ['intake: [botminter]', "Write 'all'"],
  ['intake: { label: botminter }', 'intake.label'],
  ['intake:\nlabels: [botminter]', 'names no label'],
  ['intake: { labels: [], skip: [x] }', 'names no label'],
  ['intake:\n  assignee:', 'names no label'],
  ['intake:\n  labels: one, two', 'write a list'],
])('%j is refused, and not read as every issue', (yaml, cause) => {
  expect(() => configOf(yaml)).toThrow(cause);
});

test("a project's setup is a list, or one command", () => {
  const { projects } = configOf('projects: { a: { setup: npm ci }, b: { setup: [x, y] }, c: }');
  expect(Object.values(projects).map(({ setup }) => setup)).toEqual([['npm ci'], ['x', 'y'], []]);
});

test.each([
  'Intake: { labels: [a] }',
  'intak: { labels: [a] }',
  'in-take: all',
  'intake.labels: [a]',
  'intake_labels: [a]',
  'intake: { labels: [a] }\nintake.skip: [b]',
  'github:\n  intake: { labels: [a] }',
  'projects:\n  app:\n    intake: { labels: [a] }',
])('%j is refused, since ignoring it would take every issue', (yaml) => {
  expect(() => configOf(yaml)).toThrow("is no key here. Write 'intake:' without indentation");
});

test('other unknown keys, and a project named intake, are no error', () => {
  expect(intake('notes: mine\nprojects: { intake: {} }').labels).toEqual([]);
});

test("a skipped label may have an emoji or a prefix, but not one of the team's own", () => {
  const skipped = ['type: question', 'status: wontfix', '❓ question', 'resolution/duplicate'];
  const labels = [...skipped, 'kind/question', 'status/discussion', 'not a duplicate'];
  const issues = labels.map((label, number) => ({ number, labels: [label] }));
  expect(chosenAmong(intake(''), issues)).toEqual(issues.slice(skipped.length));
});
