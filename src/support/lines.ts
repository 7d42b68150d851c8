const NEWLINE = 0x0a;

/** Cuts a stream of bytes into lines, holding at most `limit` bytes of any one. */
export class LineSplitter {
  private pieces: Buffer[] = [];
  private length = 0;

  constructor(
    private readonly limit: number,
    /** `isCut` says that the line was longer than the limit, and the rest of it is gone. */
    private readonly onLine: (line: string, isCut: boolean) => void,
  ) {}

  /** The bytes since the last line end. */
  get unfinished(): number {
    return this.length;
  }

  push(chunk: Buffer): void {
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      this.keep(chunk.subarray(start, end));
      this.finishLine();
      start = end + 1;
    }
    this.keep(chunk.subarray(start));
  }

  /** Hands over a last line that has no line end. */
  end(): void {
    if (this.length > 0) this.finishLine();
  }

  private keep(piece: Buffer): void {
    const room = this.limit - this.length;
    if (room > 0 && piece.length > 0) this.pieces.push(piece.subarray(0, room));
    this.length += piece.length;
  }

  private finishLine(): void {
    const line = Buffer.concat(this.pieces).toString().replace(/\r$/, '');
    const isCut = this.length > this.limit;
    this.pieces = [];
    this.length = 0;
    this.onLine(line, isCut);
  }
}
