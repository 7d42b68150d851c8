import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';
import { SHORT_PROCESS } from '../job/short-process.js';
import { prover } from '../project/proof/prover.js';
import { timeMs } from './measure.js';

const PROBE_SECONDS = 30;

export default async function bench() {
  return [await modelCalls(), await probeTime()];
}

async function modelCalls() {
  const project = { checks: ['sh test/all.sh'], probe_seconds: 300 };
  const team = await workingTeam(new Sandbox(), { process: SHORT_PROCESS, project });
  team.plan('(cd code/app; mkdir test; echo n=1 >a.sh; echo ". ./a.sh" >test/all.sh)');
  await team.human.file({ kind: 'story', title: 'A story' });
  await team.once();
  const { evidence } = (await team.board.issue(1)).comments.at(-1).note.proposal;
  if (
    !evidence.some(({ tried }) => tried) ||
    !evidence.some(({ type }) => type === 'tests-on-base')
  )
    throw new Error('The request has no proof');
  const measured = team.calls().length - 1;
  return { name: "agent runs for a story's proof", measured, mark: 'none', met: measured === 0 };
}

/** There are more edits than the time allows, and each from the fourth run on hangs the check. */
async function probeTime() {
  const box = new Sandbox();
  box.git('.', 'init', '-qb', 'main', 'app');
  box.commit('app', { 'README.md': 'An app\n' });
  box.commit('app', Object.fromEntries(Array.from({ length: 30 }, (_, n) => [`${n}.sh`, 'n=1\n'])));
  const runs = box.path('runs');
  const checks = [`sleep 2; echo >>${runs}; [ $(wc -l <${runs}) -lt 4 ] || sleep 600`];
  const { code, facts, trialsOf } = await prover(box, { checks, probe_seconds: PROBE_SECONDS });
  const { from, due } = await facts();
  const trials = trialsOf(from);
  let firstMs;
  const timed = {
    read: (path) => trials.read(path),
    async run(...args) {
      const began = performance.now();
      return trials.run(...args).finally(() => (firstMs ??= performance.now() - began));
    },
  };
  const { signal } = new AbortController();
  const ms = await timeMs(() => code.proofs.prove(from.start.commit, due[0], timed, signal));
  const over = (ms - firstMs) / 1000 - PROBE_SECONDS;
  return {
    name: `probes of ${PROBE_SECONDS} s, on a check that hangs`,
    measured: `${(ms / 1000).toFixed(1)} s, of which ${(firstMs / 1000).toFixed(1)} s for the one check`,
    mark: "their time and one check's",
    met: over <= 0,
  };
}
