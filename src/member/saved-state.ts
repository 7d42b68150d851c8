import type { HomeClone } from '../support/home-clone.js';
import { POLL_LOG } from './poll-log.js';
import { leasedShift, parseRecord, RECORD_FILE, type ShiftRecord } from './shift/record.js';

export const STATE_REFS = 'refs/botminter/state/';

/** What is known of a member that has been launched. */
export interface SavedState extends ShiftRecord {
  isAlive: boolean;
  /** The newest cycles, up to `savedAt`. */
  pollLog: string;
}

/** The state that each member last saved to a remote home. */
export async function readSavedStates(
  clone: HomeClone,
  now: number,
): Promise<Map<string, SavedState>> {
  const refs = await clone.listRefs(`${STATE_REFS}*`);
  await clone.fetch([...refs.values()]);
  const states = new Map<string, SavedState>();
  for (const [ref, commit] of refs) {
    const [text, log] = await clone.objects.readAll([
      `${commit}:${RECORD_FILE}`,
      `${commit}:${POLL_LOG}`,
    ]);
    const record = parseRecord(text?.toString());
    if (!record) continue;
    const isAlive = leasedShift(record, now) !== undefined;
    states.set(ref.slice(STATE_REFS.length), {
      ...record,
      isAlive,
      pollLog: log?.toString() ?? '',
    });
  }
  return states;
}
