import { appendFileSync, existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { steadyNow, utcStamp } from '../support/clock.js';
import type { Context, Environment } from '../support/context.js';
import { learnEnvFiles } from '../support/env-files.js';
import { describeFailure } from '../support/errors.js';
import { maskOf } from '../support/mask.js';
import { truncate } from '../support/text.js';
import type { RunRecord } from '../history/run-record.js';
import { newRunId, pruneRuns, recordFile, runPath } from './run-store.js';

const MAX_LOG_CHARS = 8 * 1024 * 1024;
const MAX_FIELD_CHARS = 500;
const FLUSH_AFTER_MS = 250;
const PRUNE_EVERY_MS = 60 * 60_000;

/** When each workspace's old runs were last deleted. */
const prunedAt = new Map<string, number>();

/** Where a run is recorded, and what the record says of its purpose. */
export interface RunPlace {
  /** The workspace that keeps the record, and the note by which orphans are found. */
  workspace: string;
  /** Leaves no record or log and prints nothing, as for the many probes of a proof. */
  isSilent?: boolean;
  about?: Partial<Pick<RunRecord, Purpose | Instructions>> | undefined;
}

type Purpose =
  'id' | 'member' | 'issue' | 'status' | 'attempt' | 'hat' | 'commits' | 'base' | 'epic';
type Instructions = 'teamCommit' | 'instructionsHash' | 'issueHash' | 'isEscalated';

/** Writes one run's record, prompt and log, with secrets masked. A failure to write ends no run. */
export class Recorder {
  readonly mask: (text: string) => string;
  private readonly record: RunRecord;
  private readonly path: string;
  private readonly cwd: string;
  private readonly lines: string[] = [];
  private room = MAX_LOG_CHARS;
  private flushed = 0;
  private timer: NodeJS.Timeout | undefined;
  private hasWarned = false;

  constructor(
    private readonly ctx: Context,
    private readonly place: RunPlace,
    start: Pick<RunRecord, 'kind' | 'hat' | 'backend' | 'command'>,
    { env, cwd }: { env: Environment; cwd: string },
  ) {
    const now = ctx.clock.now();
    const { id = newRunId(now), ...about } = place.about ?? {};
    // The run's own variables may hold secrets under other names.
    const [outer, own] = [maskOf(ctx.env), maskOf(env)];
    this.mask = (text) => own.text(outer.text(text));
    this.cwd = cwd;
    this.learnEnvFiles();
    this.path = runPath(place.workspace, id);
    this.record = {
      id,
      kind: start.kind,
      ...about,
      start: utcStamp(now),
      isConfined: ctx.sandbox !== undefined,
    };
    this.update(start);
  }

  /** The record is on disk from the start, so that a kill leaves what was known by then. */
  update(news: Partial<RunRecord>): void {
    const { record } = this;
    Object.assign(record, news);
    for (const key of ['reason', 'lastLine', 'command', 'model'] as const) {
      const text = news[key];
      if (text !== undefined) record[key] = truncate(this.mask(text), MAX_FIELD_CHARS);
    }
    this.tryToWrite(() => recordFile(this.place.workspace, record.id).write(record));
  }

  prompt(text: string): void {
    this.tryToWrite(() => writeFileSync(`${this.path}.prompt.gz`, gzipSync(this.mask(text))));
  }

  /** The log of a run that is under way, or whose botminter was killed, is a plain file. */
  log(line: string): void {
    if (this.room < 0) return;
    this.room -= line.length + 1;
    const cut = `(The log ends here, at its limit of ${MAX_LOG_CHARS} characters.)`;
    this.lines.push(`${this.room < 0 ? cut : line}\n`);
    this.timer ??= setTimeout(() => {
      const fresh = this.mask(this.lines.slice(this.flushed).join(''));
      this.tryToWrite(() => appendFileSync(`${this.path}.log`, fresh));
      this.flushed = this.lines.length;
      this.timer = undefined;
    }, FLUSH_AFTER_MS);
  }

  async close(end: Partial<RunRecord> & Required<Pick<RunRecord, 'ending'>>): Promise<RunRecord> {
    const { workspace } = this.place;
    const now = this.ctx.clock.now();
    clearTimeout(this.timer);
    this.learnEnvFiles();
    this.update({ ...end, end: utcStamp(now) });
    this.tryToWrite(() => {
      // A check's empty log says that it ran here.
      if (this.lines.length === 0 && this.record.kind === 'agent') return;
      writeFileSync(`${this.path}.log.gz`, gzipSync(this.mask(this.lines.join(''))));
      rmSync(`${this.path}.log`, { force: true });
    });
    const steady = steadyNow(this.ctx.clock);
    if (steady - (prunedAt.get(workspace) ?? -Infinity) >= PRUNE_EVERY_MS) {
      prunedAt.set(workspace, steady);
      await pruneRuns(workspace, now).catch((error: unknown) => this.warn(error));
    }
    return this.record;
  }

  /** A run may print a `.env` that it has found, made or fetched. */
  private learnEnvFiles(): void {
    learnEnvFiles(this.cwd, { isOnlyMasked: true });
  }

  private tryToWrite(write: () => void): void {
    if (this.place.isSilent) return;
    // An agent may have cleaned the folder away. If the workspace went with it, it stays away.
    if (!existsSync(this.place.workspace)) return;
    try {
      mkdirSync(dirname(this.path), { recursive: true });
      write();
    } catch (error) {
      this.warn(error);
    }
  }

  private warn(error: unknown): void {
    if (!this.hasWarned) this.ctx.report.warn(`Cannot record the run: ${describeFailure(error)}`);
    this.hasWarned = true;
  }
}
