import { setTimeout as delay } from 'node:timers/promises';
import { Sandbox, waitFor } from '../helpers/sandbox.js';
import { workingTeam } from '../helpers/working-team.js';

/** Two hats and no gate, so that the members alone can finish a story. */
const PROCESS = `
kinds: { story: build }
dispatch: [review]
max_failures: 100 # Kills may hit one step many times.
statuses:
  build: { hat: dev_implementer, outcomes: { done: review } }
  review: { hat: dev_code_reviewer, outcomes: { approved: done } }
`;

export function randomFrom(seed) {
  let state = seed;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

/**
 * Has member processes finish stories on one bare remote. A kill follows a random number of agent
 * starts, after a random delay, and comes with a person's comment. The first victim stays dead.
 * Returns the time from the first agent to the last story, and all that went wrong.
 */
export async function runCrowd(options) {
  const { members: count, stories, slots = 1, kills = 0, stepSeconds = 0, seed = 1 } = options;
  const box = new Sandbox();
  const names = Array.from({ length: count }, (_, index) => `dev-${index + 1}`);
  const config = { claim_timeout_seconds: kills > 0 ? 5 : 300 };
  const team = await workingTeam(box, {
    members: names,
    process: PROCESS,
    config,
    memberYml: { slots },
  });
  // Members take turns at a path. At a URL they race, as they do at a server.
  if (kills > 0) box.git('team', 'remote', 'set-url', 'origin', `file://${box.path('home.git')}`);
  team.plan(`report "$BOTMINTER_HAT was here."; sleep ${stepSeconds}`);
  const runs = new Map(names.map((name) => [name, team.launch(name)]));
  await waitFor('all members to scan', () =>
    names.every((name) => box.exists(`workspace-${name}/poll-log.txt`)),
  );
  const numbers = Array.from({ length: stories }, (_, index) => index + 1);
  box.commit('team', Object.fromEntries(numbers.map(storyFile)));
  box.git('team', 'push', '-q');
  await waitFor('the first agent', () => team.calls().length > 0);
  const began = performance.now();

  const random = randomFrom(seed * 7919);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const moments = Array.from({ length: kills }, () => 1 + Math.floor(random() * stories * 1.5));
  const comments = [];
  for (const moment of moments.sort((a, b) => a - b)) {
    await waitFor('agents', () => team.calls().length >= moment, 600_000);
    await delay(random() * 300);
    const name = pick([...runs.keys()]);
    runs.get(name).child.kill('SIGKILL');
    await runs.get(name).done;
    if (comments.length === 0) runs.delete(name);
    else runs.set(name, team.launch(name));
    comments.push([pick(numbers), `Remark ${comments.length}`]);
    await team.human.comment(...comments.at(-1));
  }
  const isFinished = async () => {
    if (team.calls().length < stories * 2) return false;
    await delay(250);
    const closed = box.git('home.git', 'log', '--format=%s', '--grep=^Close #', 'main');
    return closed.split('\n').filter(Boolean).length >= stories;
  };
  await waitFor('every story', isFinished, 100_000 + stories * 10_000);
  const ms = performance.now() - began;
  const claims = () => box.git('home.git', 'for-each-ref', 'refs/botminter/claims');
  await waitFor('the claims to go', () => delay(250).then(() => claims() === ''));
  const faults = await faultsOn(team.board, numbers, comments);
  const calls = team.calls().length;
  await box.dispose();
  return { ms, faults, calls };
}

function storyFile(number) {
  const head = `number: ${number}\ntitle: Story ${number}\nstate: open\nlabels: [kind/story, status/build]`;
  return [`.github-sim/issues/${number}.md`, `---\n${head}\n---\n\nDo it.\n`];
}

async function faultsOn(board, numbers, comments) {
  const faults = [];
  for (const number of numbers) {
    const issue = await board.issue(number);
    const found = {
      place: `${issue.state} ${issue.status}`,
      steps: issue.comments
        .filter(({ note }) => note && note.from)
        .map(({ body }) => body.split('\n')[0]),
      remarks: issue.comments.filter(({ note }) => !note).map(({ body }) => body),
    };
    const wanted = {
      place: 'closed done',
      steps: ['dev_implementer was here.', 'dev_code_reviewer was here.'],
      remarks: comments.filter(([on]) => on === number).map(([, text]) => text),
    };
    if (JSON.stringify(found) !== JSON.stringify(wanted)) faults.push({ number, ...found });
  }
  return faults;
}
