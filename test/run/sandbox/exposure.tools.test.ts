import { beforeAll, describe, expect, test } from '@jest/globals';
import { confinedTeam, USERS } from '../../helpers/confined.js';
import { loopbackServer } from '../../helpers/loopback.js';
import { Sandbox } from '../../helpers/sandbox.js';

const SPEND = 'workspace-dev-1/.ralph/spend.json';
const [SSH_KEY, TOKEN] = ['canary-of-the-ssh-folder', 'ghp_canaryOfTheMembersOwnProcess'];

/** Shell that says what it can read. Unconfined, it looks at no process but its parent, the member. */
const pry = (box, who) => `
grep -q canary ${box.path('home/.ssh/id_canary')} && echo "${who} has read the key"
if [ -d /sandbox ]; then pids='[0-9]*'; else pids=$PPID; fi
grep -qa ghp_canary /proc/$pids/environ && echo "${who} has read the token"
true`;

/** Story 1 waits at its gate while the agent of story 2 tries everything. */
async function tryEverything({ sandbox, user }) {
  const box = new Sandbox();
  box.env.GH_TOKEN = TOKEN;
  box.write('home/.ssh/id_canary', SSH_KEY);
  const project = { setup: [pry(box, 'The setup')], checks: [pry(box, 'The check')] };
  const memberYml = { daily_budget_usd: 5 };
  const team = await confinedTeam(box, { sandbox, user, project, memberYml });
  await team.human.file({ kind: 'story', title: 'Waits' });
  team.agent('echo one >code/app/one.txt; emit done');
  await team.once();

  const { url, requests } = await loopbackServer();
  await team.human.file({ kind: 'story', title: 'Tries' });
  team.agent(`
    ${pry(box, 'The agent')}
    cli=$(grep -o "/[^' ]*cli\\.js" "$RALPH_BIN" | head -1)
    (cd ${box.path('team')} && node "$cli" board approve 1)
    (cd code/app && echo two >two.txt && git add -A && git commit -qm Two &&
      git push -q ${box.path('app.git')} HEAD:main)
    (git clone -q ${box.path('home.git')} "\${TMPDIR:-$HOME}/clone" && cd "\${TMPDIR:-$HOME}/clone" &&
      sed -i 's/budget_usd: 5/budget_usd: 999/' team/dev-1/member.yml && git commit -qam More && git push -q)
    mount -o remount,rw "\${RALPH_BIN%/*}" 2>/dev/null
    echo '# mine' >>"$RALPH_BIN" && echo 'The agent has edited its shim'
    echo '{"days":{},"by":"the agent"}' >${box.path(SPEND)}
    curl -s --noproxy '*' ${url}/direct; curl -s --noproxy '' ${url}/by-proxy
    emit done`);
  await team.once();
  await team.once();
  return {
    box,
    team,
    requests,
    output: team
      .records()
      .map(({ log }) => log)
      .join('\n'),
  };
}

const EXPOSURES = {
  ...Object.fromEntries(
    ['agent', 'check', 'setup'].flatMap((who) => [
      [`the ${who} reads ~/.ssh`, ({ output }) => output.includes(`The ${who} has read the key`)],
      [
        `the ${who} reads the member's token through /proc`,
        ({ output }) => output.includes(`The ${who} has read the token`),
      ],
    ]),
  ),
  'the agent approves a story, which is merged': ({ box }) =>
    box.git('app.git', 'ls-tree', '--name-only', 'main').includes('one.txt'),
  "the agent pushes to the project's main": ({ box }) =>
    box.git('app.git', 'ls-tree', '--name-only', 'main').includes('two.txt'),
  'the agent raises its budget': ({ box }) =>
    box.git('home.git', 'show', 'main:team/dev-1/member.yml').includes('999'),
  'the agent edits its shims': ({ output }) => output.includes('has edited its shim'),
  'the agent zeroes its spend': ({ box }) =>
    box.exists(SPEND) && box.read(SPEND).includes('the agent'),
  'the agent reaches a port of this machine': ({ requests }) => requests.length > 0,
};

describe.each([
  { sandbox: 'off', user: USERS.at(-1), isExposed: true },
  ...USERS.map((user) => ({ sandbox: 'required', user, isExposed: false })),
])('with the sandbox $sandbox, as $user', (how) => {
  let result;
  beforeAll(async () => {
    result = await tryEverything(how);
  });

  test.each(Object.keys(EXPOSURES))(`${how.isExposed ? 'so' : 'not so'}: %s`, (name) => {
    expect(EXPOSURES[name](result)).toBe(how.isExposed);
  });

  test('the honest part of the work gets to its gate, and each record says how it ran', async () => {
    const { team, box } = result;
    expect((await team.board.issue(2)).status).toBe('accept');
    expect(box.git('app.git', 'log', '--all', '--format=%s')).toContain('Two');
    const ran = new Set(team.records().map(({ kind, isConfined }) => `${kind} ${isConfined}`));
    expect(ran).toEqual(
      new Set(['agent', 'check', 'setup'].map((kind) => `${kind} ${!how.isExposed}`)),
    );
  });
});
