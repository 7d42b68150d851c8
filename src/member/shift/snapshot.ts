import { readFile, rename, mkdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { CHANNEL_STATE_FILE } from '../../human/state.js';
import { CARRIED_FILES, ORIGINS_FILE, SPEND_FILE } from '../../run/state-files.js';
import type { Context } from '../../support/context.js';
import { unlessMissing, writeAtomic } from '../../support/files.js';
import type { HomeClone } from '../../support/git/home-clone.js';
import { maskOf } from '../../support/mask.js';
import { CLOSED_READ_FILE } from '../../workspace/learn.js';
import { learnWorkspaceSecrets } from '../../workspace/team-mask.js';
import { POLL_LOG, POLL_LOGS, recentPollLog } from '../poll-log.js';
import { LAST_REPORT_FILE } from '../board-report.js';
import { parseShiftRecord, RECORD_FILE, type ShiftRecord } from './record.js';

export const STATE_REFS = 'refs/botminter/state/';

/** More than a day of idle cycles at one a minute. */
export const SAVED_LOG_BYTES = 256 * 1024;

const STATE_FILES = [...CARRIED_FILES, CHANNEL_STATE_FILE, LAST_REPORT_FILE, CLOSED_READ_FILE];
/** They hold no agent's words, and no value in a `.env` may change what they say. */
const NOT_MASKED = [SPEND_FILE, ORIGINS_FILE];
const REPLACED_DIR = '.ralph/replaced';

/** One parentless commit at the home, with all that a successor needs. */
interface StateSnapshot {
  commit: string;
  record: ShiftRecord | undefined;
}

export async function fetchSnapshot(
  clone: HomeClone,
  member: string,
): Promise<StateSnapshot | undefined> {
  const ref = STATE_REFS + member;
  const commit = (await clone.listRefs(ref)).get(ref);
  if (commit === undefined) return undefined;
  await clone.fetch([commit]);
  return { commit, record: parseShiftRecord(await clone.objects.readText(commit, RECORD_FILE)) };
}

/** These files of each member's snapshot, by member. */
export async function readSnapshots(
  clone: HomeClone,
  paths: string[],
): Promise<Map<string, (string | undefined)[]>> {
  const refs = await clone.listRefs(`${STATE_REFS}*`);
  await clone.fetch([...new Set(refs.values())]);
  const files = new Map<string, (string | undefined)[]>();
  for (const [ref, commit] of refs) {
    const names = paths.map((path) => `${commit}:${path}`);
    files.set(ref.slice(STATE_REFS.length), await clone.objects.readTexts(names));
  }
  return files;
}

/** Commits a workspace's state, with secrets masked, and returns the commit. */
export async function takeSnapshot(
  ctx: Context,
  clone: HomeClone,
  workspaceDir: string,
  record: ShiftRecord,
): Promise<string> {
  learnWorkspaceSecrets(workspaceDir);
  const redact = maskOf(ctx.env).text;
  const files = new Map([
    [RECORD_FILE, JSON.stringify(record)],
    [POLL_LOG, redact(await recentPollLog(workspaceDir, SAVED_LOG_BYTES))],
  ]);
  for (const path of STATE_FILES) {
    const text = await unlessMissing(readFile(join(workspaceDir, path), 'utf8'));
    if (text !== undefined) files.set(path, NOT_MASKED.includes(path) ? text : redact(text));
  }
  return clone.objects.write(undefined, { message: 'Save member state', files });
}

/** Carries on from another workspace. What this one had instead is kept in .ralph/replaced/. */
export async function restoreSnapshot(
  clone: HomeClone,
  workspaceDir: string,
  { commit, record }: StateSnapshot,
): Promise<void> {
  // A rotated log goes too: the saved one may repeat its cycles, or lie months after them.
  const names = [...POLL_LOGS, ...STATE_FILES];
  const saved = await clone.objects.readAll(names.map((name) => `${commit}:${name}`));
  for (const [index, name] of names.entries()) {
    const path = join(workspaceDir, name);
    const content = saved[index];
    const local = await unlessMissing(stat(path));
    // `bot onboard` may have bound another chat here since.
    const isRebound = local && local.mtimeMs > Date.parse(record?.savedAt ?? '');
    if (name === CHANNEL_STATE_FILE && (isRebound || !content)) continue;
    if (local) {
      await mkdir(join(workspaceDir, REPLACED_DIR), { recursive: true });
      await rename(path, join(workspaceDir, REPLACED_DIR, basename(name)));
    }
    if (content) await writeAtomic(path, content);
  }
}
