const START = /^=== (?:RUN|CONT|NAME|PAUSE) +(\S*)/;
const RESULT = /^\s*--- (PASS|SKIP|FAIL): (\S+)/;
/** What ends a test that gets no result. */
const CRASH = /^(panic: |fatal error: |exit status \d|FAIL\b)/;
const FIRST_LINES = 4;
const LAST_LINES = 8;
const MAX_TESTS = 2000;

/**
 * Keeps what Go's tests log apart, and hands on only that of the ones that fail. With `-v` a test's
 * log comes before its result, and a passing one's looks the same.
 */
export class GoTestLogs {
  private readonly logs = new Map<string, string[]>();
  private current: string | undefined;
  /** The result of `current`, if it has failed. Without `-v`, its log comes after that. */
  private result: string | undefined;

  constructor(private readonly onFailure: (result: string | undefined, log: string[]) => void) {}

  /** False for a line that belongs to no test. */
  take(line: string): boolean {
    const started = START.exec(line)?.[1];
    const [, verdict, name = ''] = RESULT.exec(line) ?? [];
    if (started !== undefined || verdict !== undefined) {
      if (this.result !== undefined) this.close();
      this.current = (started ?? name) || undefined;
      if (verdict === 'FAIL') this.result = line;
      else if (verdict !== undefined) this.forget();
      return true;
    }
    if (this.current === undefined) return false;
    if (CRASH.test(line) || (this.result !== undefined && /^\S/.test(line))) {
      this.close();
      return false;
    }
    if (line.trim() !== '') this.hold(this.current, line);
    return true;
  }

  /** Hands on the test that has failed or is still running. */
  close(): void {
    if (this.current !== undefined) this.onFailure(this.result, this.logs.get(this.current) ?? []);
    this.forget();
  }

  private forget(): void {
    this.logs.delete(this.current ?? '');
    this.current = undefined;
    this.result = undefined;
  }

  private hold(name: string, line: string): void {
    const log = this.logs.get(name) ?? [];
    this.logs.set(name, log);
    if (log.push(line) > FIRST_LINES + 1 + LAST_LINES) log.splice(FIRST_LINES, 2, '…');
    const [oldest = ''] = this.logs.keys();
    if (this.logs.size > MAX_TESTS) this.logs.delete(oldest);
  }
}
