import { withAnySignal } from '../support/signals.js';

/** New words for an agent that is at work. */
export interface Steers {
  /** Aborts when there are some. After `take`, it is a new one. */
  readonly signal: AbortSignal;
  /** They come as a part of a prompt. Undefined if the agent may not go on. */
  take(): Promise<string | undefined>;
}

/** One of the processes of a run. */
interface Leg {
  /** The first prompt, and all words since. */
  prompt: string;
  /** Those of them that no earlier process was given. */
  news: string;
  signal: AbortSignal;
}

/**
 * Ends an agent's process for each steer, and starts another in the same folder. To its record, its
 * budget and its sandbox, they are all one run.
 */
export async function untilUnsteered<End extends { isOutOfBudget?: boolean }>(
  run: { prompt: string; signal?: AbortSignal | undefined; steers?: Steers | undefined },
  start: (leg: Leg) => Promise<End>,
): Promise<End> {
  const { steers } = run;
  let { prompt } = run;
  let end: End | undefined;
  for (;;) {
    const news = steers?.signal.aborted ? await steers.take() : undefined;
    if (end && news === undefined) return end;
    if (news !== undefined) prompt += `\n${news}`;
    end = await withAnySignal([run.signal, steers?.signal], (signal) =>
      start({ prompt, news: news ?? '', signal }),
    );
    if (run.signal?.aborted || end.isOutOfBudget) return end;
  }
}
