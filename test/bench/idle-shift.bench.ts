import { pullTeam } from '../project/review/pull-team.js';

const [FEW, MANY] = [5, 50];

/** Each shift is a new process, with no ETag. Every issue has a pull request with green CI. */
export default async function bench() {
  const team = await pullTeam({ memberYml: { slots: 4 } });
  const { github, pulls } = team;
  // So many stories take more than an hour's quota, and the fake's hour never ends.
  for (const token of github.tokens.values()) token.limit = 100_000;
  let filed = 1;
  const idleShiftWith = async (count) => {
    while (filed < count) await team.human.file({ kind: 'story', title: `Story ${++filed}` });
    await team.once();
    const asked = pulls.list().filter(({ reviewers }) => reviewers.length > 0);
    if (asked.length !== count) throw new Error(`Only ${asked.length} pull requests wait.`);
    for (const { head } of asked) team.job('test', 'success', '', head);
    const before = github.spent;
    await team.once();
    return github.spent - before;
  };
  const [few, many] = [await idleShiftWith(FEW), await idleShiftWith(MANY)];
  return [
    {
      name: `quota of an idle --once shift with ${MANY} issues at gates, against ${FEW}`,
      measured: `${many} points against ${few}: ${(many / few).toFixed(1)}×`,
      mark: 'at most 2×',
      met: many <= 2 * few,
    },
  ];
}
