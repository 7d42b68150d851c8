import type { HatResult, LoopEvent } from '../../loop/supervisor.js';
import { UserError } from '../../support/errors.js';
import { own } from '../../support/own.js';
import type { Scanner, ScannerSetup } from '../scanner.js';
import { Claims } from '../claims/claims.js';
import { Jobs } from './jobs.js';
import { Merger } from '../code/merger.js';
import { Planner } from '../planner.js';
import { Projects } from '../code/projects.js';
import { Revisions } from '../revisions.js';
import { Scan } from '../scan.js';

/** The scanner of a team that has a process.yml. */
export function openWorker(setup: ScannerSetup): Scanner {
  const { ctx, clone, member, teamConfig } = setup;
  const planner = new Planner(setup);
  const projects = new Projects(setup);
  const claims = new Claims(clone, member, teamConfig.claim_timeout_seconds * 1000);
  const jobs = new Jobs(setup, planner, projects);
  const revisions = new Revisions(setup, projects);
  const crew = { setup, planner, claims, jobs, revisions, merger: new Merger(setup, projects) };

  const postpone = (error: unknown): void => {
    if (!(error instanceof UserError)) throw error;
    claims.lookForOwn();
    ctx.report.warn(`${error.message} The work is kept, and the next scan goes on with it.`);
  };

  async function conclude(hat: string, result: HatResult): Promise<LoopEvent[] | undefined> {
    if (!(await jobs.awaits(hat))) return undefined;
    await jobs.finish(result).then((line) => ctx.report.info(line ?? ''), postpone);
    const [topic] = own(setup.hats, setup.memberConfig.scanner)?.triggers ?? [];
    return topic === undefined ? [] : [{ topic, payload: '' }];
  }

  return {
    scan: (head, mayDispatch) =>
      new Scan(crew).run(head, mayDispatch).catch((error: unknown) => {
        claims.lookForOwn();
        throw error;
      }),
    prepare: (hat, events, isByHand) => jobs.prepare(hat, events, isByHand),
    conclude,
    close: () => jobs.close().catch(postpone),
  };
}
