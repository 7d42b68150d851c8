// SIGKILLs at every stage of a job, half of them in the sandbox. KILLS sets how many, SEED which.
// KEEP_FAULTS names a folder that gets a copy of a team with a fault.
import { runKillStorm } from '../job/kill-storm.js';

const KILLS = Number(process.env.KILLS ?? 1000);
const SEED = Number(process.env.SEED ?? 1);

export default async function bench() {
  const rows = [];
  for (const isConfined of [false, true]) {
    const kills = KILLS / 2;
    const seed = SEED * 2 + Number(isConfined);
    const { faults, met, stories, finished } = await runKillStorm({ kills, isConfined, seed });
    const name = `3 members with 2 slots, ${isConfined ? 'confined' : 'unconfined'}, ${kills} kills`;
    const stages = Object.entries(met);
    rows.push(
      {
        name,
        measured: `${faults.length} faults in ${stories} stories, with ${finished} finished agent runs ${faults.map((fault) => JSON.stringify(fault)).join('\n')}`,
        mark: 'nothing lost, no step twice, no gate passed, no outcome paid twice',
        met: faults.length === 0,
      },
      {
        name: `${name}, jobs hit`,
        measured: stages.map(([stage, count]) => `${stage} ${count}`).join(', '),
        mark: 'every stage',
        met: stages.every(([, count]) => count > 0),
      },
    );
  }
  return rows;
}
