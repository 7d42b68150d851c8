import type { Environment } from './context.js';
import { basicCredential, BOT_TOKENS, redactor, secretValues } from './secrets.js';

/** Keys that are known by their form, since a reader's machine may never have held them. */
const KNOWN_KEYS =
  /\b(?:gh[pousr]_[A-Za-z\d]{36,}|github_pat_\w{40,}|sk-(?:ant|proj)-[\w-]{32,}|AIza[\w-]{35}|npm_[A-Za-z\d]{36})/g;
const PLAIN = String.raw`(?:[\w.~-]|%[\dA-Fa-f]{2})`;
/** Without quotes, brackets or spaces, there is no room for code in it. */
const PLAIN_CREDENTIALS = new RegExp(
  String.raw`(?<=https?://)${PLAIN}{1,500}(?=@)|(?<=\w://)${PLAIN}{0,500}:${PLAIN}{1,2000}(?=@)`,
  'g',
);

export interface Mask {
  /** For what a person approves: it hides only what is surely a secret, and so never code. */
  strict: (text: string) => string;
  /** Also hides whatever stands where a URL has its credential. */
  text: (text: string) => string;
}

/** Masks the secrets of several environments. Use it before a text is cut, escaped or formatted. */
export function maskOf(envs: Environment[]): Mask {
  const values = envs.flatMap(secretValues);
  const secrets = [...new Set(values.flatMap(formsOf))].sort((a, b) => b.length - a.length);
  const strict = (text: string): string =>
    secrets
      .reduce((masked, secret) => masked.replaceAll(secret, '***'), text)
      .replace(KNOWN_KEYS, '***')
      .replace(BOT_TOKENS, '***')
      .replace(PLAIN_CREDENTIALS, '***');
  const redact = redactor({});
  return { strict, text: (text) => redact(strict(text)) };
}

/** As it is, as git and JSON write it, and a key's lines one by one, as a diff has them. */
function formsOf(secret: string): string[] {
  const lines = /\n|\\n/.test(secret) ? secret.replaceAll('\\n', '\n').match(/[\w+/]{40,}/g) : [];
  return [secret, basicCredential(secret), JSON.stringify(secret).slice(1, -1), ...(lines ?? [])];
}

/** JSON whose strings are masked before they are escaped. */
export function maskedJson(value: unknown, mask: Mask['text'], indent?: number): string {
  const masked = (_: string, each: unknown): unknown =>
    typeof each === 'string' ? mask(each) : each;
  return JSON.stringify(value, masked, indent);
}

/** A copy of plain data, with every string masked. */
export function maskedData<T extends object>(value: T, mask: Mask['text']): T {
  return JSON.parse(maskedJson(value, mask)) as T;
}
