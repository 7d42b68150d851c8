import * as z from 'zod';

/** Reads a key with nothing after it as one that is not there. `schema` supplies the default. */
export function mayBeBlank<Schema extends z.ZodType>(schema: Schema): z.ZodPreprocess<Schema> {
  return z.preprocess((value) => value ?? undefined, schema);
}
