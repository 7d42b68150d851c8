import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { ORIGINS_FILE } from '../run/state-files.js';
import { UserError } from '../support/errors.js';
import { shortHash } from '../support/hash.js';
import { StateFile } from '../support/state-file.js';

const schema = z.record(z.string(), z.array(z.int()));

/**
 * The issues on which each memory and each of the member's files was written, by its id or its path.
 * The list is saved unmasked with the member's state, so it holds only hashes of those.
 */
export class Origins {
  private readonly file: StateFile<z.infer<typeof schema>>;

  constructor(workspaceDir: string) {
    this.file = new StateFile(join(workspaceDir, ORIGINS_FILE), schema);
  }

  /** Tells whether a name was written on this issue. */
  async of(issue: number): Promise<(name: string) => boolean> {
    const known = await this.read();
    return (name) => known[keyOf(name)]?.includes(issue) ?? false;
  }

  /** Notes what is about to be written on `issues`, and forgets all that is not `present` any more. */
  async add(names: string[], issues: number[], present: string[]): Promise<void> {
    const known = await this.read();
    const [fresh, kept] = [names.map(keyOf), new Set(present.map(keyOf))];
    const origins = Object.fromEntries(Object.entries(known).filter(([key]) => kept.has(key)));
    for (const key of fresh) origins[key] = [...new Set([...(known[key] ?? []), ...issues])];
    this.file.write(origins);
  }

  private async read(): Promise<z.infer<typeof schema>> {
    const known = existsSync(this.file.path) ? await this.file.read() : {};
    if (known) return known;
    throw new UserError(
      `${this.file.path} is damaged, so it is not known which memories a reviewer may read. Delete it, and any memories of open issues.`,
    );
  }
}

function keyOf(name: string): string {
  return shortHash(name, 16);
}
