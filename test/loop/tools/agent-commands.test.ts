import { beforeAll, expect, test } from '@jest/globals';
import { drainOutbox } from '../../../src/human/outbox.js';
import { makeAgentShims } from '../../../src/run/shims.js';
import { Sandbox } from '../../helpers/sandbox.js';

const box = new Sandbox();
const workspace = box.path("it's a workspace");
let shims;

beforeAll(async () => {
  shims = await makeAgentShims(box.context(), workspace);
});

/** Runs a command as an agent does: from its PATH, and away from the workspace's root. */
function asAgent(command) {
  const env = { PATH: `${shims}:/usr/bin:/bin`, RALPH_WORKSPACE_ROOT: workspace };
  return box.spawn('/bin/sh', ['-ec', command], { env, cwd: 'home' }).done;
}

async function output(command) {
  const { code, stdout, stderr } = await asAgent(command);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout.trimEnd();
}

test.each(['ralph board approve 1', 'botminter board scan', 'ralph run', 'botminter pause x'])(
  "'%s' is refused, with what is on offer",
  async (command) => {
    const { code, stderr } = await asAgent(command);
    expect(code).toBe(1);
    expect(stderr).toMatch(/^Error: an agent may not run that\..*emit TOPIC.*board list.*\n$/);
  },
);

test('agents that store memories at once can all find them, and delete one', async () => {
  const [id] = await Promise.all([
    output('ralph tools memory add "Use UTC" -t Decision --tags "time, api" --format quiet'),
    output('botminter tools memory add "Pool size is 5"'),
  ]);
  expect(JSON.parse(await output('ralph tools memory search utc --format json'))).toEqual([
    {
      id,
      memory_type: 'decision',
      content: 'Use UTC',
      tags: ['time', 'api'],
      created: expect.any(String),
    },
  ]);
  expect(await output(`ralph tools memory delete ${id}; ralph tools memory prime`)).toMatch(
    /^Memory deleted: .*\n## Patterns\n\n### mem-.*\n> Pool size is 5\n<!--.*-->$/,
  );
  expect(await output('ralph tools memory list -t fix --format json')).toBe('[]');
});

test('an agent works through its tasks', async () => {
  const first = await output('ralph tools task add First -p 1 -d Details --format quiet');
  await output(`ralph tools task ensure Second --key k --blocked-by ${first}`);
  expect(await output(`ralph tools task close ${first}; ralph tools task ready`)).toMatch(
    /^Closed task: \S+ - First\ntask-\S+ \[open, P3\] Second \(key k\) \(after task-\S+\)$/,
  );
  expect(JSON.parse(await output('ralph tools task list -s closed --format json'))).toMatchObject([
    { id: first, priority: 1, description: 'Details' },
  ]);
  expect(await asAgent('ralph tools task add Third -p 9')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Give a number from 1 to 5.'),
  });
});

test("an agent loads a skill from the config's folders, and hears what there is", async () => {
  box.write(`${workspace}/ralph.yml`, 'skills: {dirs: [guides]}\nhats: not a map\n');
  box.write(`${workspace}/guides/release.md`, 'Tag it.\n');
  expect(await output('ralph tools skill load release')).toBe(
    '<release-skill>\nTag it.\n</release-skill>',
  );
  expect((await asAgent('ralph tools skill load nope')).stderr).toMatch(
    /^Error: Skill 'nope' not found\. Available skills: ralph-tools, .*release\.\n$/,
  );
});

test('a progress note waits in the outbox, since the agent has no token', async () => {
  await output('ralph tools interact progress "Half done"');
  const notes = [];
  await drainOutbox(workspace, async (text) => void notes.push(text));
  expect(notes).toEqual(['Half done']);
});
