import * as z from 'zod';
import type { Tokens } from './record.js';

const perMillion = z.number().nonnegative().max(100_000);

export const pricesSchema = z.record(
  z.string(),
  z.strictObject({
    input: perMillion,
    output: perMillion,
    cache_read: perMillion.optional().describe('Default: the price of input.'),
    cache_write: perMillion.optional().describe('Default: the price of input.'),
  }),
);

/** Dollars for a million tokens, by model or by backend. */
export type Prices = z.infer<typeof pricesSchema>;

/** For a model that the table does not know: the price of the dearest flagship models. */
const FALLBACK = { input: 10, output: 50, cache_read: 1, cache_write: 12.5 };
/** Claude Code's default model is often newer than the table, and none of these has cost more. */
const CLAUDE_FALLBACK = { input: 5, output: 25, cache_read: 0.5, cache_write: 6.25 };
const CLAUDE_FAMILIES = /\bclaude-(opus|sonnet|haiku)-/;

/** Long requests cost more a token, so the sum of many is priced as requests of this size. */
const USUAL_REQUEST_TOKENS = 100_000;

export const TOKEN_KINDS = ['input', 'output', 'cacheRead', 'cacheWrite'] as const;

/** `isGuess`: nothing but the fallback is known of the model. */
export type Pricer = (
  use: { model?: string | undefined; tokens: Tokens },
  options?: { isSum: boolean },
) => { usd: number; isGuess: boolean };

/** Prices tokens by the team's own prices, or else at list price. The table is large, so it loads only here. */
export async function loadPricer(prices: Prices = {}, backend = ''): Promise<Pricer> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  const own = new Map(Object.entries(prices).map(([name, price]) => [name.toLowerCase(), price]));
  return ({ model = '', tokens }, options) => {
    const given = [...namesOf(model), backend].map((name) => own.get(name)).find(Boolean);
    if (given) return { usd: costAt(given, tokens), isGuess: false };
    const asked = tokens.input + tokens.cacheRead + tokens.cacheWrite;
    const requests = options?.isSum ? Math.max(1, Math.ceil(asked / USUAL_REQUEST_TOKENS)) : 1;
    const each = (sum: number): number => Math.floor(sum / requests);
    const usage = {
      input_tokens: each(asked),
      cache_read_tokens: each(tokens.cacheRead),
      cache_write_tokens: each(tokens.cacheWrite),
      output_tokens: each(tokens.output),
    };
    const listed = namesOf(model)
      .map((name) => calcPrice(usage, name)?.total_price)
      .find((usd) => usd !== undefined);
    if (listed !== undefined) return { usd: listed * requests, isGuess: false };
    const fallback = CLAUDE_FAMILIES.test(model) ? CLAUDE_FALLBACK : FALLBACK;
    return { usd: costAt(fallback, tokens), isGuess: true };
  };
}

/** A model's name, then without its provider, a cloud's wrapping and its date. */
function namesOf(model: string): string[] {
  const whole = model.toLowerCase();
  const bare = whole.replace(/^.*\//, '');
  const plain = bare.replace(/^(\w+\.)?anthropic\.|(-v\d+:\d+|@\d+|\[1m\])$/g, '');
  const undated = plain.replace(/-\d{4}-?\d\d-?\d\d$/, '');
  return [...new Set([whole, bare, plain, undated])].filter(Boolean);
}

function costAt(price: Prices[string], tokens: Tokens): number {
  const { input, output, cache_read = input, cache_write = input } = price;
  const cached = tokens.cacheRead * cache_read + tokens.cacheWrite * cache_write;
  return (tokens.input * input + tokens.output * output + cached) / 1e6;
}
