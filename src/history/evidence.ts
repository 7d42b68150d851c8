// What code has found out about an issue's work. No model has a hand in any of it.
import * as z from 'zod';
import { onBaseSchema, probesSchema, testLineSchema } from './proof.js';

/** With the request's text, it must fit in one comment. */
const MAX_STORED_CHARS = 12_000;

/** How many there are, and the first of them. */
const some = <T extends z.ZodType>(
  item: T,
): z.ZodObject<{ count: z.ZodInt; listed: z.ZodArray<T> }> =>
  z.object({ count: z.int(), listed: z.array(item) });

const names = some(z.string());

const fileChangeSchema = z.object({
  path: z.string(),
  /** Its earlier path, if it was moved. */
  from: z.string().optional(),
  isDeleted: z.boolean(),
  /** It is or was a link or a submodule, or has become or ceased to be executable. */
  isSpecial: z.boolean().optional(),
  /** Neither is known of a binary file. */
  added: z.int().optional(),
  removed: z.int().optional(),
});

const flagKind = z.enum([
  'test-edited',
  'test-deleted',
  'test-removed',
  'ci',
  'checks',
  'instructions',
]);

/** A file, and the name of a test in it. */
const placeSchema = z.object({ path: z.string(), test: z.string().optional() });

const commitSchema = z.object({ id: z.string(), author: z.string(), subject: z.string() });

/** `commit` is the one that the item is true of. */
const item = z.object({ commit: z.string().optional() });

const itemSchema = z.discriminatedUnion('type', [
  item.extend({
    /** `since`: what is new since a person last looked. */
    type: z.enum(['changes', 'since']),
    files: some(fileChangeSchema),
    added: z.int(),
    removed: z.int(),
  }),
  item.extend({
    type: z.literal('document'),
    path: z.string(),
    url: z.string().optional(),
    isMissing: z.boolean(),
  }),
  item.extend({ type: z.literal('flags'), kind: flagKind, places: some(placeSchema) }),
  item.extend({ type: z.literal('conflicts'), files: names }),
  /** Commits that a merge would add, and that none of the hats made. */
  item.extend({ type: z.literal('foreign-commits'), commits: some(commitSchema) }),
  /** The last hat's report, which is about an earlier commit than the proposal. */
  item.extend({ type: z.literal('older-report'), status: z.string() }),
  /** The report of a hat that wrote code says what it has not done. */
  item.extend({ type: z.literal('caveats'), status: z.string(), child: z.int().optional() }),
  /** How a demo ended. The step of the hat at `status` has its script and its output. */
  item.extend({
    type: z.literal('demo'),
    status: z.string(),
    child: z.int().optional(),
    /** `only-prose`: alike, as it must be if only documents have changed. */
    result: z.enum(['differs', 'alike', 'only-prose', 'failed', 'not-run']),
    isOlder: z.boolean(),
  }),
  item.extend({
    type: z.literal('checks'),
    commands: names,
    result: z.enum(['passed', 'failed']).optional(),
    cause: z.string().optional(),
  }),
  /** How the checks ended on the test writer's commit. */
  item.extend({
    type: z.literal('tests'),
    status: z.string(),
    result: z.enum(['no-commit', 'passed', 'failed']).optional(),
    failed: z.string().optional(),
    passed: names.optional(),
    notRun: names.optional(),
  }),
  /** With `isRework`, these are of what is new since a person last looked. */
  item.extend({ type: z.enum(['untested', 'only-tests']), isRework: z.boolean() }),
  item.extend({ type: z.literal('tests-on-base'), isRework: z.boolean(), ...onBaseSchema.shape }),
  item.extend({
    type: z.literal('test-lines'),
    isRework: z.boolean(),
    lines: some(testLineSchema),
  }),
  item.extend({ type: z.literal('probes'), ...probesSchema.shape }),
  item.extend({
    type: z.literal('ci'),
    /** By their state. */
    jobs: z.record(z.string(), names),
    failOnBase: names,
    /** What no hat is sent to mend, by the reason. */
    forPerson: z
      .partialRecord(
        z.enum(['optional', 'no-log', 'title', 'held']),
        some(z.object({ name: z.string(), said: z.string().optional() })),
      )
      .optional(),
    missing: names,
    unread: z.string().optional(),
    isUnstarted: z.boolean(),
  }),
  item.extend({
    type: z.literal('children'),
    children: some(z.object({ number: z.int(), title: z.string(), fate: z.string() })),
    unbuilt: z.int(),
  }),
  /** A rework of so few lines that it came back past the reviewing hats. */
  item.extend({ type: z.literal('not-reviewed'), lines: z.int() }),
  item.extend({ type: z.literal('open-threads'), count: z.int() }),
  item.extend({
    type: z.literal('unread-comments'),
    comments: some(z.object({ author: z.string(), text: z.string(), child: z.int().optional() })),
  }),
  /** People's oldest comments, for which the prompt of the last hat, at `status`, had no room. */
  item.extend({ type: z.literal('cut-comments'), count: z.int(), status: z.string() }),
  item.extend({
    type: z.literal('effort'),
    runs: z.int(),
    confined: z.int(),
    sentBack: z.int(),
    conflicts: z.int(),
    failures: z.int(),
    /** Of the runs whose cost is known. */
    cost: z.object({ usd: z.number(), isExact: z.boolean(), runs: z.int() }),
  }),
  /** What has no figures, in Markdown. A `note` says why the gate asks. */
  item.extend({
    type: z.literal('text'),
    role: z.enum(['warning', 'fact', 'note']),
    text: z.string(),
  }),
]);

export const evidenceSchema = z.array(itemSchema);

export type EvidenceItem = z.infer<typeof itemSchema>;
export type Evidence = EvidenceItem[];
export type FileChange = z.infer<typeof fileChangeSchema>;
export type CommitSummary = z.infer<typeof commitSchema>;
/** What a reviewer should look at first, because it can make bad work pass. */
export type Flag = z.infer<typeof placeSchema> & { kind: z.infer<typeof flagKind> };

export interface Some<T> {
  count: number;
  listed: T[];
}

export function someOf<T>(all: readonly T[], most = 20): Some<T> {
  return { count: all.length, listed: all.slice(0, most) };
}

/** Added and removed together. A binary file counts as more than any limit. */
export function linesChanged(files: readonly FileChange[]): number {
  return files.reduce((sum, { added = Infinity, removed = 0 }) => sum + added + removed, 0);
}

/** The evidence as a step keeps it. If it is bulky, its lists get shorter and their counts stay. */
export function toStore(evidence: Evidence): Evidence {
  for (let most = 64; ; most >>= 1) {
    const json = JSON.stringify(evidence, (key, value: unknown) =>
      key === 'listed' ? (value as unknown[]).slice(0, most) : value,
    );
    // A marker spells these characters with six.
    const size = json.replace(/[<>-]/g, '      ').length;
    if (size <= MAX_STORED_CHARS || most === 0) return JSON.parse(json) as Evidence;
  }
}
