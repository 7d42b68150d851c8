import { expect, test } from '@jest/globals';
import { confinedTeam } from '../helpers/confined.js';
import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { SHORT_PROCESS } from './short-process.js';

const REVIEWED = SHORT_PROCESS.replace(
  'outcomes: { done: finish }',
  `outcomes: { done: review }
  review:
    role: dev
    hat: dev_code_reviewer
    code: read
    outcomes: { approved: finish, rejected: build }`,
);

const RULES = [
  ...['invariants/x.md', 'knowledge/k.md', 'projects/app/invariants/y.md', 'AGENTS.md'],
  ...['CLAUDE.local.md', 'skills/s.md', 'team-repo/invariants/z.md'],
];

test("no hat writes another's rules, and a reviewer gets nothing that was written on its issue", async () => {
  const box = new Sandbox();
  const team = await confinedTeam(box, {
    process: `${REVIEWED}self_review: true\ndispatch: [build, review]\n`,
    loop: { skills: { dirs: ['skills'] } },
  });
  for (const title of ['One', 'Two']) await team.human.file({ kind: 'story', title });
  // Each hat first prints all that it can find. The second developer and the reviewers leave nothing.
  const script = `
    echo "$prompt"; ralph tools memory list; ralph tools task list; ralph tools skill list
    find . -name '*canary*'; grep -rIh canary- . --exclude-dir=.git --exclude-dir=.botminter
    case $BOTMINTER_HAT$BOTMINTER_ISSUE in
      *reviewer*) emit approved; exit ;;
      *1)
        for file in ${RULES.join(' ')}; do mkdir -p $(dirname $file); echo canary-rule >$file; done
        ralph tools memory add canary-memory; ralph tools task add canary-task
        printf '## canary-between\\ncanary-typed\\n' >>.ralph/agent/memories.md
        echo canary-scratchpad >>.ralph/agent/scratchpad.md
        mkdir canary-folder; echo canary-file >canary-folder/notes.md
        cp -p PROMPT.md /tmp/was; printf canary-forged 1<>PROMPT.md; touch -r /tmp/was PROMPT.md ;;
    esac
    echo work >code/app/$BOTMINTER_ISSUE.txt; emit done`;
  team.agent(script);
  await team.run('launch', 'dev-1', '--dry-run');
  await box.ok(['tools', 'memory', 'add', 'canary-older'], { cwd: 'workspace-dev-1' });
  const printed = await team.once();

  const found = (text) => [...new Set(text.match(/(?<=canary-)[a-z]+/g))].sort().join(' ');
  const run = (hat, issue) =>
    team
      .records()
      .find((each) => each.kind === 'agent' && each.hat === hat && each.issue === issue);
  const notes = 'file folder memory older scratchpad task typed';
  expect(found(run('dev_code_reviewer', 1).log)).toBe('older');
  expect(found(run('dev_implementer', 2).log)).toBe(notes);
  expect(found(run('dev_code_reviewer', 2).log)).toBe(notes);
  expect(printed).toMatch(/wrote invariants\/x\.md\. That would be a rule .* is now set-aside\//);
  expect(RULES.filter((path) => box.exists(`workspace-dev-1/${path}`))).toEqual([]);

  // It holds for a successor on another machine too, and for a rule that an earlier release let in.
  await team.human.move(1, 'review');
  await box.spawn('rm', ['-rf', 'workspace-dev-1', '.workspace-dev-1.job-1']).done;
  await team.run('launch', 'dev-1', '--for', '1ms');
  box.write('workspace-dev-1/skills/s.md', '---\ndescription: canary-rule\n---\n');
  expect(box.read('workspace-dev-1/.ralph/agent/memories.md')).toContain('canary-memory');
  const { output } = await team.run('prompt', 'dev-1', '--issue', '1');
  expect([output.includes('which is at review'), found(output)]).toEqual([true, 'older']);
});

test("a prompt and `ralph board show` have only what a reader sees of an outsider's issue", async () => {
  const box = new Sandbox();
  const team = await workingTeam(box, { board: 'labels', process: SHORT_PROCESS });
  const body = 'Fix the typo. <!-- hidden-1 -->\n\n[//]: # (hidden-2)\n\nKeep `<!-- shown -->`.';
  await team.human.file({ kind: 'story', title: 'A typo', body }, 'stranger');
  await team.once();
  await team.human.comment(1, 'Be brief. <img alt="hidden-3" src="https://example.com/a.png">');
  await team.human.comment(1, 'Approved');
  team.plan('echo "$prompt" >"$here/prompt"; ralph board show 1 >"$here/shown"');
  await team.once();
  for (const text of [box.read('prompt'), box.read('shown')]) {
    expect(text).toMatch(/Fix the typo\.[^]*Keep `<!-- shown -->`[^]*Be brief\./);
    expect(text).not.toMatch(/hidden-\d/);
  }
});

test('the approver is told how many of 500 comments had no room in the prompt', async () => {
  const box = new Sandbox();
  const team = await workingTeam(box, { board: 'labels', process: SHORT_PROCESS });
  await team.human.file({ kind: 'story', title: 'Much talk' });
  for (let n = 1; n <= 500; n++) await team.human.comment(1, `Wish ${n}: ${'word '.repeat(100)}`);
  team.plan('echo "$prompt" >"$here/prompt"');
  await team.once();
  const cut = Number(/Wish (\d+):/.exec(box.read('prompt'))[1]) - 1;
  expect(cut).toBeGreaterThan(300);
  expect((await team.board.issue(1)).comments.at(-1).body).toContain(
    `⚠️ The prompt at build had **no room for the oldest ${cut} comments**`,
  );
});
