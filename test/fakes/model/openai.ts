import * as z from 'zod';

const ERRORS = {
  401: ['invalid_request_error', 'invalid_api_key', 'Incorrect API key provided.'],
  429: ['requests', 'rate_limit_exceeded', 'Rate limit reached for requests.'],
  500: ['server_error', null, 'The server had an error while processing your request.'],
};

const common = {
  keyOf: (headers) => headers.authorization?.replace(/^Bearer /, ''),
  badKey: { status: 401 },
  error(status, message) {
    const [type = 'invalid_request_error', code = null, words] = ERRORS[status] ?? [];
    return { error: { message: message ?? words, type, param: null, code } };
  },
};

const textOf = (content) =>
  typeof content === 'string' ? content : (content ?? []).map(({ text }) => text ?? '').join('\n');

const namesOf = (tools) =>
  tools.flatMap((tool) => (tool.tools ? namesOf(tool.tools) : (tool.name ?? tool.type)));

const responsesSchema = z.looseObject({
  model: z.string(),
  stream: z.literal(true),
  input: z.array(z.looseObject({ type: z.string().default('message') })).min(1),
  tools: z.array(z.looseObject({})).default([]),
});

/** OpenAI's Responses API. */
export const responses = {
  ...common,
  path: /^\/v1\/responses$/,

  read(json) {
    const body = responsesSchema.parse(json);
    const items = (pattern) => body.input.filter(({ type }) => pattern.test(type));
    const [calls, results] = [items(/_call$/), items(/_call_output$/)];
    if (calls.length !== results.length) throw new Error('No tool output found for a call.');
    const said = items(/^message$/).filter(({ role }) => role !== 'assistant');
    return {
      body,
      model: body.model,
      prompt: said.map(({ content }) => textOf(content)).join('\n'),
      step: calls.length,
      toolResults: results.map(({ output }) => textOf(output)),
      tools: namesOf([...body.tools, ...items(/^additional_tools$/).flatMap(({ tools }) => tools)]),
    };
  },

  answer({ model }, { text, tool, input }, { number, tokens }) {
    const call = { id: `fc_${number}`, call_id: `call_${number}`, name: tool };
    const item =
      text !== undefined
        ? {
            ...{ type: 'message', id: `msg_${number}`, role: 'assistant' },
            content: [{ type: 'output_text', text, annotations: [] }],
          }
        : typeof input === 'string'
          ? { type: 'custom_tool_call', ...call, input }
          : { type: 'function_call', ...call, arguments: JSON.stringify(input) };
    const usage = {
      input_tokens: tokens.input + tokens.cacheRead,
      input_tokens_details: { cached_tokens: tokens.cacheRead },
      output_tokens: tokens.output,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: tokens.input + tokens.cacheRead + tokens.output,
    };
    const response = { id: `resp_${number}`, object: 'response', model };
    return [
      { type: 'response.created', response },
      { type: 'response.output_item.done', output_index: 0, item },
      { type: 'response.completed', response: { ...response, output: [item], usage } },
    ];
  },
};

const chatSchema = z.looseObject({
  model: z.string(),
  stream: z.boolean().optional(),
  messages: z.array(z.looseObject({ role: z.string() })).min(1),
  tools: z.array(z.looseObject({})).default([]),
});

/** OpenAI's Chat Completions API. */
export const chat = {
  ...common,
  path: /^\/v1\/chat\/completions$/,

  read(json) {
    const body = chatSchema.parse(json);
    const texts = (wanted) =>
      body.messages.filter(({ role }) => role === wanted).map(({ content }) => textOf(content));
    return {
      body,
      model: body.model,
      prompt: texts('user').join('\n'),
      step: texts('assistant').length,
      toolResults: texts('tool'),
      tools: body.tools.map((tool) => (tool.function ?? tool.custom).name),
    };
  },

  answer({ model, body }, { text, tool, input }, { number, tokens }) {
    const call = { name: tool, arguments: JSON.stringify(input) };
    const calls = [{ index: 0, id: `call_${number}`, type: 'function', function: call }];
    const message = {
      role: 'assistant',
      content: text ?? null,
      ...(tool && { tool_calls: calls }),
    };
    const end = { index: 0, finish_reason: tool ? 'tool_calls' : 'stop' };
    const usage = {
      prompt_tokens: tokens.input + tokens.cacheRead,
      prompt_tokens_details: { cached_tokens: tokens.cacheRead },
      completion_tokens: tokens.output,
      total_tokens: tokens.input + tokens.cacheRead + tokens.output,
    };
    const head = { id: `chatcmpl-${number}`, created: 1, model };
    if (!body.stream) {
      return { ...head, object: 'chat.completion', choices: [{ ...end, message }], usage };
    }
    const chunk = { ...head, object: 'chat.completion.chunk' };
    return [
      { ...chunk, choices: [{ index: 0, delta: message, finish_reason: null }] },
      { ...chunk, choices: [{ ...end, delta: {} }] },
      { ...chunk, choices: [], usage },
      '[DONE]',
    ];
  },
};
