import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type * as z from 'zod';
import { UserError } from './errors.js';
import { readText } from './files.js';
import { parseJson } from './json.js';

const MAX_STATE_BYTES = 64 * 1024 * 1024;

/** One JSON value that a process leaves for the next. It has one writer at a time. */
export class StateFile<T> {
  constructor(
    readonly path: string,
    private readonly schema: z.ZodType<T>,
  ) {}

  /** Undefined if the file is missing or damaged. */
  async read(): Promise<T | undefined> {
    const text = await readText(this.path, MAX_STATE_BYTES).catch((error: unknown) => {
      if (!(error instanceof UserError)) throw error;
    });
    return this.schema.safeParse(parseJson(text ?? '')).data;
  }

  /**
   * Replaces the file whole, and synchronously, so that two saves cannot pass each other. A save
   * outlives a kill; with `flush` it also outlives a power cut. A Map is saved as its entries.
   */
  write(value: T, { flush = false, indent = 0 } = {}): void {
    const json = JSON.stringify(
      value,
      (_, each: unknown) => (each instanceof Map ? [...each] : each),
      indent,
    );
    mkdirSync(dirname(this.path), { recursive: true });
    writeFileSync(`${this.path}.new`, `${json}\n`, { flush });
    renameSync(`${this.path}.new`, this.path);
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }
}
