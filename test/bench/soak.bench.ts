// An idle member at one cycle a minute on a jumping clock. With a remote home each cycle runs git,
// so that soak is a tenth as long unless SOAK_REMOTE_CYCLES says otherwise.
import { join } from 'node:path';
import { ASSISTANT, WORKSPACE } from '../helpers/member.js';
import { Sandbox } from '../helpers/sandbox.js';
import { mintTeam } from '../helpers/team.js';

async function soak(name, cycles, remote?) {
  const box = new Sandbox();
  await mintTeam(box, { remote });
  const env = {
    SOAK_CYCLES: String(cycles),
    SOAK_WORKSPACE: box.path(WORKSPACE),
    SOAK_REMOTE: remote && box.path(remote),
  };
  const args = ['--expose-gc', join(import.meta.dirname, 'soak-member.js'), 'launch', ASSISTANT];
  const { code, stdout, stderr } = await box.spawn(process.execPath, args, { cwd: 'team', env })
    .done;
  const samples = [...stdout.matchAll(/^sample (.*)$/gm)].map(([, json]) => JSON.parse(json));
  if (code !== 0 || stderr || samples.length !== 10) throw new Error(`The soak failed:\n${stderr}`);

  const row = (key, label, mark, holds) => {
    const values = samples.map((sample) => sample[key]);
    const [early, late] = [values.slice(0, 5), values.slice(5)].map((half) => Math.max(...half));
    return {
      name: `${name}, ${cycles} cycles, ${label}`,
      measured: values.join(' '),
      mark,
      met: holds(early, late),
    };
  };
  const level = (slack) => (early, late) => late <= early * slack;
  return [
    row('heap', 'heap in kB', 'second half within 10% of the first', level(1.1)),
    row('files', 'open files', 'no growth', level(1)),
    row('children', 'child processes', 'none between cycles', (early, late) => early + late === 0),
    row('disk', 'workspace in kB', 'second half within 25% of the first', level(1.25)),
    ...(remote
      ? [row('remote', 'remote in kB', 'second half within 10% of the first', level(1.1))]
      : []),
  ];
}

export default async function bench() {
  const remoteCycles = Number(process.env.SOAK_REMOTE_CYCLES ?? 10_000);
  return [
    ...(await soak('folder home', 100_000)),
    ...(await soak('remote home', remoteCycles, 'home.git')),
  ];
}
