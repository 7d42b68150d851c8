import * as fs from 'node:fs';
import { join } from 'node:path';
import { installationAt } from '../../src/support/installation.js';
import { ROOT } from './sandbox.js';

/**
 * Copies botminter into a sandbox, as another release of it. `edits` changes its files by path: a
 * function of the old text, new text, or null to delete. Returns its Installation.
 */
export function copyRelease(box, folder, edits = {}) {
  for (const part of ['dist', 'skeletons', 'action.yml', 'Justfile']) {
    fs.cpSync(join(ROOT, part), box.path(folder, part), { recursive: true });
  }
  for (const [path, edit] of Object.entries(edits)) {
    const file = join(folder, path);
    if (edit === null) fs.rmSync(box.path(file), { recursive: true });
    else box.write(file, typeof edit === 'function' ? edit(box.read(file)) : edit);
  }
  return installationAt(box.path(folder, 'dist'));
}
