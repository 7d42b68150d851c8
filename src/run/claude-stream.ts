import * as z from 'zod';
import { parseJson } from '../support/json.js';
import { oneLine, truncate } from '../support/text.js';
import { estimatedUsd, TOKEN_KINDS } from './prices.js';
import type { Tokens, Usage } from './record.js';

const tokens = z.number().nonnegative().catch(0);

const blockSchema = z.object({
  type: z.string(),
  text: z.string().optional(),
  name: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional(),
});

const usageSchema = z
  .object({
    input_tokens: tokens,
    output_tokens: tokens,
    cache_read_input_tokens: tokens,
    cache_creation_input_tokens: tokens,
  })
  .transform((usage): Tokens => ({
    input: usage.input_tokens,
    output: usage.output_tokens,
    cacheRead: usage.cache_read_input_tokens,
    cacheWrite: usage.cache_creation_input_tokens,
  }));

const NO_TOKENS = usageSchema.parse({});

// A message is shown even where a gateway leaves out its id or its usage.
const messageSchema = z.object({
  id: z.string().optional(),
  content: z.array(blockSchema),
  model: z.string().optional().catch(undefined),
  usage: usageSchema.catch(NO_TOKENS),
});

const resultSchema = z.object({
  type: z.literal('result'),
  subtype: z.string().catch(''),
  is_error: z.boolean().catch(false),
  result: z.string().catch(''),
  api_error_status: z.number().optional().catch(undefined),
  total_cost_usd: z.number().nonnegative().optional().catch(undefined),
  usage: usageSchema.optional().catch(undefined),
  permission_denials: z.array(z.object({ tool_name: z.string() })).catch([]),
});

const recordSchema = z.discriminatedUnion('type', [
  resultSchema,
  z.object({ type: z.literal('assistant'), message: messageSchema }),
  z.object({
    type: z.literal('system'),
    subtype: z.literal('api_retry'),
    error_status: z.number().nullish(),
  }),
]);

/** Follows what `claude --output-format stream-json` prints. */
export class ClaudeStream {
  result: z.infer<typeof resultSchema> | undefined;
  /** The statuses of the API's last two refusals, while Claude Code is retrying. */
  retries: (number | undefined)[] = [];
  /** An estimate until the result tells the real cost, which a killed agent never does. */
  usage: Usage = {};
  private last: { id?: string; tokens: Tokens } | undefined;

  /** What to show for a line, if anything. */
  read(line: string): string | undefined {
    if (!line.startsWith('{')) return line;
    const record = recordSchema.safeParse(parseJson(line)).data;
    if (record?.type === 'assistant') return this.readMessage(record.message);
    if (record?.type === 'system') {
      const status = record.error_status ?? undefined;
      this.retries = [...this.retries.slice(-1), status];
      return `The model's API answered ${status ?? 'nothing'}.`;
    }
    if (record) {
      this.result = record;
      const { total_cost_usd: usd, usage: tokens = this.usage.tokens } = record;
      const cost = usd === undefined ? this.usage.cost : { usd, isExact: true };
      this.usage = { ...this.usage, tokens, cost };
    }
    return undefined;
  }

  private readMessage(message: z.infer<typeof messageSchema>): string | undefined {
    const { id, model, content, usage } = message;
    // A message comes once for each of its blocks, always with the whole usage.
    const counted = id !== undefined && id === this.last?.id ? this.last.tokens : NO_TOKENS;
    this.last = { id, tokens: usage };
    if (TOKEN_KINDS.some((kind) => usage[kind] > 0)) {
      const tokens = { ...(this.usage.tokens ?? NO_TOKENS) };
      for (const kind of TOKEN_KINDS) tokens[kind] += usage[kind] - counted[kind];
      const usd = estimatedUsd(tokens);
      // The first is the hat's own model; a subagent may use another.
      this.usage = { model: this.usage.model ?? model, tokens, cost: { usd, isExact: false } };
      this.retries = [];
    }
    // A background task has woken it again.
    this.result = undefined;
    const shown = content.flatMap(describeBlock);
    return shown.length > 0 ? shown.join('\n') : undefined;
  }
}

function describeBlock({ type, text, name, input = {} }: z.infer<typeof blockSchema>): string[] {
  if (type === 'text' && text) return [text];
  if (type !== 'tool_use') return [];
  const subject = Object.values(input).find((value) => typeof value === 'string') ?? '';
  const [firstLine = ''] = subject.split('\n', 1);
  return [`[${truncate(oneLine(name ?? ''), 80)}] ${firstLine}`];
}
