import { expect, test } from '@jest/globals';
import { parseMemberConfig } from '../../src/team/member-config.js';
import { parseTeamConfig } from '../../src/team/team-config.js';

const daily = (value) =>
  parseMemberConfig(`role: dev\ndaily_budget_usd: ${value}`).daily_budget_usd;
const team = (line) => parseTeamConfig(`format: 1\nprofile: compact\n${line}`).issue_budget_usd;
const issue = (value) => team(`issue_budget_usd: ${value}`);

test('with no key, each budget is $50', () => {
  expect([parseMemberConfig('role: dev').daily_budget_usd, team('')]).toEqual([50, 50]);
});

test.each([
  ['', 50],
  ['12.5', 12.5],
  ['"20"', 20],
  ['$20', 20],
  ['$ 20.50', 20.5],
  ['20 USD', 20],
  ['$1,000', 1000],
  ['unlimited', Infinity],
  ['Unlimited', Infinity],
  ['" UNLIMITED "', Infinity],
])('a budget of %j is %d', (typed, usd) => {
  expect([daily(typed), issue(typed)]).toEqual([usd, usd]);
});

test.each(['-1', '1,5', '0,500', '€50', 'none', 'off', 'false', '.inf', '.nan', '1e9', '[50]'])(
  'a budget of %s is refused, with what to write',
  (typed) => {
    for (const read of [daily, issue]) {
      expect(() => read(typed)).toThrow(/_budget_usd: must be dollars .* the word unlimited\./);
    }
  },
);

test('a member may be given nothing, but an issue would ask for ever', () => {
  expect(daily('0')).toBe(0);
  expect(() => issue('0')).toThrow('from above zero');
});

test.each([
  ['botminter.yml', 'daily_budget_usd: 5', "'daily_budget_usd:' in a member's member.yml"],
  ['botminter.yml', 'projects: { app: { budget: 5 } }', 'The budgets are'],
  ['botminter.yml', 'sandbox:\n  mode: auto\nnetwork: listed', "Indent it below 'sandbox:'"],
  ['botminter.yml', 'sandbox: { memory_mb: 4GB }', 'sandbox.memory_mb: Write a whole number'],
  ['botminter.yml', 'sandbox: { network: none }', 'sandbox.network: Write one of project'],
  ['member.yml', 'daily_budget: 5', 'daily_budget: is no key here'],
  ['member.yml', 'daily_bugdet_usd: 5', 'The budgets are'],
  ['member.yml', 'issue_budget_usd: 5', "'issue_budget_usd:' in botminter.yml"],
  ['member.yml', 'sandbox: required', "Write 'sandbox:' in botminter.yml"],
])('in %s, %j is a limit that would not hold, and is refused', (file, text, fix) => {
  expect(() =>
    file === 'member.yml' ? parseMemberConfig(`role: dev\n${text}`) : team(text),
  ).toThrow(fix);
});
