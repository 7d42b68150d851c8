import { expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { parseTeamConfig } from '../../src/team/team-config.js';
import { scheduleProblems } from '../../src/validate/schedules.js';
import { compact } from '../process/table.js';

function problemsOf(fields, projects = { app: { url: 'app.git' } }) {
  const schedules = { weekly: { cron: '0 9 * * MON', title: 'Update', ...fields } };
  try {
    const config = parseTeamConfig(
      stringify({ format: 2, profile: 'compact', projects, schedules }),
    );
    return [...scheduleProblems(config, compact)].map(([at, text]) => `${at.at(-1)}: ${text}`);
  } catch (error) {
    return [error.message];
  }
}

test.each([
  [{ cron: '0 25 * * *' }, /cron.*no cron line.*25/],
  [{ cron: '* * * * * *' }, /cron.*no cron line/],
  [{ cron: 'every Monday' }, /cron.*'0 9 \* \* MON'/],
  [{ cron: '2027-01-01T09:00:00' }, /cron.*no cron line/],
  [{ cron: '0 0 30 2 *' }, /never comes round/],
  [{ timezone: 'Europe/Bern' }, /timezone.*no time zone/],
  [{ title: ' ' }, /title.*what the issue is for/],
  [{ unles: 'true' }, /unles/],
  [{ kind: 'chor' }, /kind: the process has no kind 'chor'.*chore/],
  [{ project: 'ap' }, /project: the team has no project 'ap'.*app/],
  [{}, /needs a `project`/, { a: {}, b: {} }],
  [{ unless: 'true' }, /unless: .*needs a project with a `url`/, { a: {} }],
])('%j is named', (...[fields, message, projects]) => {
  expect(problemsOf(fields, projects)).toEqual([expect.stringMatching(message)]);
});

test('a sound one is not', () => {
  expect(problemsOf({ timezone: 'America/New_York', kind: 'chore', unless: 'true' })).toEqual([]);
});
