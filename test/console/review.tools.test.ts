import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { act } from '../../src/console/actions.js';
import { TeamSource } from '../../src/inspect/team-source.js';
import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { pricedTeam } from '../inspect/priced-team.js';
import { openBrowser } from './browser.js';
import { openTab } from './page.js';
import { serve } from './served.js';

let browser;
beforeAll(async () => void (browser = await openBrowser()));
afterAll(() => browser.close());

test.each(['files', 'labels'])(
  'on %s, a story is rejected, reworked and approved, and a stale Approve is refused',
  async (board) => {
    const box = new Sandbox();
    const team = await pricedTeam(box, { board });
    team.plan(`cd "$BOTMINTER_CODE"; echo 'export const first = "Hello";' >greet.js
case $prompt in *'say goodbye'*) echo 'export const last = "Goodbye";' >part.js ;; esac`);
    await team.human.file({ kind: 'story', title: 'Greet' });
    await team.once();
    const { url } = await serve(box, { env: team.github?.env(team.github.addToken('maintainer')) });
    const said = async () =>
      (await team.board.issue(1)).comments.flatMap(({ note, body }) => (note ? [] : body));

    // This tab hears no news, like one on a laptop that has slept.
    const stale = await openTab(browser, `${url}#/review/1`);
    await stale.sees('"Hello"');
    await stale.page.route('**/api/review/*', () => undefined);

    const { page, sees, mishaps } = await openTab(browser, url);
    await sees('1 file, +1 −0');
    await page.waitForFunction(() => document.title.startsWith('(1) Inbox'));
    await page.keyboard.press('j');
    await page.keyboard.press('Enter');
    await page.locator('.row.added .hljs-string', { hasText: 'Hello' }).waitFor();
    await page.keyboard.press('r');
    await page.keyboard.type('say goodbye');
    await page.keyboard.press('Control+Enter');
    await sees('has rejected this');
    expect(await said()).toEqual(['Rejected: say goodbye']);

    await team.once();
    await stale.press('Approve and merge');
    await stale.sees('#1 has changed since you opened it. Nothing was sent.');
    expect(await said()).toEqual(['Rejected: say goodbye']);
    await stale.page.unrouteAll({ behavior: 'ignoreErrors' });
    await stale.page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
    await stale.sees('The team has asked again');
    expect(await stale.page.getByText(/Goodbye|Approve and merge/).count()).toBe(0);
    await page.close();

    await stale.press('Show the new request');
    await stale.page.getByRole('link', { name: 'Since your last look' }).click();
    await stale.page.getByText('"Hello"').waitFor({ state: 'detached' });
    expect(await stale.page.locator('.file .path').allTextContents()).toEqual(['part.js']);
    await stale.press('Approve and merge');
    await stale.sees('has approved this');
    expect(await said()).toEqual(['Rejected: say goodbye', 'Approved']);

    await team.once();
    expect(box.git('app.git', 'show', 'main:part.js')).toContain('Goodbye');
    await stale.go('inbox');
    await stale.sees('Nothing needs you');
    await stale.sees('1 merged · 2 hats');
    expect([...mishaps, ...stale.mishaps]).toEqual([]);
    await stale.page.close();
  },
  240_000,
);

test("a gate shows its reviewers' and its children's reports, and an issue can be cancelled", async () => {
  const box = new Sandbox();
  const team = await workingTeam(box, { project: {} });
  team.plan(`report "$BOTMINTER_HAT on $issue was here."
case $BOTMINTER_HAT in
  arch_designer) d=team-repo/projects/app/knowledge/designs; mkdir -p $d; echo '# Queues' >$d/epic-1.md ;;
  arch_planner | arch_breakdown) report '# chore: Tidy\\n\\nDo it.' ;;
esac`);
  await team.human.file({ kind: 'epic', title: 'Queue', status: 'arch:design' });
  await team.human.comment(1, 'Call it enqueue');
  await team.once();
  // Each look has a console of its own, whose cache holds no earlier request.
  const look = async () => openTab(browser, `${(await serve(box)).url}#/review/1`);
  const design = await look();
  await design.sees('lead_design_reviewer on 1 was here.');
  await design.sees('Call it enqueue');
  await design.page.close();

  for (let gates = 0; gates < 2; gates++) {
    await team.human.comment(1, 'Approved');
    await team.once();
  }
  const { page, sees, press, go, faults, mishaps } = await look();
  await sees('dev_implementer on 2 was here.');
  expect(await page.getByText('lead_plan_reviewer on 1').count()).toBe(0);

  await go('issue/1');
  await page.getByText('Cancel this issue').click();
  await page.getByLabel('Why? (optional)').fill('Not this year');
  expect(await faults()).toEqual([]);
  await press('Close #1');
  await sees('Closed #1.');
  const { state, comments } = await team.board.issue(1);
  expect([state, comments.at(-1).body]).toEqual(['closed', 'Closed: Not this year']);
  expect(mishaps).toEqual([]);
  await page.close();
  const source = await TeamSource.open(box.context({ cwd: 'team' }));
  expect(await act(source, { type: 'close', number: 2, reason: '' })).toContain('already closed');
}, 240_000);
