import { readText } from '../support/files.js';
import type { Finding } from '../support/finding.js';
import { fileFinding } from './findings.js';

/** An invariant goes into prompts whole, so any form will do, down to one sentence or a title. */
export async function checkInvariant(file: string): Promise<Finding[]> {
  const text = (await readText(file)) ?? '';
  const words = text.replace(/<!--[^]*?(?:-->|$)/g, '');
  if (/[\p{L}\p{N}]/u.test(words)) return [];
  return [
    fileFinding(file, 'error', 'This invariant is empty. Write its rule, or delete the file.'),
  ];
}
