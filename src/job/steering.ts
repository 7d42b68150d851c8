import { cursorAtEnd } from '../loop/events/reader.js';
import { describeSteers } from '../process/briefing.js';
import type { Job } from '../process/next.js';
import { type NewSteers, steersSince, withSteers } from '../process/steer.js';
import type { View } from '../process/view.js';
import { renderPrompt } from '../run/prompt.js';
import type { Steers } from '../run/steers.js';
import { isPlainPath } from '../support/agent-files.js';
import { renderTemplate } from '../support/template.js';
import { asData } from './issue-prompt.js';
import type { JobContext } from './job-context.js';

/** Carries steers from the scan to one job's agent. They stay on the board, so it need not last. */
export class Steering {
  private view: View | undefined;
  private bell = new AbortController();

  /** `view` has steers that the job's hat has yet to get. */
  offer(view: View): void {
    this.view = view;
    this.bell.abort();
  }

  /** For `runHat`. */
  of(context: JobContext): Steers {
    const signal = (): AbortSignal => this.bell.signal;
    return {
      get signal() {
        return signal();
      },
      take: () => this.tell(context),
    };
  }

  /** The job is saved as having them, in one write with the place from which an outcome counts. */
  private async tell({ setup, folder, progress }: JobContext): Promise<string | undefined> {
    const { job, started } = progress.work;
    if (!started) return undefined;
    const file = folder.eventsFile(started);
    const cursor = (await isPlainPath(folder.dir, file)) ? cursorAtEnd(file) : started.cursor;
    const text = await renderTemplate(setup.ctx, 'prompts/work/steered.md');
    const steers = this.take(job);
    progress.save({ job: withSteers(job, steers), started: { ...started, cursor } });
    setup.ctx.report.info(`#${job.issue.number} ${job.hat} is steered.`);
    return renderPrompt([
      { title: 'You were interrupted', scope: 'process', text },
      asData(describeSteers([...steers.above, ...steers.own])),
    ]);
  }

  private take(job: Job): NewSteers {
    this.bell = new AbortController();
    return this.view ? steersSince(this.view, job) : { own: [], above: [] };
  }
}
