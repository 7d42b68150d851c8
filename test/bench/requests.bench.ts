// The whole first request of each shipped hat, as the real Claude Code sends it to a fake model.
import which from 'which';
import { FakeModel } from '../fakes/model.js';
import { Sandbox } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';

const MARK = 47_000;

/** In the order in which the provider's cache reads it. */
const asCached = ({ tools, system, messages }) =>
  Buffer.from(JSON.stringify([tools, system, messages]));

export default async function bench() {
  if (!which.sync('claude', { nothrow: true })) {
    return [{ name: 'first requests', measured: 'not run: claude is not on PATH' }];
  }
  const model = await FakeModel.start(({ prompt, step }) => {
    if (step > 0) return { text: 'Done.' };
    const [emit] = /ralph emit outcome\.(done|approved)/.exec(prompt);
    return { bash: `echo $BOTMINTER_HAT >>work.txt; echo Done. >"$BOTMINTER_REPORT"; ${emit}` };
  });
  const box = new Sandbox();
  Object.assign(box.env, model.env);
  const team = await workingTeam(box, {
    project: { checks: ['true'] },
    cli: { backend: 'claude' },
  });
  await team.human.file({ kind: 'story', title: 'Greet', body: 'greet.sh prints hello.' });
  await team.once();
  await model.close();

  const requests = model.conversations;
  const sizes = requests.map(({ text }) => Buffer.byteLength(text));
  const [first, ...others] = requests.map(({ body }) => asCached(body));
  const shared = first.findIndex((byte, at) => others.some((other) => other[at] !== byte));
  const largest = Math.max(...sizes);
  const hats = requests.map(({ prompt }) => /You wear the (.+?) hat/.exec(prompt)[1]);
  return [
    ...hats.map((hat, index) => ({
      name: hat,
      measured: `${sizes[index]} bytes`,
      mark: `at most ${MARK}`,
      met: sizes[index] <= MARK,
    })),
    { name: 'together', measured: `${sizes.reduce((sum, size) => sum + size)} bytes` },
    { name: 'tools described', measured: requests[0].tools.join(', ') },
    {
      name: 'the start that all have in common',
      measured: `${shared} bytes, ${Math.round((100 * shared) / largest)}% of the largest`,
    },
  ];
}
