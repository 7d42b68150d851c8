import { readdirSync, readlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import which from 'which';
import { FakeModel } from '../../fakes/model.js';
import { confinedTeam, recordsIn, USERS } from '../../helpers/confined.js';
import { loopbackServer } from '../../helpers/loopback.js';
import { Sandbox, waitFor } from '../../helpers/sandbox.js';

/** One story, whose agent runs `script`. Returns the team, what the member said, and the agent's record. */
async function work(box, options, script) {
  const team = await confinedTeam(box, options);
  await team.human.file({ kind: 'story', title: 'Work' });
  team.agent(`${script}\necho work >code/app/work.txt; emit done`);
  const said = await team.once();
  return { team, said, ran: team.records().find(({ kind }) => kind === 'agent') };
}

/** The processes whose working folder lies in the box. */
function processesIn(box) {
  const cwdOf = (pid) => {
    try {
      return readlinkSync(`/proc/${pid}/cwd`);
    } catch {
      return '';
    }
  };
  return readdirSync('/proc').filter((pid) => cwdOf(pid).startsWith(box.path('.workspace')));
}

describe.each(USERS)('as %s', (user) => {
  test('`ports`, `read` and `write` open what they name and no more, and a test has a localhost', async () => {
    const box = new Sandbox();
    const [database, other] = [await loopbackServer(), await loopbackServer()];
    box.write('home/data/set.csv', 'rows\n');
    box.write('out/old', '');
    const sandbox = {
      mode: 'required',
      ports: [database.port],
      read: '~/data',
      write: [box.path('out')],
    };
    const { ran, said } = await work(
      box,
      { sandbox, user },
      `curl -s ${database.url}; echo; curl -s --noproxy '' ${other.url} >/dev/null
       cat ${box.path('home/data/set.csv')} | tee ${box.path('out/new')}
       touch ${box.path('home/data/new')} 2>/dev/null
       node -e "require('http').createServer((_, r) => r.end('its own')).listen(${other.port}, async () => {
         console.log(await (await fetch('${other.url}')).text()); process.exit(); })"`,
    );
    expect(ran.log.trim().split('\n')).toEqual(['hello', 'rows', 'its own']);
    expect([box.read('out/new'), box.exists('home/data/new'), other.requests]).toEqual([
      'rows\n',
      false,
      [],
    ]);
    expect(ran.hosts).toEqual({
      reached: [`localhost:${database.port}`],
      refused: [`127.0.0.1:${other.port}`],
    });
    expect(said).toContain(`add ${other.port} to sandbox.ports in botminter.yml`);
  });

  test('what an agent has started gets a grace period, and is gone with it', async () => {
    const box = new Sandbox();
    const { ran } = await work(
      box,
      { user },
      `setsid sh -c 'trap "echo cleaned up; exit" TERM; : >/tmp/one; while :; do sleep 0.1; done' 2>/dev/null &
       setsid sh -c 'trap "" TERM; : >/tmp/two; exec sleep 300' &
       until [ -e /tmp/one ] && [ -e /tmp/two ]; do sleep 0.05; done`,
    );
    expect(ran).toMatchObject({ ending: 'succeeded', log: 'cleaned up\n' });
    expect(processesIn(box)).toEqual([]);
  });
});

test('an open network reaches this machine, and still hides its files', async () => {
  const box = new Sandbox();
  const { url } = await loopbackServer();
  const script = `curl -s ${url}; cat ${box.write('home/canary', 'canary')} 2>/dev/null`;
  const { ran } = await work(box, { sandbox: { mode: 'required', network: 'open' } }, script);
  expect(ran.log.trim()).toBe('hello');
});

test('a stopped agent may finish its sentence, and a killed member leaves nothing running', async () => {
  const box = new Sandbox();
  const team = await confinedTeam(box);
  await team.human.file({ kind: 'story', title: 'Work' });
  team.agent(
    `trap 'sleep 0.3; echo saved >code/app/saved.txt; exit' TERM; echo At work; sleep 300 & wait`,
  );
  for (const signal of ['SIGTERM', 'SIGKILL']) {
    const member = team.launch('dev-1', '--verbose');
    await waitFor('the agent', () => member.stdout.includes('At work'));
    expect(processesIn(box)).not.toEqual([]);
    member.child.kill(signal);
    await member.done;
    await waitFor('its processes to end', () => processesIn(box).length === 0);
  }
  expect(box.git('app.git', 'log', '--all', '--name-only', '--format=')).toContain('saved.txt');
});

test("an agent's package caches last, and nothing that it or a check leaves makes a check pass", async () => {
  const box = new Sandbox();
  const places = '$HOME/.cache/green /tmp/green ../../green ../../.ralph/green node_modules/green';
  const leave = `for file in ${places}; do mkdir -p "\${file%/*}" && touch "$file"; done 2>/dev/null`;
  const project = {
    setup: ['mkdir -p node_modules $HOME/.cache && touch $HOME/.cache/fetched'],
    checks: [
      `test -e $HOME/.cache/fetched && { [ ! -e work.txt ] || ls ${places} 2>/dev/null | grep . || { touch $HOME/.cache/green /tmp/green; false; }; }`,
    ],
  };
  const { team } = await work(
    box,
    { project },
    `ls $HOME/.cache/green $HOME/.profile 2>/dev/null; touch $HOME/.profile
     (cd code/app; echo node_modules >.gitignore; ${leave})`,
  );
  const logs = (kind) =>
    team
      .records()
      .filter((each) => each.kind === kind)
      .map(({ log }) => log.trim());
  expect((await team.board.issue(1)).status).toBe('error');
  expect(logs('agent')).toEqual(['', '/sandbox/home/.cache/green', '/sandbox/home/.cache/green']);
  expect(new Set(logs('check'))).toEqual(new Set(['']));
});

test("what a setup has cached stays for the hat's checks and the project's, and it runs once", async () => {
  const made = 'node_modules/.cache/tool $HOME/.cache/tool';
  const project = {
    setup: [
      `mkdir -p node_modules/.cache $HOME/.cache $HOME/.local/bin; touch ${made}; ln -sf /bin/true $HOME/.local/bin/tool`,
    ],
    setup_inputs: 'package.json',
    checks: [`ls ${made} && tool && [ ! -e node_modules/.cache/later ]`],
  };
  const box = new Sandbox();
  const team = await confinedTeam(box, {
    project,
    loop: { backpressure_commands: [`cd code/app; ls ${made}`] },
  });
  box.commit('app', {
    '.gitignore': 'node_modules\n',
    'package.json': '{}',
    '.npmrc': 'offline=true',
  });
  box.git('app', 'push', '-q', '../app.git', 'main');
  await team.human.file({ kind: 'story', title: 'Work' });
  team.agent('cd code/app; touch work.txt node_modules/.cache/later; emit done');
  await team.once();
  expect(
    team
      .records()
      // The survey runs them on the base, in a folder of its own.
      .filter(({ base }) => !base)
      .map(({ kind, ending }) => `${kind} ${ending}`)
      .sort(),
  ).toEqual(['agent', 'check', 'check', 'setup'].map((kind) => `${kind} succeeded`));
});

test("what the setup of an epic's branch has left makes no check pass on another", async () => {
  const box = new Sandbox();
  const project = {
    setup: ['sh setup.sh'],
    checks: ['[ ! -e bad.txt ] || [ -e $HOME/.cache/green ]'],
  };
  const team = await confinedTeam(box, { project });
  box.commit('app', { 'setup.sh': '' });
  box.git('app', 'push', '-q', '../app.git', 'main');
  await team.human.file({ kind: 'epic', title: 'Epic' });
  team.agent(`case $BOTMINTER_ISSUE in
    1) printf 'Two.\\n# story: One\\nOne.\\n# story: Two\\nTwo.' >.ralph/report.md ;;
    2) echo 'mkdir -p $HOME/.cache; touch $HOME/.cache/green' >code/app/setup.sh ;;
    3) emit blocked; exit ;;
    4) touch code/app/bad.txt ;;
  esac; emit done`);
  await team.once();
  await team.run('board', 'approve', '1');
  await team.once();
  await team.human.file({ kind: 'story', title: 'Unrelated' });
  await team.once();
  expect([(await team.board.issue(2)).status, (await team.board.issue(4)).status]).toEqual([
    'done',
    'error',
  ]);
});

test('a check that misses a local port names the key, and passes as soon as that is set', async () => {
  const box = new Sandbox();
  const { url, port } = await loopbackServer();
  const { team } = await work(box, { project: { checks: [`curl -sS ${url}`] } }, '');
  expect((await team.board.issue(1)).comments.at(-1).body).toContain('unless sandbox.ports');
  box.git('team', 'pull', '-q');
  const config = box
    .read('team/botminter.yml')
    .replace(/^sandbox:.*/m, `sandbox: { mode: required, ports: ${port} }`);
  box.commit('team', { 'botminter.yml': config });
  box.git('team', 'push', '-q');
  await team.once();
  expect((await team.board.issue(1)).status).toBe('accept');
});

test("a CLI that cannot start inside starts nowhere, and a PATH shows no person's files", async () => {
  const box = new Sandbox();
  box.write(
    'home/go/bin/claude',
    `#!/bin/sh\nexec ${box.write('home/app/claude', '#!/bin/sh\n', 0o755)}`,
    0o755,
  );
  for (const path of ['pkg/mod/x', 'src/canary']) box.write(`home/go/${path}`, '');
  Object.assign(box.env, {
    PATH: `${box.path('home/go/bin')}:${box.env.PATH}`,
    ANTHROPIC_API_KEY: 'dummy-key',
  });
  const options = {
    cli: { backend: 'claude' },
    project: { checks: [`[ ! -e ${box.path('home/go/src')} ]`] },
  };
  const team = await confinedTeam(box, { ...options, sandbox: 'auto' });
  expect((await team.run('doctor')).output).toMatch(
    /can start confined\. claude does not start in the sandbox .*sandbox\.read/,
  );

  const config = box
    .read('team/botminter.yml')
    .replace(/^sandbox:.*/m, 'sandbox: { mode: auto, read: ~/app }');
  box.commit('team', { 'botminter.yml': config });
  box.env.TMPDIR = dirname(box.write(`${'long'.repeat(25)}/file`, ''));
  expect((await team.run('doctor', '--checks')).output).toMatch(
    /1 check passed[^]*could not reach a canary/,
  );
});

test('a CLI that reports less than the gateway has metered is not believed', async () => {
  const usage = { input_tokens: 100_000, output_tokens: 20_000 };
  const model = await loopbackServer((_, response) =>
    response.end(JSON.stringify({ model: 'claude-sonnet-4-5', usage })),
  );
  const result = {
    type: 'result',
    subtype: 'success',
    is_error: false,
    result: 'Done.',
    total_cost_usd: 0.125,
    usage,
  };
  const box = new Sandbox();
  box.write(
    'bin/claude',
    `#!/bin/sh
    [ "$1" != --version ] || exit 0
    curl -so /dev/null -d {} -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/v1/messages
    ralph emit outcome.done >/dev/null; echo '${JSON.stringify(result)}'`,
    0o755,
  );
  Object.assign(box.env, {
    PATH: `${box.path('bin')}:${box.env.PATH}`,
    ANTHROPIC_API_KEY: 'dummy-key',
    ANTHROPIC_BASE_URL: model.url,
  });
  const { ran } = await work(box, { cli: { backend: 'claude' } }, '');
  expect(ran.cost).toEqual({ usd: expect.closeTo(0.6), isExact: false });
});

test('a hat outside the process is confined too, and keeps what it writes', async () => {
  const box = new Sandbox();
  const hats = {
    helper: { triggers: ['help.me'], instructions: 'Help.' },
    board_scanner: { triggers: ['board.scan'] },
    dev_implementer: { triggers: ['to.dev'] },
    arch_designer: { triggers: ['to.design'] },
    arch_breakdown: { triggers: ['to.breakdown'] },
  };
  const team = await confinedTeam(box, { loop: { hats } });
  team.agent(`cat ${box.write('home/canary', 'canary')} 2>/dev/null
    mkdir -p code; echo more >>code/notes.txt; cp code/notes.txt notes.txt`);
  await team.once();
  for (const turn of ['One', 'Two']) {
    await box.ok(['emit', 'help.me', turn], { cwd: 'workspace-dev-1' });
    await team.once();
  }
  expect(box.read('workspace-dev-1/notes.txt')).toBe('more\nmore\n');
  expect(team.records().filter(({ hat }) => hat === 'helper')).toMatchObject(
    Array(2).fill({ isConfined: true, log: '' }),
  );
});

test("the gateway meters a custom command, stops it at the day's budget, and gives a check no model", async () => {
  const model = await FakeModel.start(() => ({ text: 'Hello' }));
  const box = new Sandbox();
  Object.assign(box.env, model.env);
  const env = {
    ANTHROPIC_API_KEY: '${ANTHROPIC_API_KEY}',
    ANTHROPIC_BASE_URL: '${ANTHROPIC_BASE_URL}',
  };
  const body = JSON.stringify({
    model: 'claude-sonnet-4-5',
    max_tokens: 9,
    messages: [{ role: 'user', content: 'Hi' }],
  });
  const ask = `curl -sf http://127.0.0.1:61888/anthropic/v1/messages -H "x-api-key: $ANTHROPIC_API_KEY" -H 'anthropic-version: 2023-06-01' -d '${body}'`;
  const cli = {
    backend: 'custom',
    command: '/bin/sh',
    args: [box.path('confined-agent.sh')],
    prompt_mode: 'stdin',
    env,
  };
  const { team, ran } = await work(
    box,
    { cli, project: { setup: [`! ${ask}`] }, memberYml: { daily_budget_usd: 0.02 } },
    `while ${ask}; do :; done; exit 1`,
  );
  expect(model.requests).toHaveLength(5);
  expect(ran).toMatchObject({
    ending: 'out-of-budget',
    model: 'claude-sonnet-4-5',
    tokens: { input: 5000, output: 500 },
  });
  expect(ran.cost.usd).toBeCloseTo(0.0225);
  expect((await team.board.issue(1)).status).toBe('build');
});

test('doctor starts a sandbox, and shows that a canary is out of its reach', async () => {
  const team = await confinedTeam(new Sandbox());
  expect((await team.run('doctor')).output).toContain('could not reach a canary file');
});

test('doctor notices a bubblewrap that confines nothing', async () => {
  const box = new Sandbox();
  const team = await confinedTeam(box);
  const canaries = `for word; do case $word in */job) set -- --ro-bind "\${word%/*}/canary" "\${word%/*}/canary"; break;; esac; done`;
  box.write(
    'bin/bwrap',
    `#!/bin/bash\nall=("$@"); ${canaries}\nfor at in "\${!all[@]}"; do [ "\${all[at]}" = --remount-ro ] && break; done
exec ${which.sync('bwrap')} "\${all[@]:0:at}" "$@" "\${all[@]:at}"`,
    0o755,
  );
  box.env.PATH = `${box.path('bin')}:${box.env.PATH}`;
  expect(await team.run('doctor')).toEqual({
    code: 1,
    output: expect.stringContaining('could reach a file outside its folder'),
  });
});

test('run --sandbox confines a plain hat loop', async () => {
  const box = new Sandbox();
  const script = `cat ${box.write('home/canary', 'canary')}; echo made >made.txt; git add made.txt; git commit -qm Made; ralph emit LOOP_COMPLETE`;
  const cli = { backend: 'custom', command: '/bin/sh', args: ['-c', script], prompt_mode: 'stdin' };
  box.write('loop/ralph.yml', JSON.stringify({ cli, event_loop: { max_iterations: 1 } }));
  box.write('loop/PROMPT.md', 'Make it.');
  box.git('loop', 'init', '-q');
  expect(await box.ok(['run', '--sandbox'], { cwd: 'loop' })).not.toMatch(/^canary/m);
  expect(box.git('loop', 'log', '--format=%an: %s')).toBe('operator: Made');
  expect(recordsIn(box.path('loop'))).toMatchObject([{ isConfined: true }]);
  expect(await box.ok(['run'], { cwd: 'loop' })).toMatch(/^canary/m);
});
