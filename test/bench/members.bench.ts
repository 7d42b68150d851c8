// Many members on one board. BENCH_STORIES makes both runs smaller, for a quick look.
import { runCrowd } from '../job/crowd.js';
import { SHORT_PROCESS } from '../job/short-process.js';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { median, timeMs } from './measure.js';

const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

export default async function bench() {
  const stories = Number(process.env.BENCH_STORIES ?? 200);
  const kills = Math.ceil(stories / 5);
  const killed = await runCrowd({ members: 8, stories, kills });

  const paced = { stories: Math.min(stories, 40), stepSeconds: 2 };
  const one = await runCrowd({ ...paced, members: 1 });
  // A last story that falls to one member alone adds a tenth to a run, so one run says little.
  const eights = [];
  while (eights.length < 5) eights.push(await runCrowd({ ...paced, members: 8 }));
  const times = eights.map(({ ms }) => ms);
  const eightMs = median(times);
  const speedUp = one.ms / eightMs;
  const slots = await runCrowd({ ...paced, members: 1, slots: 4 });
  const slotsKilled = await runCrowd({ members: 2, slots: 4, stories: paced.stories, kills: 10 });
  const waits = await verdictWaits();
  return [
    {
      name: `8 members, ${stories} stories, ${kills} kills`,
      measured: `${killed.faults.length} faults ${killed.faults.map((fault) => JSON.stringify(fault)).join(' ')}in ${seconds(killed.ms)}, ${killed.calls} agent calls for ${stories * 2} steps`,
      mark: 'every story done, no step twice, no comment lost',
      met: killed.faults.length === 0,
    },
    {
      name: `8 members against 1, ${paced.stories} stories of two 2 s steps`,
      measured: `${speedUp.toFixed(2)}× (${seconds(eightMs)} against ${seconds(one.ms)}; the median of five, from ${seconds(Math.min(...times))} to ${seconds(Math.max(...times))})`,
      mark: 'at least 6×',
      met: speedUp >= 6 && [one, ...eights].every(({ faults }) => faults.length === 0),
    },
    {
      name: '1 member with 4 slots against 1 slot, on the same stories',
      measured: `${(one.ms / slots.ms).toFixed(1)}× (${seconds(slots.ms)} against ${seconds(one.ms)})`,
      mark: 'at least 3.3×',
      met: one.ms / slots.ms >= 3.3 && slots.faults.length === 0,
    },
    {
      name: `2 members with 4 slots, ${paced.stories} stories, 10 kills`,
      measured: `${slotsKilled.faults.length} faults, ${slotsKilled.calls} agent calls for ${paced.stories * 2} steps`,
      mark: 'every story done, no step twice, no comment lost',
      met: slotsKilled.faults.length === 0,
    },
    {
      name: 'From an approval to its merge while 4 slots are busy, with a cooldown of 1 s',
      measured: `${seconds(Math.max(...waits))} at most, of ${waits.length}`,
      mark: 'at most one cooldown and 2 s',
      met: Math.max(...waits) <= 3000,
    },
  ];
}

async function verdictWaits() {
  const box = new Sandbox();
  const options = {
    process: SHORT_PROCESS,
    project: { checks: ['true'] },
    memberYml: { slots: 4 },
  };
  const team = await workingTeam(box, options);
  const file = () => team.human.file({ kind: 'story', title: 'A story' });
  const atGate = [];
  while (atGate.length < 5) atGate.push(await file());
  await team.once();
  team.plan('exec sleep 600');
  for (let slot = 0; slot < 4; slot++) await file();
  const member = team.launch('dev-1');
  await waitFor('four hats', () => team.calls().length === atGate.length + 4);
  const waits = [];
  for (const number of atGate) {
    await team.human.comment(number, 'Approved');
    const isMerged = () => member.stdout.includes(`#${number} accept → done`);
    waits.push(await timeMs(() => waitFor('the merge', isMerged)));
  }
  await box.dispose();
  return waits;
}
