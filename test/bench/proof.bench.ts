import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { SHORT_PROCESS } from '../job/short-process.js';

const PROBE_SECONDS = 20;
const CHECK_SECONDS = 2;

export default async function bench() {
  const box = new Sandbox();
  // One edit hangs it, and there are more than its time allows.
  const check = `sleep ${CHECK_SECONDS}; sh test/all.sh`;
  const project = { checks: [check], probe_seconds: PROBE_SECONDS };
  const team = await workingTeam(box, { process: SHORT_PROCESS, project });
  team.plan(`(cd code/app; mkdir test; for n in $(seq 10 39); do echo "n=$n" >"part-$n.sh"; done
    echo '[ -e part-11.sh ] || exit 1; [ -e part-10.sh ] || sleep 600' >test/all.sh)`);
  await team.human.file({ kind: 'story', title: 'Many parts' });
  const run = team.launch('dev-1', '--once');
  const stamps = {};
  run.child.stdout.on('data', (text) => {
    for (const words of ['Probing its checks', 'proof made'])
      if (text.includes(words)) stamps[words] ??= performance.now();
  });
  await run.done;
  const { evidence } = (await team.board.issue(1)).comments.at(-1).note.proposal;
  const { tried, possible } = evidence.find(({ type }) => type === 'probes');
  if (!evidence.some(({ type }) => type === 'tests-on-base'))
    throw new Error('No tests on the base');
  const seconds = (stamps['proof made'] - stamps['Probing its checks']) / 1000;
  const calls = team.calls().length;
  // Around each run lie a checkout and a wait for the next whole second, and a scan logs the end.
  const mark = PROBE_SECONDS + CHECK_SECONDS + 3;
  return [
    {
      name: 'agent runs for the proof of a story, beside its one hat',
      ...{ measured: calls - 1, mark: 'none', met: calls === 1 },
    },
    {
      name: `probes of ${PROBE_SECONDS} s, with a check of ${CHECK_SECONDS} s that one edit hangs`,
      measured: `${seconds.toFixed(1)} s until the log says so, for ${tried} of ${possible} edits`,
      ...{ mark: `their time, one check, and 3 s for checkouts: ${mark} s`, met: seconds <= mark },
    },
  ];
}
