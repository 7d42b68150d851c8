// How far each schedule has been dealt with. Members share that through one ref at the home.
import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { NewIssue } from '../../board/board.js';
import { UserError } from '../../support/errors.js';
import { TEAM_CONFIG_FILE } from '../../support/file-names.js';
import type { HomeClone } from '../../support/git/home-clone.js';
import { shortHash } from '../../support/hash.js';
import { parseJson } from '../../support/json.js';
import { own } from '../../support/own.js';
import { dueAfter, type Schedule } from '../../team/schedule-config.js';
import { parseTeamConfig } from '../../team/team-config.js';

const REFS = 'refs/botminter/schedules/';
const FILE = 'schedule.json';
const MAX_EDITS = 200;

const recordSchema = z.object({
  /** Of the schedule's settings, and a commit of the home that had them. */
  version: z.string(),
  head: z.string().regex(/^[0-9a-f]{40,64}$/),
  /** Every due time up to this one is dealt with, or is `claim`'s. */
  until: z.number(),
  /** The last that it filed. */
  issue: z.int().optional(),
  claim: z
    .object({
      member: z.string(),
      due: z.string(),
      /** By the holder's clock, so only a hint. */
      renewedAt: z.number(),
      /** From here on, whoever has the claim files just this. */
      filing: z
        .object({
          issue: z.custom<NewIssue>((value) => typeof value === 'object'),
          since: z.string(),
        })
        .optional(),
    })
    .optional(),
});

export type ScheduleRecord = z.infer<typeof recordSchema>;

/** A ref's commit, and what it says unless that cannot be read. */
export interface Stored {
  commit?: string;
  record?: ScheduleRecord | undefined;
}

export function versionOf(schedule: Schedule): string {
  return shortHash(JSON.stringify(schedule), 16);
}

/** Undefined for a schedule that no member has seen as it is now. */
export function nextDue(
  schedule: Schedule,
  record: ScheduleRecord | undefined,
): number | undefined {
  if (record?.version !== versionOf(schedule)) return undefined;
  return dueAfter(schedule, record.until) ?? Infinity;
}

export async function readRecords(clone: HomeClone, names: string[]): Promise<Map<string, Stored>> {
  if (names.length === 0) return new Map();
  const refs = await clone.listRefs(`${REFS}*`);
  const found = names.flatMap((name) => {
    const commit = refs.get(REFS + name);
    return commit === undefined ? [] : { name, commit };
  });
  await clone.fetch(found.map(({ commit }) => commit));
  const texts = await clone.objects.readTexts(found.map(({ commit }) => `${commit}:${FILE}`));
  return new Map(
    found.map(({ name, commit }, index) => {
      const record = recordSchema.safeParse(parseJson(texts[index] ?? '')).data;
      return [name, { commit, record }];
    }),
  );
}

/** Puts `record` in place of `stored`. Undefined if another member was first. */
export async function swapRecord(
  clone: HomeClone,
  name: string,
  stored: Stored,
  record: ScheduleRecord,
): Promise<Required<Stored> | undefined> {
  const commit = await clone.objects.write(undefined, {
    // Rivals must not make the same commit.
    message: `Schedule ${name}\n\n${randomUUID()}`,
    files: new Map([[FILE, JSON.stringify(record)]]),
  });
  return (await clone.swapRef(REFS + name, stored.commit, commit)) ? { commit, record } : undefined;
}

/**
 * The schedule's versions from `head` back to `since`, newest first, each with when it was committed.
 * It had none while it was taken out.
 */
export async function versionsBetween(
  { git, objects }: HomeClone,
  name: string,
  [since, head]: [string | undefined, string],
): Promise<{ version: string | undefined; at: number }[]> {
  const range = [
    'rev-list',
    `-${MAX_EDITS}`,
    '--timestamp',
    '--first-parent',
    head,
    `^${since ?? head}`,
  ];
  // The home's history may have been rewritten.
  const { stdout } = await git.attempt([...range, '--', TEAM_CONFIG_FILE]);
  const edits = [...stdout.matchAll(/^(\d+) (\w+)$/gm)].map(([, time, commit = '']) => {
    return { commit, at: Number(time) * 1000 };
  });
  const commits = edits.length > 0 ? edits : [{ commit: head, at: 0 }];
  const texts = await objects.readTexts(
    commits.map(({ commit }) => `${commit}:${TEAM_CONFIG_FILE}`),
  );
  return commits.flatMap(({ at }, index) => {
    try {
      const schedule = own(parseTeamConfig(texts[index] ?? '').schedules, name);
      return { version: schedule && versionOf(schedule), at };
    } catch (error) {
      // A broken file was never in force.
      if (error instanceof UserError) return [];
      throw error;
    }
  });
}
