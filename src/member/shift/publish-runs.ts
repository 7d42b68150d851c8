import { readFile } from 'node:fs/promises';
import { listRunFiles, oldestKeptDay, RUN_REFS, type RunFile } from '../../run/run-store.js';
import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import type { HomeClone } from '../../support/git/home-clone.js';
import { isPrivateHome } from '../../team/private-home.js';
import type { TeamSync } from '../../workspace/team-sync.js';

const MAX_BYTES_A_DAY = 8 * 1024 * 1024;

/** What each member of this process has published last, so that an idle one asks nothing. */
const published = new WeakMap<TeamSync, string>();

/**
 * With `transcripts: home`, puts a member's run records, prompts and logs at the home, under one ref
 * for each day, and deletes the days that are too old.
 */
export async function publishRuns(ctx: Context, sync: TeamSync): Promise<void> {
  const { clone, workspace, state } = sync;
  if (state.teamConfig.transcripts !== 'home') return;
  const oldest = oldestKeptDay(ctx.clock.now());
  const files = (await listRunFiles(workspace.dir)).filter(
    ({ day, name }) => day >= oldest && /\.(json|gz)$/.test(name),
  );
  const version = JSON.stringify([oldest, files.map(({ name, size }) => name + String(size))]);
  if (published.get(sync) === version) return;

  const prefix = `${RUN_REFS}${workspace.member}/`;
  const refs = await clone.listRefs(`${prefix}*`);
  const isOpen = refs.size + files.length > 0 && !(await isPrivateHome(ctx, clone));
  for (const [ref, commit] of refs) {
    if (isOpen || ref.slice(prefix.length) < oldest) await clone.swapRef(ref, commit, undefined);
  }
  if (isOpen) {
    if (!published.has(sync)) {
      ctx.report.warn(
        "The team repo is public, or GitHub cannot say that it is not, so transcripts stay on this machine. Make it private and use its usual URL, or set 'transcripts: local' in botminter.yml.",
      );
    }
  } else {
    for (const day of new Set(files.map((file) => file.day))) {
      const ofDay = files.filter((file) => file.day === day);
      await publishDay(ctx, clone, { ref: prefix + day, commit: refs.get(prefix + day) }, ofDay);
    }
  }
  published.set(sync, version);
}

async function publishDay(
  ctx: Context,
  clone: HomeClone,
  { ref, commit }: { ref: string; commit: string | undefined },
  files: RunFile[],
): Promise<void> {
  await clone.fetch(commit ? [commit] : []);
  const there = commit ? await clone.objects.list(commit) : [];
  const sizes = new Map(there.map(({ path, size }) => [path, size]));
  let room = MAX_BYTES_A_DAY - there.reduce((sum, { size }) => sum + size, 0);
  const fresh = files.filter(({ name, size }) => sizes.get(name) !== size);
  const fitting = fresh.filter(({ name, size }) => name.endsWith('.json') || (room -= size) >= 0);
  if (fitting.length === 0) return;
  if (fitting.length < fresh.length) {
    ctx.report.warn(
      `${ref} is full (${MAX_BYTES_A_DAY} bytes), so later logs stay on this machine.`,
    );
  }
  const contents = new Map<string, Buffer>();
  for (const { name, path } of fitting) contents.set(name, await readFile(path));
  const next = await clone.objects.write(commit, { message: 'Add runs', files: contents });
  if (!(await clone.swapRef(ref, commit, next))) {
    throw new UserError(`${ref} has changed meanwhile. The next save publishes the runs.`);
  }
}
