import { describe, expect, test } from '@jest/globals';
import { concludeJob } from '../../src/process/conclude.js';
import { mayTake } from '../../src/process/plan.js';
import { parseProcess } from '../../src/process/process.js';
import {
  commentsWith,
  compact,
  edited,
  lastComment,
  movesOf,
  STORIES,
  stranger,
  Table,
} from './table.js';

describe('the routes of the compact process', () => {
  test('an epic passes three gates, and its stories merge into its branch', () => {
    const table = new Table();
    const epic = table.at('epic', 'done');
    expect(movesOf(epic).join(' ')).toBe(
      'po:triage arch:design lead:design-review po:design-review arch:plan lead:plan-review ' +
        'po:plan-review arch:breakdown arch:in-progress po:accept done',
    );
    expect(table.issues.map(({ state }) => state)).toEqual(['closed', 'closed', 'closed']);
    expect(table.merges).toEqual([
      [2, 'parent', undefined],
      [3, 'parent', undefined],
      [1, 'default', 'c0'],
    ]);
    expect(table.notices).toHaveLength(3);
  });

  test.each([
    ['story', 'qe:test-design dev:implement dev:code-review qe:verify finish po:accept done'],
    ['bug', 'qe:test-design dev:implement dev:code-review qe:verify finish po:accept done'],
    ['docs', 'cw:write cw:review finish po:accept done'],
    ['chore', 'dev:implement finish po:accept done'],
  ])('a %s without a parent needs its own acceptance', (kind, route) => {
    expect(movesOf(new Table().at(kind, 'done')).join(' ')).toBe(route);
  });

  test('a comment is signed with the role and emoji of the hat', () => {
    const story = new Table().at('story', 'dev:code-review');
    expect(story.comments.map(({ emoji, role }) => `${emoji} ${role}`)).toEqual([
      '🔎 scanner',
      '🧪 qe',
      '💻 dev',
    ]);
  });

  test('nearly finished work is dispatched first, then the oldest; gates never are', () => {
    const table = new Table();
    table.at('epic', 'po:design-review');
    for (const status of ['qe:test-design', 'qe:verify', 'dev:implement', 'qe:verify']) {
      table.file({ kind: 'story', status });
    }
    expect(table.jobs().map(({ issue }) => issue.number)).toEqual([3, 5, 4, 2]);
  });

  test('a job says what its hat may touch', () => {
    const table = new Table();
    expect(table.job(table.at('epic', 'arch:design'))).toMatchObject({
      hat: 'arch_designer',
      code: 'read',
      checks: false,
      writes: ['projects/app/knowledge/designs/epic-1.md'],
    });
    const bare = new Table({ projects: [] });
    expect(bare.job(bare.at('epic', 'arch:design')).writes).toEqual([
      'knowledge/designs/epic-1.md',
    ]);
  });

  test('two members decide the same step with the same id', () => {
    const table = new Table();
    const epic = table.at('epic', 'po:design-review');
    table.say(epic, 'LGTM');
    const [first, second] = [table.next(epic), table.next(structuredClone(epic))];
    expect(second.change).toEqual(first.change);
    table.say(epic, 'Rejected: no');
    expect(table.next(epic).change.id).not.toBe(first.change.id);
  });
});

describe('an issue filed in a browser', () => {
  test('without labels it is a story, until it is given a kind', () => {
    const table = new Table();
    const issue = table.file();
    table.scan();
    expect(issue.status).toBe('qe:test-design');
    expect(lastComment(issue)).toContain('no kind label');
    table.advance(issue, 'dev:implement');
    table.edit(issue, { kind: 'bug' });
    expect(issue.status).toBe('dev:implement');
    table.edit(issue, { kind: 'epic' });
    expect(issue.status).toBe('po:triage');
  });

  test.each([
    [{ kind: 'question' }, 'has no kind that the process knows'],
    [{ kind: 'constructor' }, 'has no kind that the process knows'],
    [{ kind: 'story' }, 'names no project'],
    [{ kind: 'story', project: 'shop' }, 'names the unknown project `shop`'],
  ])('with %j it is told once why it waits', (fields, reason) => {
    const table = new Table({ projects: ['app', 'site'] });
    const issue = table.file(fields);
    expect(table.jobs()).toEqual([]);
    expect(commentsWith(issue, reason)).toHaveLength(1);
    expect(table.waiting()).toEqual([`#1 ${reason}`]);
    table.edit(issue, { kind: 'story', project: 'site' });
    expect(table.job(issue).project).toBe('site');
  });

  test('the case of its labels does not matter', () => {
    const table = new Table();
    const job = table.job(table.file({ kind: 'Bug', project: 'APP' }));
    expect(job).toMatchObject({ kind: 'bug', project: 'app' });
  });

  test('it keeps its project, and its review, when the team gains a second', () => {
    const table = new Table();
    const story = table.at('story', 'po:accept');
    const epic = table.at('epic', 'arch:in-progress');
    table.facts.projects = ['site', 'app'];
    table.reply(story, 'Approved');
    expect(story.status).toBe('done');
    expect(table.job(table.childrenOf(epic)[0])).toMatchObject({ project: 'app', parent: 2 });
  });

  test.each(['ready', 'toString', 'arch:design'])('the status %s is corrected', (status) => {
    const table = new Table();
    expect(table.job(table.file({ kind: 'story', status })).status).toBe('qe:test-design');
  });
});

describe('child issues', () => {
  test('they are filed from headings in the report, on their first status', () => {
    const table = new Table();
    const epic = table.at('epic', 'arch:breakdown');
    const fenced = '```md\n# story: An example\n```';
    table.emit(
      epic,
      'done',
      `Two.\r\n## Story 1: It's "$x"\r\n${fenced}\n# docs: Guide\n## Why\nSo.`,
    );
    expect(table.childrenOf(epic)).toMatchObject([
      {
        kind: 'story',
        title: 'It\'s "$x"',
        body: fenced,
        status: 'qe:test-design',
        project: 'app',
      },
      { kind: 'docs', title: 'Guide', body: '## Why\nSo.', status: 'cw:write' },
    ]);
  });

  test('a heading may be bold or numbered, and a deeper one is part of a body', () => {
    const table = new Table();
    const epic = table.at('epic', 'arch:breakdown');
    table.emit(epic, 'done', '## **Story:** A\n### Docs: none\n## 2. **Bug: B**\nFix it.');
    expect(table.childrenOf(epic)).toMatchObject([
      { kind: 'story', title: 'A', body: '### Docs: none' },
      { kind: 'bug', title: 'B' },
    ]);
  });

  test("the epic's hats and theirs are told where its design is", () => {
    const table = new Table();
    const design = 'team-repo/projects/app/knowledge/designs/epic-1.md';
    const epic = table.at('epic', 'lead:design-review');
    expect(table.briefing(epic).at(-1).text).toContain(design);
    const [story] = table.childrenOf(table.advance(epic, 'arch:in-progress'));
    const texts = table.briefing(story).map(({ text }) => text);
    expect(texts.join().match(/team-repo\S+/g)).toEqual([design]);
  });

  test('they wait while their epic is parked, and when it is closed', () => {
    const table = new Table();
    const epic = table.at('epic', 'arch:in-progress');
    table.edit(epic, { status: 'po:backlog' });
    expect(table.jobs()).toEqual([]);
    table.reply(epic, 'Start');
    expect(table.jobs()).toHaveLength(2);
    table.edit(epic, { state: 'closed' });
    expect(table.jobs()).toEqual([]);
    expect(table.waiting()[0]).toBe('#2 belongs to #1, which is closed');
  });

  test('a reopened child calls its epic back from acceptance; a stranger cannot', () => {
    const table = new Table();
    const epic = table.at('epic', 'po:accept');
    table.file({ kind: 'story', parent: 1, author: stranger });
    table.scan();
    expect(epic.status).toBe('po:accept');
    table.edit(table.issues[1], { state: 'open', status: 'dev:implement' });
    expect(epic.status).toBe('arch:in-progress');
  });

  test('in a process that does not merge them into the epic, each is accepted alone', () => {
    const text = edited((_, statuses) => (statuses['qe:verify'].outcomes.approved = 'po:accept'));
    const table = new Table({ process: parseProcess(text) });
    const epic = table.at('epic', 'arch:in-progress');
    expect(table.jobs().map(({ parent }) => parent)).toEqual([undefined, undefined]);
    table.advance(epic, 'po:accept');
    expect(table.merges.map(([, into]) => into)).toEqual(['default', 'default']);
  });

  test('a rejected acceptance leads to new stories', () => {
    const table = new Table();
    const epic = table.at('epic', 'po:accept');
    table.reply(epic, 'Rejected: it cannot export');
    expect(table.job(epic).status).toBe('arch:plan');
    table.advance(epic, 'arch:breakdown');
    table.emit(epic, 'done', 'All the stories exist already.');
    expect(lastComment(epic)).toContain('holds no child issue');
    table.emit(epic, 'done', STORIES);
    expect([epic.status, table.jobs().length]).toEqual(['arch:in-progress', 2]);
  });
});

describe('failures', () => {
  const emitted = (...topics) => topics.map((topic) => ({ topic, payload: '' }));

  test.each([
    [emitted('outcome.done'), 'dev:code-review does not allow the outcome `done`; emit exactly'],
    [emitted('outcome.constructor'), 'does not allow'],
    [emitted(), 'emitted no outcome'],
    [emitted('review.done'), '`review.done`, which is no outcome'],
    [emitted('outcome.approved', 'outcome.rejected'), 'emitted 2 outcomes'],
    [emitted('outcome.rejected'), 'needs a report that says why'],
    [[{ topic: 'outcome.approved', payload: 'x'.repeat(50_001) }], 'over 50000 characters'],
  ])('refusal %#: it gives the reason and counts as an attempt', (events, reason) => {
    const table = new Table();
    const story = table.at('story', 'dev:code-review');
    table.attempt(story, { kind: 'succeeded', events });
    expect(story.status).toBe('dev:code-review');
    expect(lastComment(story)).toMatch(/^Processing failed: .* Attempt 1\/3\.$/);
    expect(lastComment(story)).toContain(reason);
  });

  test.each([
    ['a reply', (table, issue) => table.reply(issue, '/retry, with the other parser')],
    ['a move', (table, issue) => table.edit(issue, { status: 'dev:implement' })],
    ['taking the label off', (table, issue) => table.edit(issue, { status: undefined })],
  ])('three lead to error, and %s starts the count again', (_, retry) => {
    const table = new Table();
    const story = table.at('story', 'dev:implement');
    table.say(story, 'Retry');
    table.fail(story, 3);
    expect(table.notices).toEqual([expect.stringContaining('#1 "Issue 1" is in error')]);
    table.reply(story, 'Retry', stranger);
    table.reply(story, "Don't retry. Retry? Retry later. Retry logic is at fault.");
    expect(table.waiting()).toEqual(['#1 is in error, and waits for the reply Retry']);
    retry(table, story);
    expect(table.briefing(story)[0].title).toBe('Why the last attempt failed');
    table.fail(story, 2);
    expect(lastComment(story)).toContain('Attempt 2/3');
    table.fail(story);
    expect(story.status).toBe('error');
  });

  test('each status has its own three attempts', () => {
    const table = new Table();
    const story = table.at('story', 'qe:test-design');
    table.fail(story, 2);
    table.emit(story, 'done');
    table.fail(story);
    expect(lastComment(story)).toContain('Attempt 1/3');
  });

  test('rework stops at its cap, and a retry goes on with the feedback', () => {
    const table = new Table();
    const docs = table.at('docs', 'cw:write');
    for (let round = 1; docs.status !== 'error'; round++) {
      table.emit(docs, 'done');
      table.emit(docs, 'rejected', `Fault ${round}`);
    }
    table.reply(docs, 'Retry');
    expect(table.briefing(docs)[0].text).toMatch(/^Fault 4/);
    table.emit(docs, 'done');
    table.emit(docs, 'rejected');
    expect(docs.status).toBe('cw:write');
  });

  test('a failed check is an attempt for the developer, and goes back to them from QE', () => {
    const table = new Table();
    const story = table.at('story', 'dev:implement');
    const failed = { kind: 'check-failed', reason: 'npm test failed', output: '```\n1 failing' };
    table.attempt(story, { ...failed, events: emitted('outcome.done') });
    expect(lastComment(story)).toContain('Attempt 1/3.\n\n````text\n```\n1 failing\n````');
    table.advance(story, 'qe:verify');
    table.attempt(story, failed);
    expect(story.status).toBe('dev:implement');
    expect(table.briefing(story)[0].text).toContain('1 failing');
  });

  test("a story's conflict goes back to the developer, and is capped", () => {
    const table = new Table();
    const [story] = table.childrenOf(table.at('epic', 'arch:in-progress'));
    table.mergeResult = () => ({ kind: 'conflict', files: ['cart.js'] });
    table.advance(story, 'error');
    expect(commentsWith(story, 'conflicts with the branch of #1')).toHaveLength(5);
    expect(lastComment(story)).toContain('`cart.js`');
  });
});

test('a question holds its issue alone, until a trusted person answers', () => {
  const table = new Table();
  const [story, other] = [table.at('story', 'dev:implement'), table.at('story', 'dev:implement')];
  table.emit(story, 'blocked', 'Metres or feet?');
  table.reply(story, 'Furlongs', stranger);
  expect(table.jobs().map(({ issue }) => issue)).toEqual([other]);
  expect(table.waiting()).toEqual(['#1 waits for an answer to a question at dev:implement']);
  expect(table.notices).toEqual([expect.stringContaining('Metres or feet?')]);
  table.reply(story, 'Metres');
  expect(table.briefing(story).at(-1).text).toMatch(/Metres or feet\?[^]*operator.*\n {2}Metres/);
});

test("a question asked in the loop's usual way is no failure", () => {
  const table = new Table();
  const story = table.at('story', 'dev:implement');
  const events = [{ topic: 'human.interact', payload: 'Which port?' }];
  table.attempt(story, { kind: 'succeeded', events });
  expect(lastComment(story)).toMatch(/^Which port\?\s+This issue waits for a reply/);
});

test('a person who moves an issue while a hat works on it wins', () => {
  const table = new Table();
  const story = table.at('story', 'dev:implement');
  const job = table.job(story);
  table.edit(story, { status: 'po:backlog' });
  table.apply(concludeJob(compact, job, 'dev', { kind: 'failed', reason: 'late' }));
  expect([story.status, commentsWith(story, 'late')]).toEqual(['po:backlog', []]);
});

test('a reopened issue at done is closed once more, then left to the person', () => {
  const table = new Table();
  const story = table.at('story', 'done');
  table.edit(story, { state: 'open' });
  expect(story.state).toBe('closed');
  table.edit(story, { state: 'open' });
  expect(table.waiting()).toEqual([expect.stringContaining('is reopened, and waits')]);
});

test('without self_review, nobody who had a hand in the work reviews it', () => {
  const table = new Table({ process: { ...compact, self_review: false } });
  const story = table.at('story', 'dev:implement');
  const takers = () =>
    ['dev-1', 'dev-2', 'dev-3'].filter((member) =>
      mayTake(table.job(story), member, ['dev_implementer', 'dev_code_reviewer', 'qe_verifier']),
    );
  table.emit(story, 'done', 'Built.', 'dev-1');
  expect(takers()).toEqual(['dev-2', 'dev-3']);
  table.emit(story, 'rejected', 'No.', 'dev-3');
  expect(takers()).toHaveLength(3);
  table.emit(story, 'done', 'Mended.', 'dev-2');
  table.emit(story, 'approved', 'Yes.', 'dev-3');
  expect(takers()).toEqual(['dev-3']);
  expect(mayTake(table.job(story), 'dev-3', ['dev_implementer'])).toBe(false);
});
