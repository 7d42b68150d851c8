import * as z from 'zod';
import { parseJson } from '../support/json-file.js';
import { oneLine, truncate } from '../support/text.js';

const tokens = z.number().nonnegative().catch(0);

const blockSchema = z.object({
  type: z.string(),
  text: z.string().optional(),
  name: z.string().optional(),
  input: z.record(z.string(), z.unknown()).optional(),
});

const usageSchema = z.object({
  input_tokens: tokens,
  output_tokens: tokens,
  cache_read_input_tokens: tokens,
  cache_creation_input_tokens: tokens,
});

// A message is shown even where a gateway leaves out its id or its usage.
const messageSchema = z.object({
  id: z.string().optional(),
  content: z.array(blockSchema),
  usage: usageSchema.catch(usageSchema.parse({})),
});

const resultSchema = z.object({
  type: z.literal('result'),
  subtype: z.string().catch(''),
  is_error: z.boolean().catch(false),
  result: z.string().catch(''),
  api_error_status: z.number().optional().catch(undefined),
  total_cost_usd: z.number().nonnegative().optional().catch(undefined),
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

// Dollars for a million tokens, at the price of a large model.
const ESTIMATED_PRICES = { input: 5, output: 25, cacheRead: 0.5, cacheWrite: 6.25 };

/** Follows what `claude --output-format stream-json` prints. */
export class ClaudeStream {
  result: z.infer<typeof resultSchema> | undefined;
  /** The statuses of the API's last two refusals, while Claude Code is retrying. */
  retries: (number | undefined)[] = [];
  /** An estimate until the result tells the real cost, which a killed agent never does. */
  costUsd = 0;
  private last: { id?: string; usd: number } = { usd: 0 };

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
      this.costUsd = record.total_cost_usd ?? this.costUsd;
    }
    return undefined;
  }

  private readMessage({ id, content, usage }: z.infer<typeof messageSchema>): string | undefined {
    const usd =
      (usage.input_tokens * ESTIMATED_PRICES.input +
        usage.output_tokens * ESTIMATED_PRICES.output +
        usage.cache_read_input_tokens * ESTIMATED_PRICES.cacheRead +
        usage.cache_creation_input_tokens * ESTIMATED_PRICES.cacheWrite) /
      1e6;
    // A message comes once for each of its blocks, always with the whole usage.
    this.costUsd += usd - (id !== undefined && id === this.last.id ? this.last.usd : 0);
    this.last = { id, usd };
    if (usd > 0) this.retries = [];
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
