import { expect, test } from '@jest/globals';
import { Sandbox } from '../helpers/sandbox.js';
import { Rig } from './rig.js';

/** A team without code whose `claude` is a script. `cost` prints Claude Code's last line. */
function rigWith(script, options = {}) {
  const box = new Sandbox();
  const command = box.write(
    'bin/claude',
    `#!/bin/sh
cat >/dev/null
echo "$BOTMINTER_ISSUE $(echo "$*" | sed -n 's/.*--max-budget-usd=//p')" >>${box.write('calls', '')}
emit() { echo "{\\"topic\\":\\"outcome.$1\\",\\"payload\\":\\"Done.\\"}" >>"$RALPH_EVENTS_FILE"; }
cost() { echo "{\\"type\\":\\"result\\",\\"total_cost_usd\\":$1$2}"; }
${script}`,
    0o755,
  );
  const loop = { cli: { backend: 'claude', command, args: [] }, ...options.loop };
  const rig = new Rig({ box, project: null, ...options, loop });
  const once = async () => {
    const { stdout, stderr } = await rig.member().launch('--once').done;
    return stdout + stderr;
  };
  return {
    rig,
    once,
    calls: () =>
      box
        .read('calls')
        .trim()
        .split('\n')
        .map((line) => line.trim()),
  };
}

test('an issue waits at its budget, interrupted runs included, and Retry grants as much again', async () => {
  const spent = `cost 1.25 ',"is_error":true,"subtype":"error_max_budget_usd"'`;
  const { rig, once, calls } = rigWith(spent, { config: { issue_budget_usd: 2 } });
  await rig.file('story', 'build');

  expect(await once()).toMatch(/#1 "A story" is in error\. This issue has cost \$2\.50/);
  expect(calls()).toEqual(['1 2', '1 0.75']);
  expect(await rig.notes(1)).not.toContain('failure');

  await rig.reply(1, 'Retry');
  await once();
  expect(calls().slice(2)).toEqual(['1 2', '1 0.75']);
  expect(await rig.lastComment(1)).toContain('has cost $5.00');
});

test("an epic's budget covers its children, closed ones too, and asks once", async () => {
  const stories = ['One', 'Two', 'Three']
    .map((title) => `# story: ${title}\\n\\nDo it.\\n`)
    .join('');
  const { rig, once, calls } = rigWith(
    `[ $BOTMINTER_HAT != arch_breakdown ] || printf '${stories}' >"$BOTMINTER_REPORT"
[ $BOTMINTER_HAT != arch_designer ] || { mkdir -p team-repo/knowledge/designs; echo x >team-repo/knowledge/designs/epic-1.md; }
emit done; cost 1`,
    { config: { issue_budget_usd: 3 } },
  );
  await rig.file('epic');
  await once();
  await rig.reply(1, 'Approved');

  expect((await once()).match(/is in error.*/g)).toEqual([
    expect.stringContaining('#1 and its children have cost $3.00'),
  ]);
  expect(calls()).toEqual(['1 3', '1 2', '2 1']);
  expect((await rig.issue(2)).state).toBe('closed');

  await rig.reply(3, 'Retry');
  await once();
  // Half is left for another member, which may take the other story.
  expect(calls().slice(3)).toEqual(['3 1.5', '4 2']);
  expect((await rig.issue(1)).status).toBe('accept');
});

test('an outage fails no issue and is told once, lasts over a restart, and leaves other backends at work', async () => {
  const other = { command: '/bin/sh', args: ['-c', 'ralph emit outcome.blocked Why'] };
  const { rig, once, calls } = rigWith(
    `cost 0 ',"is_error":true,"api_error_status":500,"result":"API Error: 500"'; exit 1`,
    { loop: { hats: { arch_designer: { triggers: ['design'], backend: other } } } },
  );
  for (let count = 0; count < 4; count++) await rig.file('story', 'build');
  expect((await once()).match(/The model of claude is down.*API Error: 500/g)).toHaveLength(1);

  await rig.file('epic', 'design');
  const output = await once();
  expect(output).toMatch(/the model of claude is down or out of reach; paused until/);
  expect(output).not.toContain('The model of claude');
  expect(calls()).toEqual([expect.stringMatching(/^1 /)]);
  expect(await rig.notes(1)).toEqual([]);
  expect(await rig.notes(5)).toEqual(['question']);
});

test("hats in several slots keep to their epic's budget together", async () => {
  const { rig, once, calls } = rigWith(
    `sleep $((BOTMINTER_ISSUE - 2))
cost "$(echo "$*" | sed 's/.*--max-budget-usd=//')" ',"is_error":true,"subtype":"error_max_budget_usd"'`,
    { config: { issue_budget_usd: 21 } },
  );
  rig.push('home', { 'team/dev-1/member.yml': 'role: dev\nslots: 3\n' });
  const parent = await rig.file('chore');
  for (const title of ['One', 'Two', 'Three']) {
    await (await rig.board()).create({ kind: 'story', title, body: '', status: 'build', parent });
  }
  expect((await once()).match(/is in error.*/g)).toEqual([
    expect.stringContaining('have cost $21.00'),
  ]);
  expect(calls().sort()).toEqual(['2 7', '3 7', '4 7']);
});
