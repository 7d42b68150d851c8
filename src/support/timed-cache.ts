import { type Clock, steadyNow } from './clock.js';

/** A map whose entries last for a time. */
export class TimedCache<Key, Value> {
  /** In the order in which they were set. */
  private readonly entries = new Map<Key, { value: Value; until: number }>();

  constructor(
    private readonly clock: Pick<Clock, 'now'>,
    private readonly lastsMs: number,
  ) {}

  get(key: Key): Value | undefined {
    const entry = this.entries.get(key);
    return entry && steadyNow(this.clock) < entry.until ? entry.value : undefined;
  }

  /** Also drops the oldest entries that have run out, so that weeks of new keys take no room. */
  set(key: Key, value: Value, lastsMs = this.lastsMs): Value {
    const now = steadyNow(this.clock);
    this.entries.delete(key);
    for (const [old, { until }] of this.entries) {
      if (now < until) break;
      this.entries.delete(old);
    }
    this.entries.set(key, { value, until: now + lastsMs });
    return value;
  }

  delete(key: Key): void {
    this.entries.delete(key);
  }
}
