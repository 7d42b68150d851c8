import { randomUUID } from 'node:crypto';
import type { Environment } from '../../support/context.js';
import { UserError } from '../../support/errors.js';

/** A model's API that the gateway holds the key of. */
interface Provider {
  keys: string[];
  /** The variable by which clients find it, and where it is otherwise. */
  urlVariable: string;
  url: string;
  /** The requests that make a model answer, and those that cost nothing. The key opens no other. */
  paid: RegExp;
  free: RegExp;
}

const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN'],
    urlVariable: 'ANTHROPIC_BASE_URL',
    url: 'https://api.anthropic.com',
    paid: /^POST \/v1\/messages$/,
    free: /^(POST \/v1\/messages\/count_tokens|GET \/v1\/models(\/[\w.-]+)?)$/,
  },
  openai: {
    keys: ['OPENAI_API_KEY', 'CODEX_API_KEY'],
    urlVariable: 'OPENAI_BASE_URL',
    url: 'https://api.openai.com/v1',
    paid: /^POST \/(responses(\/compact)?|chat\/completions)$/,
    free: /^GET \/models(\/[\w.-]+)?$/,
  },
  google: {
    keys: ['GEMINI_API_KEY', 'GOOGLE_API_KEY'],
    urlVariable: 'GOOGLE_GEMINI_BASE_URL',
    url: 'https://generativelanguage.googleapis.com',
    paid: /^POST \/v1(beta)?\/models\/[\w.-]+:(generateContent|streamGenerateContent)$/,
    free: /^(POST \/v1(beta)?\/models\/[\w.-]+:countTokens|GET \/v1(beta)?\/models(\/[\w.-]+)?)$/,
  },
};

/** The backends that can be pointed at the gateway. Any other holds its own key. */
const ROUTED = ['claude', 'codex', 'gemini', 'custom'];

export interface Route extends Pick<Provider, 'urlVariable' | 'paid' | 'free'> {
  name: string;
  url: string;
  /** The real keys, by the placeholder that the agent gets for each. */
  keys: Map<string, string>;
}

/** The variables of a backend whose values stay with the gateway. */
export function guardedKeys(backend: string, env: Environment): string[] {
  const keys = ROUTED.includes(backend) ? Object.values(PROVIDERS).flatMap(({ keys }) => keys) : [];
  return keys.filter((name) => env[name]?.trim());
}

/** A route for each provider whose key is in an agent's environment. */
export function routesFor(backend: string, env: Environment): Route[] {
  const guarded = guardedKeys(backend, env);
  return Object.entries(PROVIDERS).flatMap(([name, provider]) => {
    const reals = provider.keys.flatMap((key) =>
      guarded.includes(key) ? (env[key]?.trim() ?? []) : [],
    );
    if (reals.length === 0) return [];
    const url = (env[provider.urlVariable] || provider.url).replace(/\/+$/, '');
    if (!/^https?:/.test(url) || !URL.canParse(url)) {
      throw new UserError(`${provider.urlVariable} is no URL. Write it like ${provider.url}.`);
    }
    const keys = new Map([...new Set(reals)].map((real) => [`placeholder-${randomUUID()}`, real]));
    return { ...provider, name, url, keys };
  });
}

/** An agent's environment with placeholders for the keys, under whatever name, and `origin` for the providers. */
export function withPlaceholders(env: Environment, routes: Route[], origin: string): Environment {
  const keys = routes.flatMap((route) => [...route.keys]);
  const disguised = (value: string): string =>
    keys.reduce(
      // A local server's key may be any word, such as `none`.
      (text, [placeholder, real]) =>
        real.length >= 8 || text.trim() === real ? text.replaceAll(real, placeholder) : text,
      value,
    );
  return {
    ...Object.fromEntries(
      Object.entries(env).map(([name, value = '']) => [name, disguised(value)]),
    ),
    ...Object.fromEntries(
      routes.map(({ name, urlVariable }) => [urlVariable, `${origin}/${name}`]),
    ),
  };
}
