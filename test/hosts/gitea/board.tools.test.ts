import { setTimeout as delay } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { pushRefusalIn } from '../../../src/hosts/push-refusal.js';
import { isAdmitted } from '../../../src/process/admission.js';
import { changeTo } from '../../board/changes.js';
import { peopleOn, teamOnGitea, underSubPath } from '../../helpers/gitea-board.js';
import { startGitea } from '../../helpers/gitea.js';
import { Sandbox, waitFor } from '../../helpers/sandbox.js';

let gitea, people, proxy;
beforeAll(async () => {
  gitea = await startGitea({ ini: '[api]\nMAX_RESPONSE_ITEMS = 10\n' });
  [people, proxy] = await Promise.all([peopleOn(gitea), underSubPath(gitea)]);
});
afterAll(() => gitea?.stop());

const start = (options = {}) =>
  teamOnGitea(new Sandbox(), gitea, people, { url: proxy.url, ...options });
/** Gitea's times are in whole seconds. */
const nextSecond = () => delay(1020 - (Date.now() % 1000));
const story = { kind: 'story', title: 'Log in', status: 'dev:implement' };

test('an idle scan takes three reads, and yet finds what moves no time', async () => {
  const { board, human, repo } = await start({ settings: 'intake: all' });
  const { api } = people.operator;
  for (let count = 0; count < 12; count++) await human.file(story);
  const [edited, deleted] = [await human.comment(1, 'Approved'), await human.comment(2, 'Spam')];
  const requestsOfScan = async () => {
    proxy.requests.length = 0;
    await board.scan();
    return proxy.requests.map(({ method }) => method).join();
  };
  await waitFor('a quiet board', async () => {
    await nextSecond();
    return (await requestsOfScan()) === 'GET,GET,GET';
  });
  expect(await requestsOfScan()).toBe('GET,GET,GET');

  await api('PATCH', `${repo.path}/issues/comments/${edited.id}`, { body: 'Approved!' });
  expect((await board.scan()).issues[0].comments).toMatchObject([{ body: 'Approved!' }]);
  await api('DELETE', `${repo.path}/issues/comments/${deleted.id}`);
  await board.scan();
  expect((await board.scan()).issues[1].comments).toEqual([]);
  await api('DELETE', `${repo.path}/issues/12`);
  expect((await board.scan()).issues).toHaveLength(11);

  await api('DELETE', `${repo.path}/collaborators/bot`);
  await expect(board.issue(1)).rejects.toThrow('Cannot read the issues');
});

test('an edit voids a verdict and a step, and only those whom Gitea vouches for are believed', async () => {
  const { board, human, repo, open } = await start();
  const { operator, maintainer, stranger } = people;
  const number = await human.file(story);
  await board.apply(changeTo(await board.issue(number)));
  const verdict = await human.comment(number, 'Rejected');
  const [step] = await operator.api('GET', `${repo.path}/issues/${number}/comments`);
  await human.comment(number, step.body, maintainer);
  await nextSecond();
  const rewrite = ({ id }, body) =>
    maintainer.api('PATCH', `${repo.path}/issues/comments/${id}`, { body });
  await rewrite(verdict, 'Approved');
  await rewrite(step, `${step.body} Or not.`);
  const outsider = await human.file({ title: 'Mine', parent: number }, stranger);
  await human.label(outsider, 'botminter');
  const { issues, problems } = await board.scan();
  expect(issues[0].comments).toMatchObject([
    { note: undefined, isEditedByOther: true },
    { author: { name: 'operator' }, body: 'Approved', isEditedByOther: true },
    { author: { name: 'maintainer', canWrite: false }, note: undefined },
  ]);
  expect(problems).toEqual([expect.stringContaining('edited by an unnamed person')]);
  expect([issues[1].parent, isAdmitted(issues[1], ['operator'])]).toEqual([undefined, false]);

  // An admin of the repo is told more.
  await operator.api('PUT', `${repo.path}/collaborators/bot`, { permission: 'admin' });
  const told = await (await open()).issue(number);
  expect(told.comments[2].author.canWrite).toBe(true);
  expect((await (await open()).issue(outsider)).author.canWrite).toBe(false);
});

test("Gitea's own links block, and stop no issue from being closed", async () => {
  const { board, human, repo } = await start();
  const { operator, bot } = people;
  const [seen, hidden] = [
    await gitea.repo(operator, { writers: [bot] }),
    await gitea.repo(operator),
  ];
  const blocker = await human.file(story);
  const number = await board.create({ ...story, body: `Depends on: #${blocker}` });
  const links = `${repo.path}/issues/${number}/dependencies`;
  expect(await operator.api('GET', links)).toMatchObject([{ number: blocker }]);
  const link = async (issue, { path, name }) => {
    const { number: index } = await operator.api('POST', `${path}/issues`, { title: 'Other' });
    const fields = { owner: 'operator', repo: name.split('/')[1], index };
    await operator.api('POST', `${repo.path}/issues/${issue}/dependencies`, fields);
  };
  await link(number, seen);
  await link(blocker, hidden);
  expect((await board.scan()).issues).toMatchObject([
    { dependsOnElsewhere: ['an issue that the token cannot see'] },
    { dependsOn: [blocker], dependsOnElsewhere: [`${seen.name}#1`] },
  ]);
  await operator.api('PATCH', `${seen.path}/issues/1`, { state: 'closed' });
  expect((await board.issue(number)).dependsOnElsewhere).toBeUndefined();
  // Gitea refuses the link of a cycle. The line still counts.
  await board.amend(blocker, { dependsOn: [number] });
  expect((await board.issue(blocker)).dependsOn).toEqual([number]);
  await board.amend(number, { close: true });
  expect((await board.closed(5)).map((issue) => issue.number)).toEqual([number]);
  expect(await board.closedSince('2020-01-01T00:00:00Z')).toHaveLength(1);
  await board.amend(number, { reopen: true, label: 'again' });
  expect(await board.issue(number)).toMatchObject({ state: 'open', wasReopened: true });
});

test('children are found when closed, an issue is filed once, and no title is cut', async () => {
  const { board, human, open } = await start();
  const epic = await human.file(story);
  const child = await human.file({ ...story, parent: epic });
  await human.file({ ...story, body: `See #${epic}` });
  await human.close(child);
  expect(await (await open()).children(epic)).toMatchObject([{ number: child, state: 'closed' }]);
  const again = () => board.fileOnce('weekly/1', { ...story, body: '' }, '2999-01-01T00:00:00Z');
  expect(await again()).toBe(await again());
  await human.label(epic, 'status/qe:verify');
  expect((await board.issue(epic)).status).toBe('qe:verify');
  await expect(board.amend(epic, { title: '日'.repeat(128) })).rejects.toThrow(
    'too long for Gitea',
  );
  await board.amend(epic, { title: `${'日'.repeat(127)}é` });
  expect((await board.issue(epic)).title).toHaveLength(128);
});

test("an issue's uploads are fetched, and no other repo's", async () => {
  const { board, human, repo } = await start();
  const { operator, bot } = people;
  const other = await gitea.repo(operator, { writers: [bot] });
  await human.file(story);
  await operator.api('POST', `${other.path}/issues`, { title: 'Secret' });
  const upload = async ({ path }) => {
    const form = new FormData();
    form.set('attachment', new Blob(['pixels']), 'shot.png');
    return `/attachments/${(await operator.api('POST', `${path}/issues/1/assets`, form)).uuid}`;
  };
  const [own, foreign] = [await upload(repo), await upload(other)];
  const links = [own, `${proxy.url}${own}`, foreign];
  const found = await board.attachments([...links, `https://else.example${own}`, 'a.png'], [1]);
  expect([...found.keys()]).toEqual(links);
  const get = (link) => found.get(link)({ bytes: 100, signal: new AbortController().signal });
  expect(String(await get(own))).toBe('pixels');
  await expect(get(foreign)).rejects.toThrow('not uploaded to this issue');
});

test('a backlog that is older than the team is left alone', async () => {
  const { operator, bot } = people;
  const repo = await gitea.repo(operator, { writers: [bot] });
  for (let count = 0; count < 21; count++)
    await operator.api('POST', `${repo.path}/issues`, { title: 'Old' });
  await nextSecond();
  // An unpinned team may be the copy of one that was minted earlier.
  const { board, human } = await start({ repo, pinned: true });
  const number = await human.file(story);
  expect(await board.scan()).toMatchObject({
    issues: [{ number }],
    problems: [expect.stringContaining('21 open issues are older')],
  });
});

test('init adopts a private repo, doctor says what is unseen, and no workflow queues', async () => {
  const box = new Sandbox();
  const { operator, bot } = people;
  const app = await gitea.repo(operator, { name: 'app', auto_init: true, writers: [bot] });
  const home = await gitea.repo(operator, { writers: [bot] });
  const init = ['init', '--url', `${proxy.url}/${app.name}.git`, '--board-repository', app.name];
  expect((await box.run(init)).stderr).toContain('Set GITEA_TOKEN');
  box.env.GITEA_TOKEN = bot.token;
  expect(await box.ok(init)).toContain('Only bot, whose token this is, may pass a gate');
  const config = box.read('app-team/botminter.yml');
  expect(parse(config)).toMatchObject({
    board: 'gitea',
    gitea: { url: proxy.url, repository: app.name },
    intake: { labels: ['botminter'] },
  });
  expect(await operator.api('GET', `${app.path}/labels`)).toContainEqual(
    expect.objectContaining({ name: 'botminter' }),
  );

  box.commit('app-team', { 'botminter.yml': config.replace(/\bbot\b/, 'operator') });
  box.git('app-team', 'push', '--quiet', home.urlFor(bot), 'main');
  box.git('app-team', 'remote', 'add', 'origin', `${proxy.url}/${home.name}.git`);
  const { stdout } = await box.run(['doctor'], { cwd: 'app-team' });
  const said = stdout.replace(/\s+/g, ' ');
  for (const text of [
    `${home.name}.git accepts pushes`,
    `${app.name}.git accepts pushes`,
    'who else may write',
    'It cannot find the logs of Actions',
    "allow 'Manually merged'",
  ])
    expect(said).toContain(text);

  // Gitea takes pushes in order, so once this one has its run, the team's have had theirs.
  const own = 'on: push\njobs: { a: { runs-on: none, steps: [{ run: "true" }] } }\n';
  box.commit('app-team', { 'knowledge/a.md': 'A' });
  box.git('app-team', 'push', '--quiet', home.urlFor(bot), 'main');
  box.commit('app-team', { '.gitea/workflows/own.yml': own });
  box.git('app-team', 'push', '--quiet', home.urlFor(bot), 'main');
  const runs = await waitFor('a run', async () => {
    const { workflow_runs: all } = await operator.api('GET', `${home.path}/actions/runs`);
    return all.some(({ path }) => path.startsWith('own.yml')) && all;
  });
  expect(runs).toHaveLength(1);

  // No runner will take that run, which matters only where the gate waits for CI.
  box.env.GITEA_TOKEN = operator.token;
  const project = `{ url: '${proxy.url}/${home.name}.git'`;
  const projects = `projects:\n  waits: ${project} }\n  ignores: ${project}, ci: ignore }`;
  box.commit('app-team', { 'botminter.yml': config.replace(/^projects:(\n .*)*/m, projects) });
  const later = await box.run(['doctor'], { cwd: 'app-team' });
  expect(later.stdout.match(/No runner has taken/g)).toHaveLength(1);

  await operator.api('POST', `${home.path}/branch_protections`, { rule_name: 'main' });
  box.commit('app-team', { 'knowledge/a.md': 'B' });
  const refused = await box.spawn('git', ['push', home.urlFor(bot), 'main'], { cwd: 'app-team' })
    .done;
  expect(pushRefusalIn(refused.stderr)).toBe('protected');
});
