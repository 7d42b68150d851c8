import * as z from 'zod';

const commit = z.string().regex(/^[0-9a-f]{40,64}$/);

/** Somebody's branch or pull request, as a hat has had it to review. */
export const reviewedSchema = z.object({
  /** As the issue names it. */
  name: z.string(),
  commit,
  /** The branch that it is to go into. */
  base: z.object({ branch: z.string(), commit }),
  pull: z.object({ number: z.int(), url: z.string() }).optional(),
  /** It is from a fork, or from somebody without write permission. */
  isStrangers: z.boolean(),
});

export type Reviewed = z.infer<typeof reviewedSchema>;
