import { lstat, readFile } from 'node:fs/promises';
import type { Finding } from '../support/finding.js';
import { BOT_TOKEN } from '../support/secret-values.js';
import { decodeText } from '../support/text.js';

const MAX_SEARCHED_BYTES = 16 * 1024 * 1024;
const MOST_FINDINGS = 10;

// An account number and a long name in an AWS ARN look like a token, but follow a colon themselves.
const TOKEN = new RegExp(`(?<!\\d)(?<!\\barn:\\S{1,80}:)${BOT_TOKEN.source}`, 'g');

const MESSAGE =
  'A Telegram bot token is in this file. Revoke it with @BotFather, remove it, and pass the new one as RALPH_TELEGRAM_BOT_TOKEN.';

/** Where a file holds a bot token. No finding repeats it. */
export async function checkForTokens(file: string): Promise<Finding[]> {
  const found = await lstat(file);
  if (!found.isFile() || found.size > MAX_SEARCHED_BYTES) return [];
  const text = decodeText(await readFile(file));
  // TOKEN's look back is slow on a file that is full of colons.
  if (!/\d:[\w-]{30}/.test(text)) return [];
  return [...text.matchAll(TOKEN)].slice(0, MOST_FINDINGS).map(({ index }) => {
    const lines = text.slice(0, index).split('\n');
    const column = (lines.at(-1)?.length ?? 0) + 1;
    return { severity: 'error', file, line: lines.length, column, message: MESSAGE };
  });
}
