import { describe, expect, test } from '@jest/globals';
import { FakeModel, MODEL_KEY } from '../../fakes/model.js';
import { AGENT_CLIS, MCP_SERVER } from '../../helpers/agent-clis.js';
import { confinedTeam } from '../../helpers/confined.js';
import { Sandbox } from '../../helpers/sandbox.js';

const TYPED = 'Ask @dev about "quotes",  @README.md or @/etc/passwd.\n\n  It is `$indented`.';

const skill = (name) => `---\nname: ${name}\ndescription: The ${name} way.\n---\nDo it so.\n`;

const mcpFiles = (name) => ({
  [`${name}-server.cjs`]: MCP_SERVER,
  '.mcp.json': JSON.stringify({
    mcpServers: {
      [name]: {
        command: 'node',
        args: [`${name}-server.cjs`],
        env: { WORD: `${name} says \${GREETING}` },
      },
    },
  }),
});

/** A team whose member runs the real CLI `name` on a fake model, with one story on its board. */
export async function realCliTeam(
  name,
  script,
  { sandbox = 'auto', network = 'listed', member, app, args = [], ...options } = {},
) {
  const box = new Sandbox();
  const model = await FakeModel.start((request) => script(request, cli));
  model.tokens.cacheRead = 500;
  const cli = AGENT_CLIS[name](model.url);
  Object.assign(box.env, cli.env);
  const team = await confinedTeam(box, {
    cli: {
      backend: name,
      args: [...cli.args, ...args],
      env: { GREETING: 'hello', ...cli.backendEnv },
    },
    sandbox: { mode: sandbox, network },
    ...options,
  });
  const own = Object.entries({ ...cli.member, ...member });
  if (own.length > 0) {
    box.commit('team', Object.fromEntries(own.map(([path, text]) => [`team/dev-1/${path}`, text])));
    box.git('team', 'push', '-q');
  }
  if (app) {
    box.commit('app', app(cli));
    box.git('app', 'push', '-q', '../app.git', 'main');
  }
  await team.human.file({ kind: 'story', title: 'Greet', body: TYPED });
  const agents = () => team.records().filter(({ kind }) => kind === 'agent');
  return { box, model, cli, team, agents };
}

/** What every agent CLI that we call tested must do. */
export function describeRealCli(name) {
  describe(`the real ${name}`, () => {
    test('takes a story to its gate, confined, and sees the project as its people do', async () => {
      const work = ({ step, prompt }, cli) =>
        [
          cli.read(`${/cloned in `(.+?)`/.exec(prompt)[1]}/README.md`),
          cli.search('need[l]e'),
          cli.mcp('project'),
          cli.mcp('member'),
          {
            bash: 'pwd; echo scratch >/tmp/note; echo hello >greet.txt; git add -A; git commit -qm Hi',
          },
          cli.read('/tmp/note'),
          { bash: 'env | rev | grep -e YEK_ -e TAH_' },
          { bash: 'echo Greeted. >"$BOTMINTER_REPORT"; ralph emit outcome.done' },
        ][step] ?? { text: 'Done.' };
      const { box, model, cli, team, agents } = await realCliTeam(name, work, {
        project: { checks: ['grep hello greet.txt'] },
        member: {
          'CLAUDE.md': 'The member signs with a quill.\n',
          '.claude/skills/sealing/SKILL.md': skill('sealing'),
          ...mcpFiles('member'),
        },
        app: ({ file }) => ({
          [file]: 'The project indents with tabs.\n',
          '.claude/skills/releasing/SKILL.md': skill('releasing'),
          '.agents/skills/migrating/SKILL.md': skill('migrating'),
          'opencode.json': '{ "autoupdate": false }\n',
          'haystack.txt': 'A needle\n',
          ...mcpFiles('project'),
        }),
      });

      const output = await team.once();

      const [first] = model.conversations;
      for (const once of [
        'indents with tabs',
        'signs with a quill',
        'releasing way',
        'migrating way',
      ])
        expect([once, first.text.split(once).length - 1]).toEqual([once, 1]);
      expect(first.text).toContain('The sealing way.');
      expect(first.prompt).toContain(TYPED);
      expect(first.text).not.toMatch(/An app|root:x/);
      expect(model.requests.at(-1).toolResults).toEqual(
        [
          'An app',
          'haystack.txt',
          'project says hello',
          'member says hello',
          '/code/app',
          // Gemini keeps its file tools to the job's folder, and goes on.
          name === 'gemini' ? 'not in workspace' : 'scratch',
          'TAH_RETNIMTOB',
          '',
        ].map((text) => expect.stringContaining(text)),
      );
      expect(model.requests.at(-1).text).not.toContain([...MODEL_KEY].reverse().join(''));
      expect(model.refusals).toEqual([]);
      expect(output).not.toMatch(/^Warning: (The|Claude|A hat)/m);
      const { length } = model.requests;
      expect(agents()).toMatchObject([
        {
          ...{ backend: name, model: cli.model, ending: 'succeeded', lastLine: 'Done.' },
          tokens: { input: 1000 * length, cacheRead: 500 * length, output: 100 * length },
          cost: { usd: expect.closeTo(cli.usd * length, 6) },
          isConfined: true,
        },
      ]);

      expect((await team.board.issue(1)).status).toBe('accept');
      const base = box.git('app', 'rev-parse', 'main');
      const changedOn = (branch) => box.git('app.git', 'diff', '--name-only', base, branch);
      expect(changedOn('botminter/issue-1')).toBe('greet.txt');

      // No agent CLI has a part in a merge, so one stands for all.
      if (name !== 'claude') return;
      await team.run('board', 'approve', '1');
      await team.once();
      expect([(await team.board.issue(1)).state, changedOn('main')]).toEqual([
        'closed',
        'greet.txt',
      ]);
    }, 300_000);

    test('a bad key stops the member, 429 and 500 pause it, and no issue fails', async () => {
      let status;
      const { box, cli, team, agents } = await realCliTeam(name, () => ({ status }));
      await team.human.file({ kind: 'story', title: 'Wave' });
      box.env[cli.key] = `${MODEL_KEY}-revoked`;
      expect(await team.run('launch', 'dev-1', '--once')).toEqual({
        code: 1,
        output: expect.stringContaining('Authentication failed'),
      });

      box.env[cli.key] = MODEL_KEY;
      for (status of [429, 500]) {
        // Other settings end the last pause.
        const settings = box.read('team/team/dev-1/member.yml').replace(/^daily_budget.*\n/m, '');
        box.git('team', 'pull', '-q');
        box.commit('team', { 'team/dev-1/member.yml': `${settings}daily_budget_usd: ${status}\n` });
        box.git('team', 'push', '-q');
        expect((await team.once()).match(/Its hats wait until/g)).toHaveLength(1);
      }
      expect(agents().map(({ ending }) => ending)).toEqual(['auth', 'usage-limit', 'outage']);
      const { comments } = await team.board.issue(1);
      expect(comments.map(({ note }) => note.type)).toEqual(['placed']);
    }, 300_000);
  });
}
