import { systemClock, utcStamp } from '../../support/clock.js';
import type { HomeClone } from '../../support/git/home-clone.js';
import {
  type ClaimRecord,
  claimRef,
  fetchClaims,
  type Outcome,
  swapClaim,
} from './claim-record.js';

const RENEWALS_PER_TIMEOUT = 5;

export function renewalInterval(timeoutMs: number): number {
  return timeoutMs / RENEWALS_PER_TIMEOUT;
}

/** A claim as this member last wrote it. It is plain JSON, so that another process can go on. */
interface Hold {
  record: ClaimRecord;
  commit: string;
}

type News = Pick<ClaimRecord, 'isRunning'>;

/** A claim of this member. Every write is a compare-and-swap, so it also proves the claim. */
export class HeldClaim {
  private readonly doubt = new AbortController();
  private confirmedAt = performance.now();
  private lastWrite: Promise<unknown> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private isGone = false;
  /** Goes into every write, since the one that it came with may fail. */
  private readonly news: News = {};

  constructor(
    private readonly clone: HomeClone,
    public hold: Hold,
  ) {}

  /** Aborts once another member has the issue, or may have it because no renewal got through. */
  get signal(): AbortSignal {
    return this.doubt.signal;
  }

  /** Renews in the background, on real time, until `stopRenewing` or `release`. */
  startRenewing(): this {
    const { timeoutMs } = this.hold.record;
    let isBusy = false;
    this.timer ??= setInterval(() => {
      if (isBusy) return;
      isBusy = true;
      void this.renew()
        .catch(() => {
          if (performance.now() - this.confirmedAt >= timeoutMs) this.doubt.abort();
        })
        .finally(() => (isBusy = false));
    }, renewalInterval(timeoutMs)).unref();
    return this;
  }

  async stopRenewing(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    await this.lastWrite;
  }

  /** False if the claim is lost. */
  renew(news: News = {}): Promise<boolean> {
    Object.assign(this.news, news);
    return this.write({});
  }

  /** Makes an outcome count. False if the claim is lost, and then it does not. */
  commitTo(outcome: Outcome): Promise<boolean> {
    return this.write({ outcome });
  }

  async release(): Promise<void> {
    await this.stopRenewing();
    const ref = claimRef(this.hold.record.issue);
    await this.whileOurs(() => this.clone.swapRef(ref, this.hold.commit, undefined));
    this.isGone = true;
  }

  private write(changes: Partial<ClaimRecord>): Promise<boolean> {
    const written = this.lastWrite.then(() =>
      this.whileOurs(async () => {
        const { record: old, commit: expected } = this.hold;
        const renewedAt = utcStamp(systemClock.now());
        const record = { ...old, ...this.news, ...changes, renewedAt, beat: old.beat + 1 };
        const startedAt = performance.now();
        const commit = await swapClaim(this.clone, expected, record);
        if (commit === undefined) return false;
        this.hold = { record, commit };
        this.confirmedAt = startedAt;
        return true;
      }),
    );
    this.lastWrite = written.catch(() => undefined);
    return written;
  }

  /** A swap also fails when another process of this member has renewed the claim meanwhile. */
  private async whileOurs(swap: () => Promise<boolean>): Promise<boolean> {
    while (!this.isGone) {
      if (await swap()) return true;
      const ref = claimRef(this.hold.record.issue);
      const commit = (await this.clone.listRefs(ref)).get(ref);
      const [record] = await fetchClaims(this.clone, commit ? [commit] : []);
      if (commit && record?.id === this.hold.record.id) this.hold = { record, commit };
      else this.isGone = true;
    }
    this.doubt.abort();
    return false;
  }
}
