import { setTimeout as delay } from 'node:timers/promises';
import { expect, jest, test } from '@jest/globals';
import { scanResult } from '../../../src/member/scan-result.js';
import { readSchedules } from '../../../src/member/schedules/outlook.js';
import { waitFor } from '../../helpers/sandbox.js';
import { crew } from './crew.js';

const NIGHTLY = { cron: '30 2 * * *', timezone: 'Europe/Berlin', kind: 'chore', title: 'Tidy up' };

// 02:30 does not exist on March 28, and comes twice on October 31.
const NIGHTS = [
  ['2027-03-27T01:30:00Z', 'before filing'],
  ['2027-03-28T01:00:00Z', 'after filing'],
  ['2027-03-29T00:30:00Z', undefined],
];

/** The first member to get that far stops there for good, as after SIGKILL. */
function killFirst(members, point) {
  const kill = { victim: undefined };
  for (const member of members) {
    const fileOnce = Object.getPrototypeOf(member.board).fileOnce.bind(member.board);
    member.board.fileOnce = async (...args) => {
      if (kill.victim || !point) return fileOnce(...args);
      kill.victim = member;
      if (point === 'after filing') await fileOnce(...args);
      // It can write nothing more, so it cannot clear up either.
      member.clone.swapRef = () => Promise.reject(new Error('dead'));
      throw new Error('killed');
    };
  }
  return kill;
}

test.each(['files', 'github'])(
  'on %s, eight members race through kills and daylight saving, and file one issue for each due time',
  async (board) => {
    const team = await crew(board, { nightly: NIGHTLY }, '2027-03-26T12:00:00Z');
    let members = await Promise.all([...'abcdefgh'].map((name) => team.launch(name)));
    const race = () => Promise.all(members.map(({ scan }) => scan()));
    await race();
    // No list shows a new issue yet.
    if (team.github) team.github.listLagMs = 3_600_000;
    const night = async (due, point) => {
      team.at(due);
      const kill = killFirst(members, point);
      await race();
      expect(kill.victim !== undefined).toBe(point !== undefined);
      members = members.filter((member) => member !== kill.victim);
      const { clone, teamConfig } = members[0];
      if (point) await delay(teamConfig.claim_timeout_seconds * 1000);
      await waitFor('another member to finish it', async () => {
        const [{ state }] = await readSchedules(clone, teamConfig, team.clock.now());
        if (state !== 'waiting') await race();
        return state === 'waiting';
      });
      if (kill.victim) members.push(await team.launch(kill.victim.member));
      await team.close((await team.filed()).length);
    };
    for (const [due, point] of NIGHTS) await night(due, point);
    // Seven months are made up once, at the first 02:30. The second brings nothing more.
    await night('2027-10-31T00:31:00Z');
    team.at('2027-10-31T01:31:00Z');
    members.push(await team.launch('i'));
    await race();
    expect(await team.filed()).toEqual([...NIGHTS.map(([due]) => due), '2027-03-30T00:30:00Z']);
    await team.github?.stop();
  },
);

test('it files nothing for the past, nor while the last is open, and asks the home nothing until it is due', async () => {
  const daily = { cron: '@daily', title: 'Tidy up' };
  const team = await crew('files', { daily }, '2027-01-01T12:00:00Z');
  const scanAt = async (time) => {
    team.at(time);
    return (await (await team.launch('a')).scan()).done;
  };
  expect(await scanAt('2027-01-05T12:00:00Z')).toEqual([]);
  const member = await team.launch('a');
  await member.scan();
  const git = jest.spyOn(member.clone.git, 'attempt');
  await member.scan();
  expect(git).not.toHaveBeenCalled();

  expect(await scanAt('2027-01-06T00:00:00Z')).toEqual(['#1 filed by schedule daily']);
  expect(await scanAt('2027-01-07T00:00:00Z')).toEqual([
    expect.stringContaining('#1 is still open'),
  ]);
  await team.close(1);
  expect(await scanAt('2027-01-07T06:00:00Z')).toEqual([]);

  const edited = { daily: { ...daily, cron: '0 3 * * *' } };
  team.configure(edited);
  expect(await scanAt('2027-01-08T06:00:00Z')).toEqual([]);
  // A member that still has the old settings neither files by them nor puts them back.
  expect((await member.scan()).done).toEqual([]);
  team.configure({});
  team.at('2027-02-01T12:00:00Z');
  team.configure(edited);
  expect(await scanAt('2027-02-01T12:00:00Z')).toEqual([]);
  await scanAt('2027-02-02T04:00:00Z');
  expect(await team.filed()).toEqual(['2027-01-06T00:00:00Z', '2027-02-02T03:00:00Z']);
});

test('a schedule that cannot be dealt with fails its scan, and holds up no other', async () => {
  const daily = { cron: '@daily', title: 'Tidy up' };
  const team = await crew('files', { bad: daily, good: daily }, '2027-01-01T12:00:00Z');
  const member = await team.launch('a');
  await member.scan();
  team.at('2027-01-02T00:00:00Z');
  jest.spyOn(member.board, 'fileOnce').mockRejectedValueOnce(new Error('No room'));
  expect((await member.scan()).done).toEqual(['#1 filed by schedule good']);
  const { done, errors: met } = await member.scan();
  expect(scanResult({ ended: [], done, dispatched: [], busy: [], met })).toMatchObject({
    failed: true,
    summary: expect.stringMatching(/^schedule bad: .*No room/),
  });
});

test("on GitHub, an earlier try is found behind many issues, and a stranger's copy of its marker is not", async () => {
  const team = await crew('github', {}, '2027-01-01T00:00:00Z');
  const { board } = await team.launch('a');
  const file = () => board.fileOnce('x', { kind: 'chore', title: 'Tidy up', body: '' }, '2000');
  team.store.file('stranger', { title: 'Mine', body: '<!-- botminter {"step":"x"} -->' });
  expect(await file()).toBe(2);
  for (let count = 0; count < 120; count++) team.store.file('operator', { title: 'More' });
  expect(await file()).toBe(2);
  await team.github.stop();
});
