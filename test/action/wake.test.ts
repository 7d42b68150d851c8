import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { chooseMembers } from '../../src/member/wake/choose.js';
import { APP, hostedTeam, TEAM } from '../helpers/hosted-team.js';
import { Sandbox } from '../helpers/sandbox.js';

describe('whom a wake chooses', () => {
  const member = (name, hats, more?) => ({ name, hats, slots: 1, scans: true, ...more });
  const job = (hat, barred = []) => ({ key: hat, job: { hat, barred } });
  const [dev1, dev2, qe] = [
    member('dev-1', ['dev']),
    member('dev-2', ['dev']),
    member('qe', ['qe']),
  ];
  const running = { ...dev1, isRunning: true };
  const step = { key: 'step', nextHat: 'qe' };

  test.each([
    ['nobody for no work', [dev1, qe], [], []],
    ['one of two for one job', [dev1, dev2, qe], [job('dev')], ['dev-1']],
    ['both for two', [dev1, dev2, qe], [job('dev'), job('dev'), job('dev')], ['dev-1', 'dev-2']],
    ['one with two slots', [{ ...dev1, slots: 2 }, dev2], [job('dev'), job('dev')], ['dev-1']],
    ['nobody beside a free slot', [dev2, running], [job('dev')], []],
    ['another beside a busy one', [running, dev2], [job('dev')], ['dev-2'], [['dev-1', 1]]],
    ['not the author, for a review', [dev1, dev2], [job('dev', ['dev-1'])], ['dev-2']],
    ['not one without a budget', [{ ...dev1, isSpent: true }, dev2], [job('dev')], ['dev-2']],
    ['the wearer of the next hat, for a step', [dev1, qe], [step], ['qe']],
    ['nobody more for a step', [dev1, qe], [step, job('dev')], ['dev-1']],
    ['nobody for a step while one runs', [running, qe], [step], []],
    ['the owner of a claim that was left', [dev1, qe], [{ key: 'c', owner: 'qe' }], ['qe']],
    ['anybody for that of one who is gone', [dev1, qe], [{ key: 'c', owner: 'x' }], ['dev-1']],
  ])('%s', (_, roster, work, woken, busy = []) => {
    expect([...chooseMembers({ roster, work, busy: new Map(busy) }).wakes.keys()]).toEqual(woken);
  });
});

describe('a hosted scrum team', () => {
  const box = new Sandbox();
  const wake = { command: 'wake' };
  const shift = (member) => ({ command: 'launch', member, once: true, successor: 'launch.yml' });
  let team;

  beforeAll(async () => {
    team = await hostedTeam(box, { profile: 'scrum', members: ['dev', 'qe', 'reviewer'] });
  });
  afterAll(() => team.github.stop());

  test('is left asleep while idle, and a wake for a story writes nothing but one dispatch', async () => {
    const runner = team.runner();
    expect((await runner.ok(wake)).outputs).toMatchObject({ members: '[]', changed: 'false' });
    await team.file('Greet');
    const before = team.github.requests.length;
    const { summary } = await runner.ok(wake);
    expect(summary).toContain('### Woke qe');
    expect(team.woken()).toEqual(['qe']);
    const writes = team.github.requests
      .slice(before)
      .filter(({ method, body }) => method !== 'GET' && !body.query?.startsWith('query'));
    expect(writes.map(({ path }) => path)).toEqual([
      `/repos/${TEAM}/actions/workflows/launch.yml/dispatches`,
    ]);
    expect([team.pushes(), team.calls()]).toEqual([[], []]);
  });

  test("goes red with the secret's name for a private project, and does not wake itself", async () => {
    const { code, errors } = await team.runner().run(shift('qe'));
    expect({ code, errors }).toEqual({
      code: 1,
      errors: [
        expect.stringMatching(/Project 'app'.*not found.*the secret BOTMINTER_PROJECT_TOKEN/),
      ],
    });
    expect(team.woken()).toEqual([]);
  });

  test('hands the story on when a shift ends, although the lists lag', async () => {
    team.github.listLagMs = 60_000;
    const { summary } = await team.runner().ok({ ...shift('qe'), 'project-token': team.operator });
    expect(team.woken()).toEqual(['dev']);
    expect(summary).toContain('| dev | \\#1 needs dev_implementer |');
  });

  test("is woken from the project's repo only with a token that may start its workflows", async () => {
    const permissions = { contents: 'read', issues: 'read', pull_requests: 'read' };
    const from = (more) => {
      const token = team.github.addToken('operator', { permissions: { ...permissions, ...more } });
      return team.runner(APP).run({ ...wake, repository: TEAM, token });
    };
    expect((await from({})).errors).toEqual([expect.stringContaining("'actions: write' there")]);
    expect((await from({ actions: 'write' })).code).toBe(0);
    expect(team.woken()).toEqual(['dev']);
  });
});
