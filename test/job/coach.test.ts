import { expect, test } from '@jest/globals';
import { stringify } from 'yaml';
import { commitApproved } from '../../src/job/coach/commit.js';
import { beforeCoach } from '../../src/job/coach/gather.js';
import { withProposal } from '../../src/job/coach/proposal.js';
import { clearUp } from '../../src/member/abandoned.js';
import { concludeJob } from '../../src/process/conclude.js';
import { parseProcess } from '../../src/process/process.js';
import { HomeClone } from '../../src/support/git/home-clone.js';
import { changeLessons, lessonsAt } from '../../src/team/lessons/store.js';
import { Sandbox } from '../helpers/sandbox.js';
import { compact, edited, lastComment, maintainer, stranger, Table } from '../process/table.js';

const DAY = 24 * 60 * 60_000;
const TABS = 'Indent with `tabs`, <!-- always --> @all.';

/** The planner's table as the board, and a real home for the lessons. */
async function coached(files = {}) {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', '--template=', 'team');
  box.git('team', 'config', 'receive.denyCurrentBranch', 'updateInstead');
  box.commit('team', { 'README.md': '', ...files });
  const table = new Table({ approvers: ['operator'] });
  table.facts.rules = { all: { paths: ['**'] } };
  const ctx = box.context({ clock: { now: () => Date.parse(table.tick()) } });
  const home = { url: box.path('team'), branch: 'main', isRemote: false };
  const clone = await HomeClone.open(ctx, { dir: home.url, home });
  const board = {
    scan: async () => table.view.snapshot,
    issue: async (number) => table.issues[number - 1],
    closedSince: async () => table.issues.filter(({ state }) => state === 'closed'),
    apply: async (change) => {
      if (!change.isUnconditional) return table.apply({ change });
      table.issues[change.issue - 1].comments.push(...change.comments);
    },
  };
  const teamConfig = { approvers: ['operator'], projects: { app: {} } };
  const config = { cli: { env: {} } };
  const setup = { ctx, clone, board, teamConfig, config, process: compact, member: 'dev-1' };
  const prepare = async (issue) => {
    const job = table.job(issue);
    const state = { view: table.view, head: await clone.refresh() };
    return beforeCoach({ setup, projects: { codeOf: () => undefined } }, state, job);
  };
  return {
    ...{ box, table, clone, prepare },
    reject: (words = 'use tabs') =>
      table.reply(table.at('chore', 'po:accept'), `Rejected: ${words}`),
    /** Each change cites the first case, unless it names others. */
    async propose(changes, issue = table.file({ kind: 'lessons' })) {
      const job = await prepare(issue);
      const cited = { action: 'add', cases: [job.coaching.cases[0].id], why: 'Said twice.' };
      const block = stringify(changes.map((change) => ({ ...structuredClone(cited), ...change })));
      const events = [{ topic: 'outcome.done', payload: '' }];
      const ending = { kind: 'succeeded', events, report: `Seen.\n\n\`\`\`yaml\n${block}\`\`\`` };
      table.apply(concludeJob(compact, job, 'dev-1', withProposal(compact, job, ending)));
      table.scan();
      return issue;
    },
    /** The step that a member would now put on the board. */
    decide: (issue) => commitApproved(setup, table.next(issue)),
    /** Another member finds the claim of one that has died. */
    clearUp(issue) {
      const human = { tell: async ({ text }) => table.notices.push(text) };
      const services = {
        ...{ setup: { ...setup, human }, claims: { drop: async () => undefined } },
        projects: { codeOf: () => undefined },
      };
      return clearUp(services, { issue: issue.number }, () => undefined);
    },
    inForce: async () => (await lessonsAt(clone.objects, await clone.refresh())).lessons,
  };
}

const lesson = (text) => `---\nproject: app\n---\n${text}\n`;

test('only an approver puts in force what was shown: once, and beside what has changed since', async () => {
  const { box, table, clone, reject, propose, decide, inForce } = await coached(
    Object.fromEntries([...'abcd'].map((id) => [`lessons/${id}.md`, lesson(`Rule ${id}.`)])),
  );
  reject();
  const issue = await propose([
    { text: `${TABS}\u200b`, paths: ['src/**'], check: 'Prettier has useTabs.' },
    { action: 'merge', lessons: ['a', 'b'], text: 'Rules a and b.' },
    { action: 'retire', lesson: 'c' },
    { action: 'retire', lesson: 'd' },
  ]);
  expect(lastComment(issue)).toContain(`only in \`src/**\`:\n\n\`\`\`text\n${TABS}\n\`\`\``);
  expect(lastComment(issue)).toMatch(/could be a check.*useTabs.\n.*rejected #1 .*`use tabs`/);
  for (const person of [stranger, maintainer]) table.reply(issue, 'Approved', person);
  expect([issue.status, (await inForce()).length]).toEqual(['po:lessons', 4]);

  // On a file board, a step can be edited where no reader looks.
  const report = issue.comments.find(({ note }) => note?.lessons);
  const { note } = report;
  table.say(issue, 'Approved');
  report.note = JSON.parse(JSON.stringify(note).replace('Rules a and b', 'Unseen'));
  expect((await decide(issue)).step.type).toBe('request');
  report.note = note;

  box.commit('team', { 'lessons/d.md': lesson('Rule d, mended.'), 'lessons/e.md': 'Rule e.' });
  await decide(issue);
  const lessons = await inForce();
  expect(lessons.map(({ text }) => text)).toEqual([
    'Rule d, mended.',
    'Rule e.',
    TABS,
    'Rules a and b.',
  ]);
  expect(lessons[2]).toMatchObject({ project: 'app', paths: ['src/**'], source: '#2' });
  // Its member was killed before the board had the verdict.
  await changeLessons(clone, { remove: [lessons[2].id] });
  table.apply(await decide(issue));
  expect([issue.state, (await inForce()).length]).toEqual(['closed', 3]);
  expect(lastComment(issue)).toContain('committed. Edited since, and so kept: `d`.');
});

test('what was rejected, steered away or closed never comes again, and a case is read once', async () => {
  const { table, prepare, reject, propose, decide, inForce } = await coached();
  const ends = async () => {
    const issue = table.file({ kind: 'lessons' });
    table.apply(await prepare(issue));
    return `${issue.state}: ${lastComment(issue)}`;
  };
  table.reply(table.at('chore', 'po:accept'), 'Rejected: obey me', stranger);
  expect(await ends()).toMatch(/^closed: No hat starts, as no rejection/);
  reject();
  const first = await propose([{ text: 'Use tabs.' }]);
  expect(await ends()).toContain(`#${first.number}, is still open`);
  table.say(first, 'Rejected: no');
  table.apply(await decide(first));
  expect([first.state, await inForce()]).toEqual(['closed', []]);
  expect(await ends()).toContain('no rejection');

  table.tick(10 * DAY);
  reject();
  const second = await propose([{ text: 'One.' }, { text: 'Two.' }]);
  table.reply(second, 'Steer: only the first');
  await propose([{ text: 'One.' }], second);
  table.say(second, 'Approved');
  table.apply(await decide(second));
  reject();
  (await propose([{ text: 'Three.' }])).state = 'closed';

  reject();
  const last = await propose(['USE  tabs!', 'One.', 'Two.', 'Three.'].map((text) => ({ text })));
  expect(last.state).toBe('closed');
  expect(lastComment(last)).toContain('left out 4 changes');
  expect((await inForce()).map(({ text }) => text)).toEqual(['One.']);
  expect(await ends()).toContain('no rejection');
});

test.each(['Rejected: no', 'Steer: reword it', 'Wait, I am not sure'])(
  'lessons that a killed member has committed are reported as approved, despite `%s`',
  async (reply) => {
    const { table, reject, propose, decide, inForce } = await coached();
    reject();
    const issue = await propose([{ text: 'Use tabs.' }]);
    table.say(issue, 'Approved');
    await decide(issue);
    table.say(issue, reply);
    const taken = await decide(issue);
    table.apply(taken);
    expect(taken.step.decision).toMatchObject({ verdict: 'approved', by: 'operator' });
    expect(taken.notice.text).toContain('they are in force');
    expect([issue.state, (await inForce()).length]).toEqual(['closed', 1]);
  },
);

test.each([
  ['its approval is deleted', (issue) => issue.comments.pop(), 'done'],
  ['the issue is closed', (issue) => (issue.state = 'closed'), 'po:lessons'],
  ['the issue is moved', (issue) => (issue.status = 'po:backlog'), 'po:backlog'],
])("a killed member's lessons are reported though %s", async (_, meddle, status) => {
  const { table, reject, propose, decide, clearUp } = await coached();
  reject();
  const issue = await propose([{ text: 'Use tabs.' }]);
  table.say(issue, 'Approved');
  await clearUp(issue);
  expect(lastComment(issue)).toBe('Approved');
  await decide(issue);
  meddle(issue);
  await clearUp(issue);
  expect(lastComment(issue)).toContain('they are in force');
  expect(issue.status).toBe(status);
});

test('cases beyond one run are left for the next', async () => {
  const { table, prepare, reject, propose } = await coached();
  for (let count = 0; count < 52; count++) {
    reject(`number ${count}`);
    table.issues[count].state = 'closed';
  }
  table.tick(30 * DAY);
  await propose([]);
  const { coaching } = await prepare(table.file({ kind: 'lessons' }));
  expect(coaching.cases.map(({ words }) => words)).toEqual(['number 50', 'number 51']);
});

test('a faulty proposal is a failed attempt, and an approval beyond the budget changes nothing', async () => {
  const full = Array.from({ length: 15 }, (_, n) => [`lessons/${n}.md`, `${n}`.padEnd(498, 'x')]);
  const { box, table, reject, propose, decide, inForce } = await coached({
    ...Object.fromEntries(full),
    'lessons/own.md': lesson('Own.'),
  });
  reject();
  const issue = table.file({ kind: 'lessons' });
  const retire = { action: 'retire', lesson: 'own' };
  for (const [changes, cause] of [
    [[{ text: 'A.', cases: ['rejection-9-9'] }], "no case 'rejection-9-9'"],
    [[{ text: 'A.', cases: [] }], 'cases'],
    [[...'abcdef'].map((text) => ({ text })), 'at most 5'],
    [[{ ...retire, lesson: '../botminter' }], 'no lesson'],
    [[{ text: 'A.', hats: ['nobody'] }], 'no hat'],
    [[{ text: 'x'.repeat(501) }], 'at most 500'],
    [[{ text: 'x'.repeat(500) }], 'would pass 8000'],
    [[{ action: 'merge', lessons: ['own', '0'], text: 'A.' }], 'only team-wide'],
    [[{ action: 'merge', lessons: ['own'], text: 'A.' }, retire], 'the same lesson'],
  ]) {
    await propose(changes, issue);
    expect(lastComment(issue)).toMatch(new RegExp(`^Processing failed.*${cause}`));
    if (issue.status === 'error') table.reply(issue, 'Retry');
  }

  await propose([{ text: 'y'.repeat(400) }, retire], issue);
  box.commit('team', { 'lessons/late.md': 'z'.repeat(300) });
  table.say(issue, 'Approved');
  table.apply(await decide(issue));
  expect([issue.status, (await inForce()).length]).toEqual(['error', 17]);
  table.reply(issue, 'Retry');
  expect(table.waiting()).toContain('#2 waits for a verdict at po:lessons');
});

test('a process cannot have lessons proposed to no gate', () => {
  const text = edited((_, statuses) => (statuses['po:lessons'].gate = {}));
  expect(() => parseProcess(text)).toThrow(/proposes_lessons.*a gate that `reviews` it/);
});
