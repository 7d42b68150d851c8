import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { writeAtomic } from '../../support/files.js';
import type { HomeClone } from '../../support/git/home-clone.js';
import { shortHash } from '../../support/hash.js';
import { VERSION } from '../../support/installation.js';
import type { IssueIndex } from './issue-index.js';

/** Raise it when a file comes to read differently within one version of the tool. */
const READER = 4;
const CHECKSUM_CHARS = 64;

/**
 * The index that an earlier process left beside the clone. Each entry is named by its blob, so an
 * old one is only slower. One that is damaged, or that another version wrote, is not used.
 */
export async function loadIndex(clone: HomeClone): Promise<IssueIndex | undefined> {
  const bytes = await readFile(fileOf(clone)).catch(() => Buffer.alloc(0));
  const json = bytes.subarray(CHECKSUM_CHARS);
  const isWhole = bytes.toString('latin1', 0, CHECKSUM_CHARS) === checksumOf(json);
  return isWhole ? (JSON.parse(json.toString()) as IssueIndex) : undefined;
}

/** The board works without it, so a full or read-only disk is no error here. */
export async function storeIndex(clone: HomeClone, index: IssueIndex): Promise<void> {
  const json = Buffer.from(JSON.stringify(index));
  const bytes = Buffer.concat([Buffer.from(checksumOf(json)), json]);
  await writeAtomic(fileOf(clone), bytes, { fsync: false }).catch(() => undefined);
}

function checksumOf(json: Buffer): string {
  return shortHash(`${VERSION} ${READER} ${shortHash(json, CHECKSUM_CHARS)}`, CHECKSUM_CHARS);
}

function fileOf({ git }: HomeClone): string {
  return join(dirname(git.dir), 'issue-index');
}
