import { readFileSync } from 'node:fs';
import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { holderOf } from '../../loop/workspace-lock.js';
import { workspaceDirOf } from '../../workspace/workspace.js';
import { type RunRecord, runRecordSchema } from '../../history/run-record.js';
import { oldestKeptDay, RUN_REFS, runPath, RUNS_FOLDER } from '../../run/run-store.js';
import { listFolders, unlessMissing, writeAtomic } from '../../support/files.js';
import { shortHash } from '../../support/hash.js';
import { VERSION } from '../../support/installation.js';
import { parseJson } from '../../support/json.js';
import type { Mask } from '../../support/mask.js';
import { listMembers } from '../../team/team.js';
import type { TeamSource } from '../team-source.js';

// A folder that changed this lately may change again within the same tick of its clock.
const SETTLED_MS = 2000;
const MAX_UNPACKED_BYTES = 64 * 1024 * 1024;

/** One member's runs of one day, in a workspace on this machine or under a ref of the home. */
type RunDay = { day: string; member: string } & ({ workspace: string } | { commit: string });

export type FoundRun = RunRecord & { isRunning?: boolean };

/**
 * The run records of all members, as far as this machine can reach them. Each day's are copied into
 * one file beside the home's clone, so that ten thousand runs are not ten thousand reads.
 */
export class RunArchive {
  private constructor(
    private readonly source: TeamSource,
    private readonly runDays: RunDay[],
  ) {}

  static async open(source: TeamSource, { isLocal = false } = {}): Promise<RunArchive> {
    const runDays: RunDay[] = [];
    const refs = isLocal ? [] : await source.clone.listRefs(`${RUN_REFS}*`);
    for (const [ref, commit] of refs) {
      const [, member, day] = /^(.+)\/(\d{8})$/.exec(ref.slice(RUN_REFS.length)) ?? [];
      if (member && day) runDays.push({ day, member, commit });
    }
    // These come last, as a workspace knows more than what it has published.
    for (const member of await listMembers(source.team)) {
      const workspace = workspaceDirOf(source.team, member);
      for (const day of await listFolders(join(workspace, RUNS_FOLDER))) {
        runDays.push({ day, member, workspace });
      }
    }
    return new RunArchive(source, runDays);
  }

  /** Oldest first. */
  async records({ since = '', issue }: { since?: string; issue?: number }): Promise<FoundRun[]> {
    const firstDay = since.slice(0, 10).replaceAll('-', '');
    const runDays = this.runDays.filter(({ day }) => day >= firstDay);
    const found = new Map<string, FoundRun>();
    const mask = await this.source.mask();
    for (const [runDay, text] of await this.copiesOf(runDays)) {
      for (const line of text.split('\n')) {
        if (issue !== undefined && !line.includes(`"issue":${issue},`)) continue;
        const run = parseJson(line) as FoundRun | undefined;
        if (!run || run.start < since) continue;
        if (!run.ending && 'workspace' in runDay) {
          run.isRunning = await isUnderWay(runDay.workspace, run);
        }
        found.set(run.id, { member: runDay.member, ...maskedRun(run, mask) });
      }
    }
    return [...found.values()].sort((a, b) => a.start.localeCompare(b.start));
  }

  /** A run's record, prompt and log. `id` must be well formed. */
  async files(id: string): Promise<RunFiles | undefined> {
    let found: RunFiles | undefined;
    const mask = await this.source.mask();
    for (const runDay of this.runDays.filter(({ day }) => id.startsWith(day)).reverse()) {
      const [json, prompt, plain, packed] = await this.read(runDay, id);
      const record = runRecordSchema.safeParse(parseJson(json?.toString() ?? '')).data;
      if (!record) continue;
      const log = unpack(packed) ?? plain?.toString();
      const workspace = 'workspace' in runDay ? runDay.workspace : undefined;
      const isRunning = workspace !== undefined && (await isUnderWay(workspace, record));
      const asked = unpack(prompt);
      const files = {
        record: maskedRun(record, mask),
        isRunning,
        workspace,
        prompt: asked && mask.text(asked),
        log,
      };
      if (log !== undefined || isRunning) return files;
      found ??= files;
    }
    return found;
  }

  private async read(runDay: RunDay, id: string): Promise<(Buffer | undefined)[]> {
    const endings = ['.json', '.prompt.gz', '.log', '.log.gz'];
    if ('commit' in runDay) {
      const { clone } = this.source;
      const isHere = (await clone.git.attempt(['cat-file', '-e', runDay.commit])).ok;
      if (!isHere) await clone.fetch([runDay.commit]);
      return clone.objects.readAll(endings.map((ending) => `${runDay.commit}:${id}${ending}`));
    }
    // In this order, since the plain log is deleted once the packed one is written.
    const files: (Buffer | undefined)[] = [];
    for (const ending of endings) {
      files.push(await unlessMissing(readFile(runPath(runDay.workspace, id) + ending)));
    }
    return files;
  }

  /** Each day's records, one to a line. */
  private async copiesOf(runDays: RunDay[]): Promise<[RunDay, string][]> {
    const { clone, ctx } = this.source;
    const dir = join(dirname(clone.git.dir), 'run-index');
    const copies = await Promise.all(
      runDays.map(async (runDay) => {
        const place = 'commit' in runDay ? `home ${runDay.member}` : runDay.workspace;
        const path = join(dir, `${runDay.day}-${shortHash(place)}`);
        const version = await versionOf(runDay);
        const kept = await readFile(path, 'utf8').catch(() => '');
        const isWhole = version && kept.startsWith(`${version}\n`) && kept.endsWith('\nend');
        return { runDay, path, version, text: isWhole ? kept : undefined };
      }),
    );
    const stale = copies.filter(({ text }) => text === undefined);
    await clone.fetch(stale.flatMap(({ runDay }) => ('commit' in runDay ? runDay.commit : [])));
    for (const copy of stale) {
      const records = (await this.recordTexts(copy.runDay)).flatMap(
        (text) => runRecordSchema.safeParse(parseJson(text)).data ?? [],
      );
      const lines = records.map((record) => JSON.stringify(record));
      copy.text = [copy.version, ...lines, 'end'].join('\n');
      // The archive works without its copies, so a full or read-only disk is no error here.
      if (copy.version) await writeAtomic(copy.path, copy.text, { fsync: false }).catch(() => {});
    }
    const oldest = oldestKeptDay(ctx.clock.now());
    for (const name of stale.length > 0 ? await readdir(dir).catch(() => []) : []) {
      const isGone = name < oldest && !this.runDays.some(({ day }) => name.startsWith(day));
      if (isGone) await rm(join(dir, name), { force: true });
    }
    return copies.map(({ runDay, text = '' }) => [runDay, text]);
  }

  private async recordTexts(runDay: RunDay): Promise<string[]> {
    if ('commit' in runDay) {
      const { objects } = this.source.clone;
      const files = (await objects.list(runDay.commit)).filter(({ path }) =>
        path.endsWith('.json'),
      );
      return (await objects.readAll(files.map(({ blob }) => blob))).map((bytes) => String(bytes));
    }
    const folder = join(runDay.workspace, RUNS_FOLDER, runDay.day);
    const names = (await unlessMissing(readdir(folder))) ?? [];
    return names.filter((name) => name.endsWith('.json')).map((name) => textAt(join(folder, name)));
  }
}

interface RunFiles {
  record: RunRecord;
  isRunning: boolean;
  /** Set if it ran on this machine. */
  workspace: string | undefined;
  prompt: string | undefined;
  /** Not masked yet, as its lines may be JSON. */
  log: string | undefined;
}

export function maskedRun(run: FoundRun, { text }: Mask): FoundRun {
  const { command, reason } = run;
  return {
    ...run,
    ...(command && { command: text(command) }),
    ...(reason && { reason: text(reason) }),
  };
}

/** A record has no end for good if its member was killed. */
export async function isUnderWay(workspace: string, run: RunRecord | undefined): Promise<boolean> {
  if (!run || run.ending) return false;
  const holder = await holderOf(workspace);
  return holder !== undefined && run.start >= holder.started;
}

/** A record is replaced by a rename, so its folder's time tells of every change. */
async function versionOf(runDay: RunDay): Promise<string | undefined> {
  if ('commit' in runDay) return `v${VERSION} ${runDay.commit}`;
  const folder = await unlessMissing(stat(join(runDay.workspace, RUNS_FOLDER, runDay.day)));
  if (!folder || Math.abs(Date.now() - folder.mtimeMs) < SETTLED_MS) return undefined;
  return `v${VERSION} ${folder.mtimeMs}`;
}

/** Many small files are read several times faster this way. One may be pruned meanwhile. */
function textAt(path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

function unpack(bytes: Buffer | undefined): string | undefined {
  try {
    return bytes && gunzipSync(bytes, { maxOutputLength: MAX_UNPACKED_BYTES }).toString();
  } catch {
    // A kill or a full disk has cut it short.
    return undefined;
  }
}
