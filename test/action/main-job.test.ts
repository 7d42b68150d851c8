import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { FakeGitHub } from '../fakes/github/server.js';
import { Job } from '../helpers/job.js';
import { Sandbox } from '../helpers/sandbox.js';

const box = new Sandbox();
const path = 'my team';
const member = 'human-assistant';
let github, job;

beforeAll(async () => {
  github = await FakeGitHub.start();
  job = new Job(box, 'runner', { github });
});
afterAll(() => github.stop());

test('the main job runs through the entry point, and never calls GitHub', async () => {
  const minted = await job.ok({ command: 'init', path, profile: 'rh-scrum', project: 'app' });
  const teamDir = `${job.workspace}/${path}`;
  const commit = box.git(teamDir, 'rev-parse', 'HEAD');
  expect(minted.outputs).toEqual({ path: teamDir, commit, changed: 'true', members: '[]' });

  const hired = await job.ok({ command: 'add-member', path, role: member });
  expect(hired.outputs.members).toBe(`["${member}"]`);
  expect(hired.summary).toContain(`- team/${member}/ralph.yml`);

  const made = await job.ok({ command: 'create-workspace', path, member });
  expect(made.outputs).toMatchObject({
    path: `${job.workspace}/workspace-${member}`,
    changed: 'true',
  });

  const launch = { command: 'launch', path, member, once: true };
  const shift = await job.ok(launch);
  expect(shift.outputs.path).toBe(made.outputs.path);
  await job.post(launch, shift);

  const check = { command: 'validate', 'poll-log': `${shift.outputs.path}/poll-log.txt` };
  expect((await job.ok(check)).summary).toContain('is valid: 1 cycle, 0 errors');
  const tooShort = await job.run({ ...check, 'min-span': '5m' });
  expect(tooShort.code).toBe(1);
  expect(tooShort.errors[0]).toContain('is not valid');
  expect(github.requests).toEqual([]);
});

test('findings become annotations, and warnings fail only a strict run', async () => {
  const file = `${path}/team/${member}/ralph.yml`;
  const text = box.read(`${job.workspace}/${file}`);
  box.write(`${job.workspace}/${file}`, text.replace('  persistent:', '  persistant:'));
  const line = text.split('\n').findIndex((each) => each.startsWith('  persistent:')) + 1;

  const lenient = await job.ok({ command: 'validate', path });
  expect(lenient.commands).toContainEqual({
    name: 'warning',
    properties: `file=${file},line=${line},col=3`,
    data: expect.stringContaining('persistent'),
  });
  expect(lenient.summary).toMatch(/\| human-assistant \| waiting \| \S+Z \| 1 \|/);
  expect((await job.run({ command: 'validate', path, strict: true })).code).toBe(1);
});

test('a refusal is one error with no stack, in the log and in the summary', async () => {
  const { code, errors, summary, outputs, log } = await job.run({
    command: 'pause',
    path,
    member: 'dev-1',
  });
  expect({ code, outputs }).toEqual({ code: 1, outputs: {} });
  expect(errors).toEqual([expect.stringMatching(/^Member 'dev-1' not found.*human-assistant$/)]);
  expect(summary).toContain("Member 'dev-1' not found");
  expect(log).not.toContain('    at ');
});
