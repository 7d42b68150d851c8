import { hostname } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import { spendOfDay } from '../../run/spend.js';
import { DAY_MS, steadyNow, systemClock, utcStamp } from '../../support/clock.js';
import type { Context } from '../../support/context.js';
import { describeFailure } from '../../support/errors.js';
import type { HomeClone } from '../../support/git/home-clone.js';
import { TEAM_FORMAT } from '../../team/team-format.js';
import { pushWorkspace } from '../../workspace/history.js';
import type { Workspace } from '../../workspace/workspace.js';
import { holderName, Lease, otherHolderIn } from './lease.js';
import {
  type Activity,
  leasedShift,
  readLocalRecord,
  shiftRecordFile,
  SAVE_EVERY_MS,
  type ShiftEntry,
  type ShiftRecord,
} from './record.js';
import { fetchSnapshot, restoreSnapshot } from './snapshot.js';

const KEPT_SHIFTS = 500;
const LOOK_EVERY_MS = 30_000;

/** One shift of a member: it keeps the record, and where the home is a remote, the lease. */
export class Shift {
  /** Aborts when another workspace has taken the member over. */
  readonly lost = new AbortController();
  /** More to do with each save. */
  alsoSave: (() => Promise<void>) | undefined;
  private readonly over = new AbortController();
  private queue = Promise.resolve();
  private savedAt: number;
  private tidiedAt: number;

  private constructor(
    private readonly ctx: Context,
    private readonly workspace: Workspace,
    private readonly clone: HomeClone,
    private readonly record: ShiftRecord,
    private readonly lease: Lease | undefined,
  ) {
    this.savedAt = ctx.clock.now();
    this.tidiedAt = steadyNow(ctx.clock);
  }

  /** Begins a shift, or returns the words for where the member is running already. */
  static async begin(
    ctx: Context,
    workspace: Workspace,
    clone: HomeClone,
    kind: Pick<ShiftEntry, 'mode' | 'place' | 'isConfined' | 'sandboxProblem'>,
  ): Promise<Shift | string> {
    const local = await readLocalRecord(workspace.dir);
    const holder = holderName(workspace.dir, local);
    const { isRemote } = workspace.home;
    const saved = isRemote ? await fetchSnapshot(clone, workspace.member) : undefined;
    const isOthers = saved !== undefined && saved.record?.holder !== holder;
    const rival = otherHolderIn(saved?.record, holder, ctx.clock.now());
    if (rival) return rival;
    if (isOthers) await restoreSnapshot(clone, workspace.dir, saved);

    const began = utcStamp(ctx.clock.now());
    const earlier = (isOthers ? saved.record : local)?.shifts ?? [];
    const entry = { began, ...kind, host: hostname(), format: TEAM_FORMAT };
    const shifts = [...earlier, entry].slice(-KEPT_SHIFTS);
    const record = { holder, savedAt: began, shifts, spentUsd: 0 };
    const lease = isRemote ? new Lease(ctx, workspace, clone, saved?.commit) : undefined;
    const shift = new Shift(ctx, workspace, clone, record, lease);
    if (!(await shift.takeLease(local))) return 'on another machine';
    void shift.keepSaving();
    return shift;
  }

  /** The shift that a member left open in this workspace, or ended and could not save. */
  static async abandoned(
    ctx: Context,
    workspace: Workspace,
    clone: HomeClone,
  ): Promise<Shift | undefined> {
    const record = await readLocalRecord(workspace.dir);
    if (!record || record.isSettled) return undefined;
    const lease = workspace.home.isRemote ? new Lease(ctx, workspace, clone, undefined) : undefined;
    return new Shift(ctx, workspace, clone, record, lease);
  }

  get activity(): Activity | undefined {
    return this.record.activity;
  }

  /** False once saves have failed for so long that another workspace may take over. */
  get isSecure(): boolean {
    const saved = { ...this.record, savedAt: utcStamp(this.savedAt) };
    return !this.lease || leasedShift(saved, this.ctx.clock.now()) !== undefined;
  }

  /** Notes the hat that is at work in the workspace, for `status`. A job's is in its claim. */
  note(hat: string | undefined): Promise<void> {
    const since = utcStamp(this.ctx.clock.now());
    this.record.activity = hat === undefined ? undefined : { hat, since };
    return this.inTurn(() => this.writeRecord());
  }

  /** Notes how the sandbox stands, for `status`. A change is saved at once, as it may want a person. */
  async noteSandbox(state: Pick<ShiftEntry, 'isConfined' | 'sandboxProblem'>): Promise<void> {
    const shift = this.record.shifts.at(-1);
    if (!shift || isDeepStrictEqual(shift, { ...shift, ...state })) return;
    Object.assign(shift, state);
    await this.inTurn(() => this.save());
  }

  saveIfDue(): Promise<void> {
    return this.inTurn(async () => {
      const now = this.ctx.clock.now();
      if (this.over.signal.aborted) return;
      if (Math.abs(now - this.savedAt) >= SAVE_EVERY_MS) await this.saveAll();
      if (steadyNow(this.ctx.clock) - this.tidiedAt < DAY_MS) return;
      this.tidiedAt = steadyNow(this.ctx.clock);
      await this.clone.tidy();
    });
  }

  /** Saves the state and frees the lease. */
  end(reason: string): Promise<void> {
    this.over.abort();
    return this.inTurn(async () => {
      const shift = this.record.shifts.at(-1);
      if (shift && shift.ended === undefined) {
        Object.assign(shift, { ended: utcStamp(this.ctx.clock.now()), reason });
      }
      this.record.activity = undefined;
      await this.saveAll().finally(() => this.clone.refs.flush());
      this.writeRecord({ ...this.record, isSettled: true });
    });
  }

  /** A shift that does not get the lease has not happened, so the record goes back to `before`. */
  private async takeLease(before: ShiftRecord | undefined): Promise<boolean> {
    let isTaken = false;
    try {
      await this.save();
      return (isTaken = !this.lost.signal.aborted);
    } finally {
      if (!isTaken && before) this.writeRecord(before);
      else if (!isTaken) shiftRecordFile(this.workspace.dir).remove();
    }
  }

  /** A hat can run for an hour, and the lease must not lapse meanwhile. */
  private async keepSaving(): Promise<void> {
    while (!this.over.signal.aborted) {
      await systemClock.sleep(LOOK_EVERY_MS, this.over.signal);
      await this.saveIfDue();
    }
  }

  /** The workspace's branch is merged, never forced, so it is pushed even if the lease is lost. */
  private async saveAll(): Promise<void> {
    const saves = await Promise.allSettled([
      this.save(),
      pushWorkspace(this.ctx, this.workspace),
      this.alsoSave?.(),
    ]);
    for (const save of saves) if (save.status === 'rejected') throw save.reason;
  }

  private async save(): Promise<void> {
    const now = this.ctx.clock.now();
    this.record.savedAt = utcStamp(now);
    Object.assign(this.record, await spendOfDay(this.workspace.dir, now));
    this.writeRecord();
    if (this.lease && !(await this.lease.save(this.record))) this.lost.abort();
    this.savedAt = now;
  }

  private writeRecord(record = this.record): void {
    shiftRecordFile(this.workspace.dir).write(record);
  }

  /** One write at a time. One that fails is tried again at the next chance. */
  private inTurn(work: () => Promise<void> | void): Promise<void> {
    return (this.queue = this.queue.then(work).catch((error: unknown) => {
      this.ctx.report.warn(`Could not save the member's state: ${describeFailure(error)}`);
    }));
  }
}
