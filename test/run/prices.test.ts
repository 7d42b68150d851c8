import { expect, test } from '@jest/globals';
import { loadPricer } from '../../src/run/prices.js';

const tokens = { input: 10_000, output: 2000, cacheRead: 50_000, cacheWrite: 5000 };
const price = await loadPricer();

test.each([
  ['claude-sonnet-9-1', 'claude-sonnet-5-5'],
  ['claude-sonnet-9-1-20270101', 'claude-sonnet-5-5'],
  ['claude-sonnet-9[1m]', 'claude-sonnet-5-5'],
  ['us.anthropic.claude-sonnet-9-v1:0', 'claude-sonnet-5-5'],
  ['anthropic/claude-9-sonnet-thinking', 'claude-sonnet-5-5'],
  ['claude-sonnet-4-9', 'claude-sonnet-4-6'],
  ['claude-opus-9', 'claude-opus-5-5'],
  ['claude-haiku-9', 'claude-haiku-5-5'],
  ['gpt-9', 'gpt-5.5'],
  ['gpt-9-mini', 'gpt-5.4-mini'],
  ['gpt-9-pro', 'gpt-5.5-pro'],
  ['gpt-9-sol-pro', 'gpt-5.5-pro'],
  ['gpt-9-codex-max', 'gpt-5.3-codex'],
  ['gemini-9-pro-preview', 'gemini-3.1-pro-preview'],
  ['gemini-9-flash-lite', 'gemini-3.5-flash-lite'],
  ['deepseek-v9-pro', 'deepseek-v4-pro'],
])('%s, which the table lacks, is priced as %s', (model, relative) => {
  const listed = price({ model: relative, tokens });
  expect(listed.isGuess).toBe(false);
  expect(price({ model, tokens })).toEqual({ usd: listed.usd, isGuess: true });
});

test.each(['gpt-9-colossus', 'claude-epic-9', 'new', ''])(
  '%j has no family, and gets the high fallback',
  (model) => {
    expect(price({ model, tokens })).toEqual({ usd: 0.3125, isGuess: true });
  },
);
