import { cp, lstat, lutimes } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { bubblewrap } from '../run/sandbox/bubblewrap.js';
import { isPlainPath } from '../support/agent-files.js';
import type { Context } from '../support/context.js';
import { unlessMissing } from '../support/files.js';
import { runProcess } from '../support/processes.js';
import { manifestsOf } from './manifests.js';
import type { ProjectRepo } from './project-repo.js';

/** A checkout, and the folder around it that agents can write. */
interface Place {
  root: string;
  dir: string;
}

/**
 * Gives a checkout the npm packages that it lacks and that hats have installed in `lenders` since.
 * Other dependencies hold their own path, so a copy would run the lender's code.
 */
export async function borrowPackages(
  { ctx, git }: ProjectRepo,
  { commit, place, lenders }: { commit: string; place: Place; lenders: Place[] },
): Promise<void> {
  const manifests = (await manifestsOf(git, commit)).filter(
    (path) => basename(path) === 'package.json',
  );
  for (const folder of new Set(['.', ...manifests.map(dirname)])) {
    const packagesOf = ({ root, dir }: Place): Place => ({
      root,
      dir: join(dir, folder, 'node_modules'),
    });
    const own = packagesOf(place);
    if (!(await isPlainPath(own.root, own.dir))) continue;
    const since = (await unlessMissing(lstat(own.dir)))?.mtime.getTime() ?? 0;
    let newest = since;
    for (const theirs of lenders.map(packagesOf)) {
      const found = await unlessMissing(lstat(theirs.dir));
      if (!found?.isDirectory() || found.mtime.getTime() <= since) continue;
      // An install may be under way there. Then the next job tries again.
      if (await copy(ctx, theirs, own).catch(() => false))
        newest = Math.max(newest, found.mtime.getTime());
    }
    await unlessMissing(lutimes(own.dir, new Date(newest), new Date(newest)));
  }
}

async function copy(ctx: Context, from: Place, to: Place): Promise<boolean> {
  if (!ctx.sandbox) {
    await cp(from.dir, to.dir, { recursive: true, force: false, verbatimSymlinks: true });
    return true;
  }
  // The lender's agent may be at work, and can turn any folder into a link meanwhile.
  const [cwd, env] = [dirname(to.dir), { PATH: ctx.env.PATH }];
  const reach = { root: to.root, write: [cwd], read: [from.root] };
  const [command = '', ...args] = await bubblewrap(ctx, ctx.sandbox, { reach, cwd, env });
  args.push('cp', '-a', '-u', from.dir, '.');
  return (await runProcess({ command, args, cwd, env, onLine: () => undefined })).code === 0;
}
