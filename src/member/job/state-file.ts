import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type * as z from 'zod';
import { writeAtomic } from '../../support/files.js';
import type { HomeClone } from '../../support/git/home-clone.js';
import { readJson } from '../../support/json-file.js';

/** A path in the scanner's own folder, which lies beside its clone and outside any working tree. */
export function statePath(clone: HomeClone, ...parts: string[]): string {
  return join(dirname(clone.git.dir), 'work', ...parts);
}

/** One value that a scanner leaves for the next process. A damaged file reads as no value. */
export class StateFile<T> {
  constructor(
    private readonly path: string,
    private readonly schema: z.ZodType<T>,
  ) {}

  read(): Promise<T | undefined> {
    return readJson(this.path, this.schema);
  }

  write(value: T): Promise<void> {
    return writeAtomic(this.path, JSON.stringify(value), { fsync: false });
  }

  remove(): Promise<void> {
    return rm(this.path, { force: true });
  }
}
