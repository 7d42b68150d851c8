import * as z from 'zod';
import { PRIORITIES, readPriority } from '../priority.js';
import { readTypedDate } from '../timestamp.js';

const NUMBER_RULE = 'must be a whole number from 1 up';

const number = z.preprocess(
  (value) =>
    typeof value === 'string' && /^#?\d+$/.test(value.trim())
      ? Number(value.replace('#', ''))
      : value,
  z
    .int({ error: ({ input }) => (input === undefined ? undefined : NUMBER_RULE) })
    .positive(NUMBER_RULE),
);

// Other scalars are refused rather than turned into text: YAML reads `1.10` as 1.1.
const text = z.preprocess(
  (value) => (Number.isSafeInteger(value) ? String(value) : value),
  z
    .string({
      error: ({ input }) => (input === undefined ? undefined : 'must be text; put it in quotes'),
    })
    .trim(),
);

const title = text.refine((value) => value !== '', 'is empty; say what this is about');

const timestamp = z
  .string()
  .refine((value) => readTypedDate(value), 'must be an ISO 8601 time, such as 2026-03-01T09:00:00Z')
  .transform(readTypedDate);

// Without quotes, YAML takes the label `kind: epic` for a map.
const label = z
  .preprocess((value) => {
    const isMap = typeof value === 'object' && value !== null && !Array.isArray(value);
    const [pair, ...more] = isMap ? Object.entries(value) : [];
    return pair && more.length === 0 && typeof pair[1] !== 'object' ? pair.join(': ') : value;
  }, text)
  .transform((value) => value.replace(/^[“‘„]|[”’“]$/g, ''));

const priority = z.preprocess(
  (value) =>
    typeof value === 'string' || typeof value === 'number'
      ? (readPriority(String(value)) ?? value)
      : value,
  z.enum(PRIORITIES),
);

/** Also takes the words that people write for nothing. */
function optional<T>(field: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> {
  return z
    .preprocess((value) => (isNothing(value) ? undefined : value), field.optional())
    .optional();
}

function isNothing(value: unknown): boolean {
  if (typeof value !== 'string') return value === null || value === false;
  return /^(?:none|nil|null|no|nobody|unassigned|n\/a|tbd|[-–—]*)$/i.test(value.trim());
}

function oneOf<const T extends string>(...values: [T, ...T[]]): z.ZodType<T> {
  return z.preprocess(
    (value) => (typeof value === 'string' ? value.trim().toLowerCase() : value),
    z.enum(values, `must be ${values.join(' or ')}`),
  );
}

/** Also takes nothing, one item, or items with commas between them. */
function listOf<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  const toList = (value: unknown): unknown => {
    if (typeof value === 'string') return value.split(',').filter((part) => part.trim() !== '');
    return typeof value === 'number' ? [value] : (value ?? []);
  };
  return z.preprocess(toList, z.array(item)).default([]);
}

const NO_FIELDS = 'The front matter must be lines of `key: value`.';

export const DEPENDENCY_KEYS = ['depends_on', 'dependsOn', 'blocked_by'] as const;

export const issueSchema = z.object(
  {
    number,
    title,
    state: oneOf('open', 'closed'),
    labels: listOf(label),
    assignee: optional(listOf(text)),
    milestone: optional(text),
    parent: optional(z.preprocess((value) => (value === 0 ? undefined : value), number.optional())),
    created: optional(timestamp),
    author: text.nullish(),
    // What labels and lines of the body say, written as keys.
    kind: optional(listOf(label)),
    type: optional(listOf(label)),
    tags: optional(listOf(label)),
    priority: optional(priority),
    depends_on: optional(listOf(text)),
    dependsOn: optional(listOf(text)),
    blocked_by: optional(listOf(text)),
  },
  NO_FIELDS,
);

export const milestoneSchema = z.object(
  { title, state: oneOf('open', 'closed'), issues: listOf(number) },
  NO_FIELDS,
);

export const pullSchema = z.object(
  {
    number,
    title,
    state: oneOf('open', 'closed', 'merged'),
    branch: text,
    base: text,
    labels: listOf(text),
    author: text,
  },
  NO_FIELDS,
);

export type IssueFields = z.infer<typeof issueSchema>;
