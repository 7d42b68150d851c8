import * as z from 'zod';
import type { EventsCursor } from '../../loop/events/reader.js';
import type { HatEnding } from '../../process/conclude.js';
import type { Job } from '../../process/next.js';
import type { HomeClone } from '../../support/git/home-clone.js';
import { claimRecordSchema } from '../claims/claim-record.js';
import type { BranchBase } from '../code/codebase.js';
import { StateFile, statePath } from './state-file.js';

const assignmentSchema = z.object({
  hold: z.object({ record: claimRecordSchema, commit: z.string() }),
  job: z.custom<Job>((job) => typeof job === 'object'),
  footing: z.custom<BranchBase>().optional(),
  /** How things stood when the hat started. */
  started: z
    .object({
      eventsFile: z.string(),
      cursor: z.custom<EventsCursor>(),
      teamHead: z.string().optional(),
      /** What syncs had set aside by then, which is not this attempt's work. */
      setAside: z.array(z.string()).optional(),
      /** How many later processes have died while they ran its checks. */
      rechecks: z.int().optional(),
      /** A person's `board scan` handed it out, so its process was bound to end first. */
      isByHand: z.boolean().optional(),
    })
    .optional(),
  /** How it ended. Without an attempt, it was interrupted. */
  ended: z
    .object({
      attempt: z.custom<HatEnding>().optional(),
      files: z.record(z.string(), z.string().nullable()),
    })
    .optional(),
});

/** The job that a member has taken. It is on disk until its outcome is in its claim. */
export type Assignment = z.infer<typeof assignmentSchema>;

export function assignmentFile(clone: HomeClone): StateFile<Assignment> {
  return new StateFile(statePath(clone, 'assignment.json'), assignmentSchema);
}
