import { expect, test } from '@jest/globals';
import { kindAmong, kindsIn } from '../../src/board/kinds.js';

test.each([
  ...['kind/epic', 'kind:epic', 'Kind: epic', 'kind::epic', ' kind / epic', 'kind=epic'],
  ...[
    'kind - epic',
    'kind-epic',
    'epic',
    'Epic',
    '🏔️ epic',
    ':rocket: epic',
    'type: Epic',
    'type/epic',
  ],
])('the label %j is the kind epic', (label) => {
  expect(kindsIn(['good first issue', label])).toEqual(['epic']);
});

test.each([
  [['bug', 'kind/story'], 'story'],
  [['bug', 'epic'], 'epic'],
  [['documentation'], 'docs'],
  [['user-story'], 'story'],
  [['kind:saga'], 'saga'],
  [['not a bug', 'debug', 'area/docs', 'epic/login', 'enhancement'], undefined],
])('the labels %j are the kind %s', (labels, kind) => {
  expect(kindsIn(labels)[0]).toBe(kind);
});

test.each([
  [['bug'], undefined],
  [['bug', 'Spike'], 'spike'],
  [['type: hot-fix'], 'hot-fix'],
  [['kind/bug', 'spike'], 'bug'],
])("among a process's own kinds, %j is %s", (labels, kind) => {
  expect(kindAmong(['spike', 'hot-fix'], { kind: kindsIn(labels)[0], labels })).toBe(kind);
});
