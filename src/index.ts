// The bundle's exports. Each entry point loads on demand, so that the CLI never pays for the Action.
import { quickEmit } from './cli/quick-emit.js';
import type { Clock } from './support/clock.js';

/** `dist` is the folder that holds the bundle. */
export async function runCli(dist: string, clock?: Clock): Promise<void> {
  if (quickEmit(clock)) return;
  const { main } = await import('./cli/main.js');
  await main(dist, clock);
}

export async function runAction(dist: string): Promise<void> {
  const { main } = await import('./action/main.js');
  await main(dist);
}

export async function runPost(dist: string): Promise<void> {
  const { post } = await import('./action/main.js');
  await post(dist);
}

export async function runConfined(): Promise<void> {
  const { confined } = await import('./cli/confined.js');
  await confined();
}
