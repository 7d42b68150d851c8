/** The time from the END of one cycle to the START, at `at`, of the next. */
export interface Gap {
  at: number;
  ms: number;
}

const MAX_SAMPLES = 60;

/** Sums up any number of gaps for a chart: the longest of each equal stretch, so no spike is lost. */
export class GapSamples {
  samples: Gap[] = [];
  private stretch = 1;
  private count = 0;

  add(gap: Gap): void {
    const startsStretch = this.count++ % this.stretch === 0;
    if (startsStretch && this.samples.length === MAX_SAMPLES) this.halve();
    this.samples.push(startsStretch ? gap : longer(gap, this.samples.pop()));
  }

  private halve(): void {
    this.samples = this.samples.flatMap((gap, index, all) =>
      index % 2 === 1 ? [longer(gap, all[index - 1])] : [],
    );
    this.stretch *= 2;
  }
}

function longer(gap: Gap, earlier: Gap | undefined): Gap {
  return earlier && earlier.ms >= gap.ms ? earlier : gap;
}
