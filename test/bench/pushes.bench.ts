import { setTimeout as delay } from 'node:timers/promises';
import { scanResults } from '../helpers/member.js';
import { hostedTeam, TEAM } from '../helpers/hosted-team.js';
import { Sandbox, waitFor } from '../helpers/sandbox.js';

const MEMBERS = 8;
const SLOTS = 4;
const WATCHED_MINUTES = 5;

export default async function bench() {
  return [await story('files'), await story('github'), await renewals()];
}

/** Every push that reaches the team repo, from the filing of a story until its member is idle again. */
async function story(board) {
  const box = new Sandbox();
  const team = await hostedTeam(box, { board, project: { checks: ['true'] }, cooldown: 60 });
  await team.file('Greet');
  const start = team.pushes().length;
  const env = team.github.env(team.github.addToken('operator'));
  await box.ok(['launch', 'generalist', '--once'], { cwd: 'team', env });
  if (!(await team.lastComment(1)).includes('Review requested')) throw new Error('No gate.');
  const pushes = team.pushes().slice(start);
  const ofShift = pushes.filter((refs) => refs.every((ref) => /\/(state|workspace)\//.test(ref)));
  const count = pushes.length - ofShift.length;
  await team.github.stop();
  return {
    name: `pushes to ${TEAM} for a story up to its gate, board on ${board}`,
    measured: `${count}, and ${ofShift.length} to begin and end the shift`,
    mark: 'at most 14',
    met: count <= 14,
  };
}

/** Real members on the default timeout, whose agents never finish. */
async function renewals() {
  const box = new Sandbox();
  const members = Array.from({ length: MEMBERS }, (_, index) => `dev-${index + 1}`);
  const team = await hostedTeam(box, { board: 'files', members, slots: SLOTS, cooldown: 60 });
  team.plan('exec sleep 3600');
  for (let number = 1; number <= MEMBERS * SLOTS; number++) await team.file(`Story ${number}`);
  const env = team.github.env(team.github.addToken('operator'));
  for (const [index, member] of members.entries()) {
    box.start(['launch', member], { cwd: 'team', env });
    const isBusy = () => team.calls().length === (index + 1) * SLOTS;
    await waitFor(`the hats of ${member}`, isBusy, 600_000);
  }
  await waitFor('a quiet scan', () => /under way/.test(scanResults(box, 'workspace-dev-1').at(-1)));
  const start = team.pushes().length;
  await delay(WATCHED_MINUTES * 60_000);
  const pushes = team.pushes().slice(start);
  const renewing = pushes.filter((refs) => refs.some((ref) => ref.includes('/claims/')));
  const perMinute = ({ length }) => (length / WATCHED_MINUTES).toFixed(1);
  return {
    name: `renewal pushes a minute, ${MEMBERS} members with ${SLOTS} busy slots each`,
    measured: `${perMinute(renewing)} over ${WATCHED_MINUTES} minutes, and ${perMinute(pushes)} pushes of any kind`,
    mark: 'under 6',
    met: renewing.length > 0 && renewing.length / WATCHED_MINUTES < 6,
  };
}
