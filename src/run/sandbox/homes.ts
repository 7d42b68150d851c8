import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { removeAll } from '../../support/agent-files.js';
import type { Sandbox } from '../../support/context.js';
import { shortHash } from '../../support/hash.js';
import type { RunRecord } from '../../history/run-record.js';

type Kind = RunRecord['kind'];

/** Where package managers keep what they have fetched. An agent's settings and notes do not last. */
export const CACHES = [
  ...['.cache', '.npm', '.yarn', '.bun', '.local', 'go', '.cargo', '.rustup'],
  ...['.m2', '.gradle', '.ivy2', '.nuget', '.gem', '.pub-cache'],
];

/** The private home of the agents, the setups or the checks that run in a folder. No kind sees another's. */
export function homeOf({ stateDir }: Sandbox, kind: Kind, folder: string): string {
  return join(stateDir, `${kind}-${shortHash(folder)}`);
}

/** What a run has as /tmp and /var/tmp. A folder has one run at a time. */
export function tmpOf({ stateDir }: Sandbox, root: string): string {
  return join(stateDir, 'tmp', shortHash(root));
}

/** Deletes what killed runs had in /tmp. Only while none is under way. */
export async function clearTmp(sandbox: Sandbox | undefined): Promise<void> {
  if (sandbox) await removeAll(join(sandbox.stateDir, 'tmp'));
}

/** Checks run an agent's code, so theirs starts empty: nothing that they leave can make later ones pass. */
export async function resetHome(sandbox: Sandbox, kind: Kind, folder: string): Promise<void> {
  const home = homeOf(sandbox, kind, folder);
  if (kind === 'check') await removeAll(home);
  await mkdir(home, { recursive: true, mode: 0o700 });
  if (kind !== 'agent') return;
  for (const name of await readdir(home)) {
    if (!CACHES.includes(name)) await removeAll(join(home, name));
  }
}
