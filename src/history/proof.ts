// What running the checks on variants of a commit has shown.
import * as z from 'zod';

/** How the checks end with a change's tests, and without the rest of it. */
export const onBaseSchema = z.object({
  /** `failed`: a test does. `unbuilt`: a compile or lint error. `unclear`: the output shows neither. */
  result: z.enum(['passed', 'failed', 'unbuilt', 'unclear', 'unknown']),
  /** The check that failed. */
  command: z.string().optional(),
  /** The line of its output that shows how, or why the result is unknown. */
  detail: z.string().optional(),
});

/** At `line`, `lines` lines that begin with `text` give way to `newLines` that begin with `newText`. */
const editSchema = z.object({
  path: z.string(),
  line: z.int(),
  kind: z.enum(['undo', 'flip']),
  lines: z.int(),
  text: z.string(),
  newLines: z.int(),
  newText: z.string(),
});

export const probesSchema = z.object({
  possible: z.int(),
  tried: z.int(),
  /** The edits with which all checks passed, twice. Nothing is claimed of the others. */
  unnoticed: z.object({ count: z.int(), listed: z.array(editSchema) }),
  /** The source files that were left out, for their language or their size. */
  unread: z.int(),
  /** Why they ended early, if time is not the reason. */
  cause: z.string().optional(),
});

/** A line of a test that a change removes or replaces. `line` is its number before that. */
export const testLineSchema = z.object({ path: z.string(), line: z.int(), text: z.string() });

export type OnBase = z.infer<typeof onBaseSchema>;
export type Edit = z.infer<typeof editSchema>;
export type Probes = z.infer<typeof probesSchema>;
export type TestLine = z.infer<typeof testLineSchema>;

/** A part of a proof. `from` is the commit or the tree that the change is measured from. */
export interface ProofTask {
  kind: 'tests' | 'probes';
  from: string;
}

/** What is known of the tests of a change, or of a rework alone. */
export interface TestFacts {
  /** `untested`: it changes code and no test. `only-tests`: it changes nothing else. */
  shape?: 'untested' | 'only-tests' | undefined;
  onBase?: OnBase | undefined;
  lines: TestLine[];
}

export interface ProofFacts {
  whole: TestFacts;
  rework?: TestFacts | undefined;
  probes?: Probes | undefined;
  /** What is still to run. Until it has, the rest says that it is not known. */
  due: ProofTask[];
}
