import type { Environment } from './context.js';
import { KNOWN_KEYS, secretsOfVariable } from './secret-values.js';
import { basicCredential } from './secrets.js';

// The one list of secrets, for every way out: those of the environment, and those learnt since.

const PLAIN = String.raw`(?:[\w.~-]|%[\dA-Fa-f]{2})`;
/** Without quotes, brackets or spaces, there is no room for code in it. */
const PLAIN_CREDENTIALS = new RegExp(
  String.raw`(?<=https?://)${PLAIN}{1,500}(?=@)|(?<=\w://)${PLAIN}{0,500}:${PLAIN}{1,2000}(?=@)`,
  'g',
);
const ANY_CREDENTIALS = /(?<=https?:\/\/)[^\s/@]+(?=@)|(?<=\w:\/\/)[^\s/@:]*:[^\s/@]+(?=@)/g;

/** A stand-in such as `test-secret` turns up in honest code. */
const STAND_IN =
  /^(?:(?:admin|api|app|change|ci|db|default|demo|dev|dummy|example|fake|here|jwt|key|local|me|mock|my|pass|password|root|secret|super|test|testing|token|user|your)[_-]?){1,5}$/i;
/** Far more than are ever alive at once. */
const MOST_MINTED = 200;

export interface Secret {
  /** The variable that holds it. */
  name: string;
  value: string;
  /** Each way in which it may be written. */
  forms: string[];
  /** An agent may have made it up for its own tests, so it keeps no work from being pushed. */
  isOnlyMasked?: boolean;
}

export interface Mask {
  /** For what a person approves: it hides only what is surely a secret, and so never code. */
  strict: (text: string) => string;
  /** Also hides whatever stands where a URL has its credential. */
  text: (text: string) => string;
}

const learnt = new Map<string, Secret>();
const minted: Secret[] = [];
let version = 0;
let onMinted: ((secret: string) => void) | undefined;

/** Adds the secrets of a `.env` file or a `cli.env` to the list, for as long as this process lives. */
export function learnSecrets(variables: Environment, { isOnlyMasked = false } = {}): void {
  for (const secret of secretsOf(variables, true)) {
    const known = learnt.get(secret.value);
    if (known && (isOnlyMasked || !known.isOnlyMasked)) continue;
    learnt.set(secret.value, { ...secret, isOnlyMasked });
    version++;
  }
}

/** Adds a token that this process has made. */
export function addSecret(token: string): void {
  minted.push({ name: "an App's token", value: token, forms: formsOf(token) });
  minted.splice(0, minted.length - MOST_MINTED);
  version++;
  onMinted?.(token);
}

/** Tells `listener` of each minted token, so that the Actions runner can mask it too. */
export function watchSecrets(listener: (secret: string) => void): void {
  onMinted = listener;
}

/** It also masks what is learnt later. Use it before a text is cut, escaped or formatted. */
export function maskOf(env: Environment): Mask {
  let known = { version: -1, forms: [] as string[] };
  const strict = (text: string): string => {
    if (known.version !== version) {
      const forms = new Set(allSecrets(env).flatMap((secret) => secret.forms));
      // One secret may hold another.
      known = { version, forms: [...forms].sort((a, b) => b.length - a.length) };
    }
    return known.forms
      .reduce((masked, form) => masked.replaceAll(form, '***'), text)
      .replace(KNOWN_KEYS, '***')
      .replace(PLAIN_CREDENTIALS, '***');
  };
  return { strict, text: (text) => strict(text).replace(ANY_CREDENTIALS, '***') };
}

/** The secrets that keep what an agent wrote from being pushed. */
export function secretsIn(env: Environment, written: Buffer): Secret[] {
  return allSecrets(env).filter((secret) => isIn(written, secret));
}

/** Of those, the keys and tokens that the member itself was started with. */
export function ownSecretsIn(env: Environment, written: Buffer): Secret[] {
  return secretsOf(env, false).filter(
    (secret) => secret.value === env[secret.name]?.trim() && isIn(written, secret),
  );
}

function isIn(written: Buffer, { value, forms, isOnlyMasked }: Secret): boolean {
  return !isOnlyMasked && !STAND_IN.test(value) && forms.some((form) => written.includes(form));
}

function allSecrets(env: Environment): Secret[] {
  return [...secretsOf(env, false), ...learnt.values(), ...minted];
}

function secretsOf(variables: Environment, isConfigured: boolean): Secret[] {
  return Object.entries(variables).flatMap(([name, written = '']) =>
    secretsOfVariable(name, written, isConfigured).map((value) => ({
      name,
      value,
      forms: formsOf(value),
    })),
  );
}

/** As it is, as git, JSON, a URL, UTF-16 and `base64` write it, and with its lines as a patch has them. */
function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const forms = [
    ...['', '+', '++'].map((start) => secret.replaceAll('\n', `\n${start}`)),
    basicCredential(secret),
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(bytes.toString()),
    secret.split('').join('\0'),
    // The first and the last characters depend on what is around it.
    ...[0, 1, 2].map((at) =>
      bytes.subarray(at, bytes.length - ((bytes.length - at) % 3)).toString('base64'),
    ),
  ];
  return [...new Set(forms)];
}

/** JSON whose strings, at any depth, are masked before they are escaped. */
export function maskedJson(value: unknown, mask: Mask['text'], indent?: number): string {
  const masked = (_: string, each: unknown): unknown =>
    typeof each === 'string' ? mask(each) : each;
  return JSON.stringify(value, masked, indent);
}

/** A copy of plain data, with every string masked. */
export function maskedData<T extends object>(value: T, mask: Mask['text']): T {
  return JSON.parse(maskedJson(value, mask)) as T;
}
