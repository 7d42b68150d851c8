// SIGKILLs at seeded moments of the generator's commands. After each, the same command runs again
// and must leave what an undisturbed run leaves. KILLS sets how many.
import * as fs from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { faultyCommands, killAndRerun, undisturbed } from '../helpers/generator-faults.js';
import { Sandbox } from '../helpers/sandbox.js';

const KILLS = Number(process.env.KILLS ?? 180);

export default async function bench() {
  const box = new Sandbox();
  const commands = Object.entries(await faultyCommands(box));
  const rows = [];
  for (const [seed, [name, command]] of commands.entries()) {
    const wanted = Math.ceil(KILLS / commands.length);
    const clean = await undisturbed(box, command, `clean-${name}`);
    // Before a third of the way, Node is still starting. A run that ends first does not count.
    const moments = fc.sample(fc.noBias(fc.integer({ min: 330, max: 1000 })), {
      seed,
      numRuns: wanted * 5,
    });
    let [kills, recovered, ms] = [0, 0, clean.ms];
    for (const moment of moments) {
      if (kills === wanted) break;
      const killAt = (ms * moment) / 1000;
      const run = await killAndRerun(box, command, 'run', killAt);
      fs.rmSync(box.path('run'), { recursive: true });
      if (!run.wasKilled) {
        // The machine may have been busier during the undisturbed run.
        ms = killAt;
        continue;
      }
      kills++;
      if (run.error === '' && isDeepStrictEqual(run.outcome, clean.outcome)) recovered++;
      else
        console.log(
          `  ${name}, killed ${moment / 10}% of the way: ${run.error || 'another outcome'}`,
        );
    }
    rows.push({
      name: `${name}, finished by the next run`,
      measured: `${recovered} of ${kills} kills`,
      mark: `all of ${wanted}`,
      met: recovered === wanted,
    });
  }
  return rows;
}
