import * as fs from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { ROOT } from '../helpers/sandbox.js';

const PROFILE = `${ROOT}/skeletons/profiles/rh-scrum`;
const MEMBER = 'members/human-assistant';
const read = (path) => fs.readFileSync(`${PROFILE}/${path}`, 'utf8');
const list = (folder) => fs.readdirSync(`${PROFILE}/${folder}`);
const config = parse(read(`${MEMBER}/ralph.yml`));

test('AC-3.1 PROCESS.md shows the front matter of an issue, a milestone and a pull request', () => {
  const examples = [...read('PROCESS.md').matchAll(/^```markdown\n---\n([^]*?)^---$/gm)];
  expect(examples.map(([, yaml]) => Object.keys(parse(yaml)).join(' '))).toEqual([
    'number title state labels assignee milestone parent created',
    'title state issues',
    'number title state branch base labels author',
  ]);
});

test.each([
  ['AC-3.2', 'PROCESS.md', ['kind/epic', 'kind/story']],
  ['AC-3.3', 'PROCESS.md', ['status/<role>:<phase>']],
  ['AC-3.4', 'PROCESS.md', ['### @<role> — <ISO-8601-timestamp>']],
  ['AC-3.5', 'PROCESS.md', ['## Communication protocols', 'Status transitions', 'Comments']],
  ['AC-3.6', 'PROCESS.md', ['## Process evolution', 'Formal', 'Informal', 'human.interact']],
  [
    'AC-3.7',
    'CLAUDE.md',
    [
      'control plane',
      'submodule',
      'pull-based',
      'resolution order',
      'Invariant scoping',
      'team-repo/.github-sim/',
    ],
  ],
  [
    'AC-4.5',
    `${MEMBER}/PROMPT.md`,
    [
      'TRAINING MODE',
      'poll-log.txt',
      'human.interact',
      'team-repo/CLAUDE.md',
      'team-repo/PROCESS.md',
    ],
  ],
  ['AC-4.6', `${MEMBER}/CLAUDE.md`, ['team-repo/CLAUDE.md', 'invariants/always-confirm.md']],
  [
    'AC-4.7',
    `${MEMBER}/invariants/always-confirm.md`,
    ['## Rule', '## Applies To', '## Verification'],
  ],
])('%s %s covers %j', (_, file, topics) => {
  expect(topics.filter((topic) => !read(file).includes(topic))).toEqual([]);
});

test('AC-3.8 CLAUDE.md points at PROCESS.md and repeats none of it', () => {
  const sentences = read('PROCESS.md')
    .split('\n')
    .filter((line) => line.length > 30);
  expect(read('CLAUDE.md')).toContain('PROCESS.md');
  expect(sentences.filter((line) => read('CLAUDE.md').includes(line))).toEqual([]);
});

test.each([
  [
    'AC-3.9',
    'knowledge',
    ['commit-convention.md', 'communication-protocols.md', 'pr-standards.md'],
  ],
  ['AC-3.10', 'invariants', ['code-review-required.md', 'test-coverage.md']],
])('%s %s/ has its files', (_, folder, files) => {
  expect(list(folder)).toEqual(files);
});

test.each(['knowledge', 'invariants'])(
  'AC-3.11 each file in %s/ is marked as a placeholder',
  (folder) => {
    for (const file of list(folder))
      expect(read(`${folder}/${file}`)).toContain('Placeholder — to be populated');
  },
);

test('AC-4.1 the loop is persistent and has one hat', () => {
  expect(config.event_loop).toMatchObject({ persistent: true, starting_event: 'board.scan' });
  expect(Object.keys(config.hats)).toEqual(['board_scanner']);
});

test('AC-4.2 the scanner is triggered by a scan and a rescan', () => {
  expect(config.hats.board_scanner.triggers).toEqual(['board.scan', 'board.rescan']);
});

test('AC-4.3 the scanner publishes the four board events', () => {
  expect(config.hats.board_scanner.publishes).toEqual([
    'board.report',
    'board.act',
    'board.idle',
    'board.rescan',
  ]);
});

test('AC-4.4 Telegram is on, with its limits and no token', () => {
  expect(config.RObot).toEqual({
    enabled: true,
    timeout_seconds: 600,
    checkin_interval_seconds: 300,
  });
});

test('AC-4.8 ralph.yml uses only keys of ralph-orchestrator 2.10.1', () => {
  const known = [
    /^event_loop\.(prompt_file|completion_promise|max_iterations|max_runtime_seconds|cooldown_delay_seconds|starting_event|persistent)$/,
    /^cli\.(backend|args|command|prompt_mode)$/,
    /^hats\.\w+\.(name|description|triggers|publishes|default_publishes|instructions)$/,
    /^(tasks|skills|memories|RObot)\.enabled$/,
    /^memories\.(inject|budget)$/,
    /^RObot\.(timeout_seconds|checkin_interval_seconds)$/,
  ];
  const keys = (value, at) =>
    typeof value === 'object' && !Array.isArray(value)
      ? Object.entries(value).flatMap(([key, inner]) => keys(inner, [...at, key]))
      : [at.join('.')];
  expect(keys(config, []).filter((key) => !known.some((pattern) => pattern.test(key)))).toEqual([]);
});
