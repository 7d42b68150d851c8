// A hat's script, and what code saw when it ran that on the base and on the commit.
import * as z from 'zod';

/** Only a name with a type of picture that no browser runs. */
export const PICTURE_NAME = /^\w[\w.-]{0,59}\.(png|jpe?g|gif|webp)$/;

const sideSchema = z.object({
  commit: z.string(),
  /** The run whose log has all that it printed. */
  run: z.string().optional(),
  /** An excerpt, with secrets masked. */
  output: z.string(),
  /** Why it did not succeed, worded to follow its name: `exited with code 1`. */
  failure: z.string().optional(),
  pictures: z.array(z.object({ name: z.string().regex(PICTURE_NAME), url: z.string().optional() })),
});

export const demoSchema = z.object({
  /** The model's. Missing, like both sides, if `problems` says why it could not be run. */
  script: z.string().optional(),
  before: sideSchema.optional(),
  after: sideSchema.optional(),
  /** All of their output, their ends and their pictures are the same. */
  isAlike: z.boolean().optional(),
  /** What was left out and why, as sentences in plain text. */
  problems: z.array(z.string()),
  /** The commit that holds the pictures, as `before/NAME` and `after/NAME`. */
  album: z
    .object({ commit: z.string().regex(/^[\da-f]{40,64}$/), isAtHome: z.boolean() })
    .optional(),
});

export type Demo = z.infer<typeof demoSchema>;
export type DemoSide = z.infer<typeof sideSchema>;

export const SIDES = ['before', 'after'] as const;
export type SideName = (typeof SIDES)[number];
