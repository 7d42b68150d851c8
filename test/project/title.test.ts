import { expect, test } from '@jest/globals';
import { titleOf } from '../../src/project/title.js';
import { parseTeamConfig } from '../../src/team/team-config.js';
import { Sandbox } from '../helpers/sandbox.js';
import { projectRepo } from './project.js';

const box = new Sandbox();
const issueOf = (title, kind = 'story') => ({ number: 7, title, kind, comments: [] });

test("the default follows people's commits, whatever the team's are", async () => {
  box.git('.', 'init', '-qb', 'main', 'app');
  const repo = projectRepo(box, box.path('app'));
  const after = async (author, ...subjects) => {
    for (const subject of subjects)
      box.git('app', 'commit', '-q', '--allow-empty', `--author=${author}`, '-m', subject);
    return titleOf(repo, issueOf('Add a mode'), (await repo.branches()).main);
  };
  const person = 'Ada <ada@example.com>';
  expect(await after(person, 'net/http: tidy', 'fix: a')).toBe('Add a mode');
  expect(await after(person, 'feat(ui)!: b')).toBe('feat: add a mode');
  expect(await after('dev <dev@botminter.invalid>', 'One', 'Two')).toBe('feat: add a mode');
});

test.each([
  ['{type}: {title}', 'Crash on start.', 'bug', 'fix: crash on start'],
  ['{type}: {title}', 'OAuth login', 'epic', 'feat: OAuth login'],
  ['{type}: {title}', 'perf(db): Cache it', 'bug', 'perf(db): cache it'],
  ['[{kind} {issue}] {title}', 'Keep {type} and $&.', 'chore', '[chore 7] Keep {type} and $&.'],
])('%s makes of "%s", a %s, "%s"', async (title, written, kind, expected) => {
  expect(await titleOf({ project: { title } }, issueOf(written, kind))).toBe(expected);
});

test.each(['{titel}', 'feat: {type}'])('the template %s is refused', (title) => {
  const text = JSON.stringify({ format: 2, profile: 'compact', projects: { app: { title } } });
  expect(() => parseTeamConfig(text)).toThrow(/with \{title\}/);
});
