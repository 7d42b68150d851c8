import { describe, expect, test } from '@jest/globals';
import { procedurePrompt } from '../../../src/loop/procedures/procedure-prompt.js';
import { runProcedure } from '../../../src/loop/procedures/run-procedure.js';
import { Sandbox, waitFor } from '../../helpers/sandbox.js';

const TEAMS = 'CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS';

describe('the prompt', () => {
  test('is the procedure alone when there is nothing to add', () => {
    expect(procedurePrompt('Steps\n', [], ' ')).toBe('<sop>\nSteps\n</sop>');
  });

  test("has the procedure, each addendum in order, and the user's text last", () => {
    const addendums = [
      ['one', '1'],
      ['two', '2'],
    ];
    expect(procedurePrompt('Steps', addendums, 'Idea')).toBe(
      '<sop>\nSteps\n</sop>\n<one>\n1\n</one>\n<two>\n2\n</two>\n<user-content>\nIdea\n</user-content>',
    );
  });
});

/** A sandbox whose PATH has only the named agent CLIs. Each records how it was started. */
function withAgents(names, rest = '') {
  const box = new Sandbox();
  const script = `#!/bin/sh\nprintf '%s\\0' "\${0##*/}" "$@" >argv\n/usr/bin/env >env\n${rest}\n`;
  for (const name of names) box.write(`bin/${name}`, script, 0o755);
  box.env.PATH = box.path('bin');
  const argv = () => box.read('argv').split('\0').slice(0, -1);
  const start = async (request, env = {}) => {
    const ctx = box.context({ env });
    const full = { procedure: 'plan', teams: false, ...request };
    await runProcedure(ctx, full, new AbortController().signal);
    return { argv: argv(), env: box.read('env'), lines: ctx.lines };
  };
  return { box, argv, start };
}

test('claude starts interactively, without the task tools or Agent Teams', async () => {
  const { start } = withAgents(['claude', 'gemini']);
  const { argv, env } = await start(
    { input: 'Idea' },
    { GH_TOKEN: 't', CLAUDECODE: '1', TMUX: 'x' },
  );
  expect(argv).toEqual([
    ...['claude', '--setting-sources', 'project,local'],
    '--disallowedTools=TodoWrite,TaskCreate,TaskUpdate,TaskList,TaskGet',
    expect.stringMatching(
      /^<sop>\n# From an idea[^]*<\/sop>\n<user-content>\nIdea\n<\/user-content>$/,
    ),
  ]);
  expect(env).toContain('TMUX=x');
  expect(env).not.toMatch(new RegExp(`${TEAMS}|GH_TOKEN|CLAUDECODE`));
});

test('--teams on another backend warns, and goes on without', async () => {
  const { argv, env, lines } = await withAgents(['claude', 'gemini']).start({
    teams: true,
    backend: 'gemini',
  });
  expect(lines).toEqual(['--teams is only supported with the Claude backend, ignoring']);
  expect(argv).toEqual(['gemini', '-i', expect.stringMatching(/<\/sop>$/)]);
  expect(env).not.toContain(TEAMS);
});

test("the config's backend is used, with its arguments and variables", async () => {
  const { box, start } = withAgents(['claude', 'mine']);
  box.write(
    'ralph.yml',
    'cli: {backend: custom, command: mine, args: [--strict], prompt_flag: --ask, env: {MODE: x}}',
  );
  const { argv, env } = await start({});
  expect(argv.slice(0, -1)).toEqual(['mine', '--strict', '--ask']);
  expect(env).toContain('MODE=x');
  expect((await start({ backend: 'claude' })).argv).not.toContain('--strict');
});

test('a prompt that cannot be an argument goes to a file', async () => {
  const { box, start } = withAgents(['codex', 'forge']);
  const pointer = 'Read .ralph/procedure.md and follow it.';
  expect((await start({ input: 'x'.repeat(130_000) })).argv).toEqual(['codex', pointer]);
  expect(box.read('.ralph/procedure.md')).toContain('x'.repeat(130_000));
  expect(await start({ backend: 'forge' })).toMatchObject({
    argv: ['forge'],
    lines: [expect.stringContaining(`type: ${pointer}`)],
  });
});

test.each([
  ['claud', "There is no backend 'claud'. Choose from: claude,"],
  ['claude', 'Install it with: npm install -g @anthropic-ai/claude-code'],
  ['custom', 'needs cli.backend: custom and cli.command'],
  [undefined, "'auto' found none of claude,"],
])('the backend %s is refused with the fix', async (backend, message) => {
  await expect(withAgents([]).start({ backend })).rejects.toThrow(message);
});

test('code-task --teams sets the variable, frees the task tools and hands over the terminal', async () => {
  const { box, argv } = withAgents(['claude'], 'read answer; echo "heard $answer"; exit 7');
  const result = await box.run(['code-task', '--teams', 'plan.md'], { input: 'yes\n' });
  expect(result).toMatchObject({ code: 7, stdout: 'heard yes\n', stderr: '' });
  expect(box.read('env')).toContain(`${TEAMS}=1`);
  expect(argv().at(-2)).toBe('--disallowedTools=TodoWrite');
  expect(argv().at(-1)).toMatch(
    /code tasks[^]*<\/sop>\n<team-instructions>\nAgent Teams[^]*teammates[^]*<\/team-instructions>\n<user-content>\nplan\.md/,
  );
});

test('Ctrl+C is left to the agent, and SIGTERM ends it', async () => {
  const { box } = withAgents(['claude'], ': >ready; exec /bin/sleep 100');
  const run = box.start(['plan']);
  await waitFor('the agent', () => box.exists('ready'));
  run.child.kill('SIGINT');
  run.child.kill('SIGTERM');
  expect(await run.done).toMatchObject({ code: 143, signal: null });
});
