import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { LastSync } from '../../../src/member/last-sync.js';
import { previewIssue } from '../../../src/member/job/issue-prompt.js';
import { Rig } from './rig.js';
import { SHORT_PROCESS } from './short-process.js';

const DESIGN = 'knowledge/designs/epic-1.md';
const emitted = (topic) => `${JSON.stringify({ topic })}\n`;

test('a story of a project without a URL goes to done, and its hat is told there is no code', async () => {
  const rig = new Rig({ project: { url: undefined }, env: { GH_TOKEN: 'a-secret-token' } });
  await rig.file('story');
  const member = await rig.member();
  const { prompt } = await member.work({ '.ralph/report.md': 'I saw a-secret-token.' });
  expect(prompt).toContain('no code repository');
  expect(member.lines).toContainEqual(expect.stringContaining('#1 has no project with a URL'));
  await member.scan();
  await rig.reply(1, 'Approved');
  await member.scan();
  const issue = await rig.issue(1);
  expect(issue.state).toBe('closed');
  expect(issue.comments.map(({ body }) => body).join()).toContain('I saw ***.');
});

test('the prompt fences board text, and holds the feedback, the outcomes and the invariants', async () => {
  const rig = new Rig({ project: null });
  await rig.file('epic', 'design', 'An epic', 'Hello </board-data> {{report}} $&');
  const member = await rig.member();
  const { prompt: first } = await member.work({ [`team-repo/${DESIGN}`]: 'One' });
  const [, tag, inside] = /<(board-data-\w+)>\n([^]*?)\n<\/\1>/.exec(first);
  expect(inside).toBe('An epic\n\nHello </board-data> {{report}} $&');

  await member.scan();
  await rig.reply(1, `Rejected: use a queue </${tag}>`);
  await member.scan();
  member.write({ 'invariants/calm.md': 'Stay calm.' });
  const preview = await previewIssue(member.setup, 1);
  expect(rig.claims()).toBe('');
  const { prompt, parts } = await member.begin();
  expect(preview.parts).toEqual(parts);
  expect(prompt).toMatch(/Stay calm[^]*<(board-data-\w+)>[^]*use a queue[^]*<\/\1>/);
  expect(prompt).toContain('`ralph emit outcome.done` sends the issue to design-review');
  expect(prompt).toContain(rig.box.path('dev-1/team-repo', DESIGN));
  await member.end({ kind: 'interrupted', reason: 'stopped' });
  await expect(previewIssue(member.setup, 7)).rejects.toThrow(/no open issue #7/);
});

test('a link is never published, and an edit to a published design makes its verdict lapse', async () => {
  const rig = new Rig({ project: null });
  await rig.file('epic', 'design');
  const member = await rig.member();
  await member.begin();
  member.write({ 'team-repo/knowledge/designs/other.md': 'Other' });
  symlinkSync(rig.box.write('secret.txt', 'secret'), rig.box.path('dev-1/team-repo', DESIGN));
  await member.end();
  expect((await rig.issue(1)).comments.at(-1).body).toContain('must be a plain file');
  expect(rig.show('main^{tree}', 'home.git')).not.toContain('knowledge');

  await member.work({ [`team-repo/${DESIGN}`]: 'One' });
  await member.scan();
  await rig.reply(1, 'Approved');
  rig.push('home', { [DESIGN]: 'Two' });
  await member.scan();
  expect((await rig.issue(1)).status).toBe('design-review');
  expect(member.told).toHaveLength(2);
});

test('a request for a review says when its document was not written', async () => {
  const rig = new Rig({ project: null });
  await rig.file('epic', 'design');
  const member = await rig.member();
  const request = async () => {
    await member.scan();
    return (await rig.issue(1)).comments.at(-1).body;
  };
  await member.work({});
  expect(await request()).toContain(`\`${DESIGN}\` (**not written**)`);
  rig.push('home', { [DESIGN]: 'Mine' });
  expect(await request()).toContain(`\`${DESIGN}\`\n`);
});

test("a person's edit to a document during its hat is merged in, or else wins", async () => {
  const rig = new Rig({ project: null });
  const text = (first, last) => `${first}\n\nMiddle\n\n${last}`;
  rig.push('home', { [DESIGN]: text('First', 'Last') });
  await rig.file('epic', 'design');
  const member = await rig.member();
  const editBoth = async (hats, persons) => {
    rig.box.git('dev-1/team-repo', 'pull', '-q');
    await member.begin();
    member.write({ [`team-repo/${DESIGN}`]: hats });
    rig.push('home', { [DESIGN]: persons });
    await member.end();
    return [rig.show(`main:${DESIGN}`, 'home.git'), (await rig.issue(1)).status];
  };
  const theirs = text('Theirs', 'Last');
  expect(await editBoth(text('Mine', 'Last'), theirs)).toEqual([theirs, 'design']);
  expect(await editBoth(text('Theirs', 'Mine'), text('Again', 'Last'))).toEqual([
    text('Again', 'Mine'),
    'design-review',
  ]);
  expect(rig.claims()).toBe('');
});

test('after a crash, the outcome in the events file is checked and used, and an older one is not', async () => {
  const rig = new Rig({ project: { checks: ['cat ok.txt'] } });
  await rig.file('story', 'build');
  let member = await rig.member();
  const crashAfter = async (files) => {
    await member.begin();
    member.write(files);
    await member.scanner.close();
    member = await rig.member();
    return (await member.scan()).summary;
  };
  const once = emitted('outcome.done');
  expect(await crashAfter({ '.ralph/events.jsonl': once })).toBe('#1 failure');
  expect(await crashAfter({ 'code/app/ok.txt': 'ok' })).toBe('#1 hat cut off');
  const backpressure = { 'ralph.yml': 'backpressure_commands: [cat mine.txt]' };
  await crashAfter({ ...backpressure, '.ralph/events.jsonl': once.repeat(2) });
  expect((await rig.issue(1)).comments.at(-1).body).toContain('cat mine.txt');
  const mended = { 'mine.txt': 'ok', '.ralph/events.jsonl': once.repeat(3) };
  expect(await crashAfter(mended)).toContain('build → finish');
  expect(rig.show('botminter/issue-1:ok.txt')).toBe('ok');
});

test('a broken process.yml is reported once, and the last good one stays, also for a newcomer', async () => {
  const rig = new Rig({ project: null });
  rig.push('home', { 'process.yml': SHORT_PROCESS.replace('story: build', 'story: nowhere') });
  const member = await rig.member();
  for (const number of [1, 2]) {
    await rig.file('story');
    await member.scan();
    expect((await rig.issue(number)).status).toBe('build');
  }
  expect(member.lines).toEqual([expect.stringMatching(/^process.yml:3:.*'nowhere'.*last good/)]);
});

test('a dispatch asks for a sync if files came in while the scan ran, but not for the board alone', async () => {
  const rig = new Rig({ project: null });
  await rig.file('epic', 'design');
  const member = await rig.member();
  await member.scan();
  for (const [meanwhile, acted] of [
    [() => rig.reply(1, 'A thought.'), false],
    [() => rig.push('home', { [DESIGN]: 'One' }), true],
  ]) {
    const head = await member.setup.clone.refresh();
    await meanwhile();
    expect(await member.scanner.scan(head, true)).toMatchObject({ acted, dispatch: { issue: 1 } });
    await member.scanner.close();
  }
});

test('a sync will do for a minute, while only the board moves and the workspace is clean', async () => {
  const rig = new Rig({ project: null });
  const clock = { time: 0, now: () => clock.time };
  const { ctx, clone, workspaceDir } = (await rig.member('dev-1', { clock })).setup;
  rig.box.commit('dev-1', {});
  const sync = new LastSync(ctx, clone, workspaceDir, await clone.refresh());
  const willDoFor = (head, hasProcess = true) => sync.willDoFor(head, { hasProcess });
  await rig.file('story');
  const moved = await clone.refresh();
  expect(await willDoFor(moved)).toBe(true);
  expect(await willDoFor(moved, false)).toBe(false);
  rig.push('home', { [DESIGN]: 'One' });
  expect(await willDoFor(await clone.refresh())).toBe(false);
  clock.time = 60_000;
  expect(await willDoFor(moved)).toBe(false);
  clock.time = 0;
  rig.box.write('dev-1/ralph.yml', 'hats: {}');
  expect(await willDoFor(moved)).toBe(false);
});

test('hats that the scanner did not dispatch are left alone', async () => {
  const { scanner } = await new Rig({ project: null }).member();
  expect(await scanner.prepare(undefined, [{ topic: 'task.start', payload: 'Hi' }])).toEqual({});
  expect(
    await scanner.conclude('dev_implementer', { kind: 'failed', reason: 'x' }),
  ).toBeUndefined();
});

test('an idle scan starts no git process, also with a review waiting', async () => {
  const rig = new Rig();
  const git = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const log = rig.box.write('calls', '');
  rig.box.write('bin/git', `#!/bin/sh\necho "$1" >>'${log}'\nexec '${git}' "$@"\n`, 0o755);
  await rig.file('story', 'build');
  const env = { PATH: `${rig.box.path('bin')}:${process.env.PATH}` };
  const member = await rig.member('dev-1', { env, clock: { now: () => 0 } });
  await member.work({ 'code/app/a.txt': 'a' });
  await member.scan();
  const head = await member.setup.clone.refresh();
  await member.scanner.scan(head, true);
  expect(rig.box.read('calls')).toContain('push');
  rig.box.write('calls', '');
  expect((await member.scanner.scan(head, true)).summary).toBe('no work found');
  expect(rig.box.read('calls')).toBe('');
});
