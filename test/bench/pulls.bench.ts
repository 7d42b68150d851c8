import { setTimeout as delay } from 'node:timers/promises';
import { isWrite } from '../fakes/github/server.js';
import { scanResults } from '../helpers/member.js';
import { waitFor } from '../helpers/sandbox.js';
import { pullTeam, WORKFLOW } from '../project/review/pull-team.js';

const PULLS = 20;
const SCANS = 40;

/** A real member scans every second. Its first scan reads everything, and is not counted. */
export default async function bench() {
  const team = await pullTeam({ files: WORKFLOW, memberYml: { slots: 4 } });
  const { box, github } = team;
  for (let number = 2; number <= PULLS; number++) {
    await team.human.file({ kind: 'story', title: `Story ${number}` });
  }
  await team.once();
  for (const { head, number } of team.pulls.list()) {
    team.job('test', 'success', '', head);
    team.pulls.comment('operator', number, 'Looking at it.');
  }
  await team.once();
  const asked = team.pulls.list().filter(({ reviewers }) => reviewers.length > 0);
  if (asked.length !== PULLS) throw new Error(`Only ${asked.length} pull requests wait.`);

  const scans = () => scanResults(box, 'workspace-dev-1').length;
  const nextScan = async (last = scans()) => waitFor('a scan', () => scans() > last);
  // Lists may lag, so a board is read again for a while after each change.
  await delay(65_000);
  team.launch('dev-1');
  await nextScan();
  const first = github.requests.length;
  const costs = [];
  while (costs.length < SCANS) {
    const before = github.spent;
    await nextScan();
    costs.push(github.spent - before);
  }
  const writes = github.requests.slice(first).filter(isWrite).length;
  return [
    {
      name: `quota of an idle scan with ${PULLS} pull requests at the gate`,
      measured: `at most ${Math.max(...costs)} points, ${costs.reduce((a, b) => a + b)} in ${SCANS} scans, ${writes} writes`,
      mark: 'at most 2 points',
      met: Math.max(...costs) <= 2 && writes === 0,
    },
  ];
}
