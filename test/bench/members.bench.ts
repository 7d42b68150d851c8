// Many members on one board. BENCH_STORIES makes both runs smaller, for a quick look.
import { runCrowd } from '../member/work/crowd.js';

const seconds = (ms) => `${(ms / 1000).toFixed(1)} s`;

export default async function bench() {
  const stories = Number(process.env.BENCH_STORIES ?? 200);
  const kills = Math.ceil(stories / 5);
  const killed = await runCrowd({ members: 8, stories, kills });

  const paced = { stories: Math.min(stories, 40), stepSeconds: 2 };
  const one = await runCrowd({ ...paced, members: 1 });
  const eight = await runCrowd({ ...paced, members: 8 });
  const speedUp = one.ms / eight.ms;
  return [
    {
      name: `8 members, ${stories} stories, ${kills} kills`,
      measured: `${killed.faults.length} faults ${killed.faults.map((fault) => JSON.stringify(fault)).join(' ')}in ${seconds(killed.ms)}, ${killed.calls} agent calls for ${stories * 2} steps`,
      mark: 'every story done, no step twice, no comment lost',
      met: killed.faults.length === 0,
    },
    {
      name: `8 members against 1, ${paced.stories} stories of two 2 s steps`,
      measured: `${speedUp.toFixed(1)}× (${seconds(eight.ms)} against ${seconds(one.ms)})`,
      mark: 'at least 5×',
      met: speedUp >= 5 && one.faults.length + eight.faults.length === 0,
    },
  ];
}
