import type { Tokens } from './record.js';

/** Dollars for a million tokens, at the price of a large model. */
const FALLBACK_PRICES = { input: 5, output: 25, cacheRead: 0.5, cacheWrite: 6.25 };

export const TOKEN_KINDS = Object.keys(FALLBACK_PRICES) as (keyof Tokens)[];

/** For a model whose price is not known. */
export function estimatedUsd(tokens: Tokens): number {
  return TOKEN_KINDS.reduce((sum, kind) => sum + (tokens[kind] * FALLBACK_PRICES[kind]) / 1e6, 0);
}

/** A function that gives the list price of one request, if it knows the model. The table is large, so it loads only here. */
export async function loadPrices(): Promise<
  (model: string | undefined, tokens: Tokens) => number | undefined
> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  return (model, tokens) => {
    const { input, output, cacheRead, cacheWrite } = tokens;
    const usage = {
      input_tokens: input + cacheRead + cacheWrite,
      cache_read_tokens: cacheRead,
      cache_write_tokens: cacheWrite,
      output_tokens: output,
    };
    return model === undefined ? undefined : calcPrice(usage, model)?.total_price;
  };
}
