/** Cuts the dispatch loop's wait short. Whoever has news for the next scan rings it. */
export class Alarm {
  private controller = new AbortController();

  readonly ring = (): void => this.controller.abort();

  /** Aborted if it has rung since the last reset. */
  get signal(): AbortSignal {
    return this.controller.signal;
  }

  reset(): void {
    this.controller = new AbortController();
  }
}
