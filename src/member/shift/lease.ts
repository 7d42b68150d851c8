import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Context } from '../../support/context.js';
import { formatDuration } from '../../support/duration.js';
import { shortHash } from '../../support/hash.js';
import { HomeClone } from '../../support/git/home-clone.js';
import { oneLine } from '../../support/text.js';
import type { Workspace } from '../../workspace/workspace.js';
import { LEASE_MS, leasedShift, readLocalRecord, type ShiftRecord } from './record.js';
import { fetchSnapshot, STATE_REFS, takeSnapshot } from './snapshot.js';

/** The name under which a workspace holds the lease. A copy or an emptied one gets another. */
export function holderName(workspaceDir: string, local: ShiftRecord | undefined): string {
  const prefix = shortHash(`${hostname()}\n${workspaceDir}`);
  return local?.holder.startsWith(prefix) ? local.holder : `${prefix}-${randomUUID()}`;
}

/** Where a record says that a member is running, unless that is in the workspace `holder`. */
export function otherHolderIn(
  record: ShiftRecord | undefined,
  holder: string,
  now: number,
): string | undefined {
  const shift = record && record.holder !== holder ? leasedShift(record, now) : undefined;
  const lapse = `if it has died, its lease lapses within ${formatDuration(LEASE_MS)}`;
  return shift && `on ${oneLine(shift.host)} (since ${oneLine(shift.began)}; ${lapse})`;
}

/** Where a member is running, if another workspace holds its lease. */
export async function otherLeaseHolder(
  ctx: Context,
  workspace: Workspace,
): Promise<string | undefined> {
  if (!workspace.home.isRemote) return undefined;
  const saved = await fetchSnapshot(await HomeClone.open(ctx, workspace), workspace.member);
  const holder = holderName(workspace.dir, await readLocalRecord(workspace.dir));
  return otherHolderIn(saved?.record, holder, ctx.clock.now());
}

/** A member's state ref at a remote home. Whoever replaced it last holds the member. */
export class Lease {
  constructor(
    private readonly ctx: Context,
    private readonly workspace: Workspace,
    private readonly clone: HomeClone,
    private commit: string | undefined,
  ) {}

  /** Replaces the saved state. False if another workspace has taken the member. */
  async save(record: ShiftRecord): Promise<boolean> {
    const { ctx, clone, workspace } = this;
    const ref = STATE_REFS + workspace.member;
    const next = await takeSnapshot(ctx, clone, workspace.dir, record);
    while (!(await clone.swapRef(ref, this.commit, next))) {
      // The ref also moves when a save of ours landed unconfirmed, or someone deleted it.
      const actual = await fetchSnapshot(clone, workspace.member);
      if (actual && actual.record?.holder !== record.holder) return false;
      this.commit = actual?.commit;
    }
    this.commit = next;
    return true;
  }
}
