import * as z from 'zod';
import { readTimestamp } from '../timestamp.js';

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
  .refine((value) => readTimestamp(value), 'must be an ISO 8601 time, such as 2026-03-01T09:00:00Z')
  .transform(readTimestamp);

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

export const issueSchema = z.object(
  {
    number,
    title,
    state: oneOf('open', 'closed'),
    labels: listOf(text),
    assignee: text.nullish(),
    milestone: text.nullish(),
    parent: number.nullish(),
    created: timestamp.nullish(),
    author: text.nullish(),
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
