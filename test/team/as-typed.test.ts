import { expect, test } from '@jest/globals';
import { isHandOver, isOrder, isSteerText } from '../../src/process/reply/orders.js';
import { decodeText } from '../../src/support/text.js';
import { parseLesson } from '../../src/team/lessons/lesson.js';
import { parseTeamConfig, teamConfigSchema } from '../../src/team/team-config.js';
import { checkYamlFile } from '../../src/validate/findings.js';
import { Sandbox } from '../helpers/sandbox.js';

const team = (text) => parseTeamConfig(`format: 2\nprofile: compact\n${text}`);
const rule = (paths) => `auto_approve: { a: { paths: ['**', ${paths}] } }`;
const schedule = (key) => `schedules:\n  a:\n    cron: '@daily'\n    title: T\n    ${key}`;

test("a '!' that is not in quotes keeps its meaning", () => {
  expect(team(rule('!src/a, !*.py')).auto_approve.a.paths).toEqual(['**', '!src/a', '!*.py']);
  expect(team(schedule('unless: ! grep -q x y')).schedules.a.unless).toBe('! grep -q x y');
  expect(team(schedule('body: !!str 12')).schedules.a.body).toBe('12');
});

test("validate says where a '#' cuts a text short", async () => {
  const text = `format: 2\nprofile: compact\n${schedule('body: See #12')}`;
  const { findings } = await checkYamlFile(new Sandbox().write('a.yml', text), teamConfigSchema);
  expect(findings).toMatchObject([{ line: 7, message: expect.stringContaining('in quotes') }]);
});

test.each([
  rule('‘!src’'),
  rule('“!src”'),
  rule("'\u200B!src'"),
  rule("'！src'"),
  schedule('unless: npm\u00A0outdated'),
  'github: { team_logins: [“crew”] }',
  'projects: { a: { ci_ignore: “lint” } }',
  'projects: { a: { setup_inputs: [‘a.txt’] } }',
  'projects: { a: { services: { b: { start: “b”, ready: c } } } }',
])('%j only looks right, and is refused', (text) => {
  expect(() => team(text)).toThrow('as pasted text does');
});

test.each([
  ['`Take over`', true, true],
  ['**take\u00A0over.**\u200B', true, true],
  ['Take over\n\nSent from my iPhone', true, false],
  ['Take over\r\n\r\nOn Mon, 2 Mar 2026 at 09:00, A <a@example.com> wrote:\r\n> No', true, false],
  ['Take over\nthe old API', false, false],
  ['> Take over', false, false],
  ['@bob take over', false, false],
  ['Take over, please!', true, true],
  ['Please take over', true, true],
  ['@bob take over the old API', false, false],
  ['Take over?', false, false],
])('%j takes over: %s, and says nothing else: %s', (reply, takes, isBare) => {
  expect([isOrder(reply, 'Take over'), isHandOver(reply)]).toEqual([takes, isBare]);
});

test('to ask a colleague to hand an issue back does not hand it back', () => {
  expect(isOrder('@bob hand back', 'Hand back')).toBe(false);
});

test.each([
  ['Windows-1252', Buffer.from('Write caf\xE9, and don\x92t shout.', 'latin1')],
  ['RTF', Buffer.from('{\\rtf1\\ansi Use tabs.}')],
])('a lesson saved as %s is refused', (_, bytes) => {
  expect(parseLesson('lessons/a.md', decodeText(bytes))).toMatchObject({
    message: expect.stringContaining('not plain text in UTF-8'),
  });
});

test('a steer is known as keyboards and mail programs write it', () => {
  const steers = ['Steer\u00A0: x', 'Steer：x', '*Steer:* x', '\u200BSteer: x'];
  expect(steers.filter(isSteerText)).toEqual(steers);
});
