import * as z from 'zod';

const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  500: 'api_error',
  529: 'overloaded_error',
};

const content = z.union([z.string(), z.array(z.looseObject({ type: z.string() }))]);
const requestSchema = z.looseObject({
  model: z.string().startsWith('claude-'),
  max_tokens: z.int().positive(),
  stream: z.boolean().optional(),
  messages: z
    .array(z.looseObject({ role: z.enum(['user', 'assistant', 'system']), content }))
    .min(1),
  tools: z.array(z.looseObject({ name: z.string() })).default([]),
});

const blocksOf = ({ content }) =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

const textOf = (blocks) =>
  blocks.flatMap(({ type, text }) => (type === 'text' ? [text] : [])).join('\n');

/** Anthropic's Messages API. */
export const anthropic = {
  path: /^\/v1\/messages$/,
  keyOf: (headers) => headers['x-api-key'],
  badKey: { status: 401, message: 'invalid x-api-key' },

  error: (status, message = ERROR_TYPES[status]) => ({
    type: 'error',
    error: { type: ERROR_TYPES[status], message },
  }),

  read(json, { headers }) {
    if (!headers['anthropic-version']) throw new Error('anthropic-version is required');
    const body = requestSchema.parse(json);
    const blocks = body.messages.flatMap(blocksOf);
    const used = blocks.filter(({ type }) => type === 'tool_use').map(({ id }) => id);
    const results = blocks.filter(({ type }) => type === 'tool_result');
    const answered = results.map((result) => result.tool_use_id);
    if (used.sort().join() !== answered.sort().join()) {
      throw new Error('Each tool_use block must have one tool_result block.');
    }
    return {
      body,
      model: body.model,
      prompt: textOf(body.messages.filter(({ role }) => role !== 'assistant').flatMap(blocksOf)),
      step: body.messages.filter(({ role }) => role === 'assistant').length,
      toolResults: results.map((result) => textOf(blocksOf({ content: result.content ?? '' }))),
      tools: body.tools.map(({ name }) => name),
    };
  },

  answer({ model, body }, { text, tool, input }, { number, tokens }) {
    const isText = text !== undefined;
    const block = isText
      ? { type: 'text', text }
      : { type: 'tool_use', id: `toolu_${number}`, name: tool, input };
    const end = { stop_reason: isText ? 'end_turn' : 'tool_use', stop_sequence: null };
    const usage = {
      input_tokens: tokens.input,
      cache_read_input_tokens: tokens.cacheRead,
      output_tokens: tokens.output,
    };
    const message = { id: `msg_${number}`, type: 'message', role: 'assistant', model, usage };
    if (!body.stream) return { ...message, ...end, content: [block] };
    const opening = { content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
    const delta = isText
      ? { type: 'text_delta', text }
      : { type: 'input_json_delta', partial_json: JSON.stringify(input) };
    return [
      { type: 'message_start', message: { ...message, ...opening } },
      {
        type: 'content_block_start',
        index: 0,
        content_block: { ...block, ...(isText ? { text: '' } : { input: {} }) },
      },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: end, usage: { output_tokens: tokens.output } },
      { type: 'message_stop' },
    ];
  },
};
