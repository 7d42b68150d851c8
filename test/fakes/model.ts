import { createServer } from 'node:http';
import * as z from 'zod';

export const MODEL_KEY = 'sk-ant-dummy-key-for-tests';

const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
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

/**
 * Anthropic's Messages API on loopback. `script` gets each request as
 * `{prompt, step, toolResults, tools, body}`, where `prompt` is all that the user said and `step`
 * counts the model's earlier turns, and returns one of:
 * `{text}`, `{bash: command}`, `{tool, input}`, or `{status, message?, headers?}` for a refusal.
 */
export class FakeModel {
  /** The requests that were valid. */
  requests = [];
  /** The status of each request that was refused, by the script or for being wrong. */
  refusals = [];
  #server = createServer((request, response) => void this.#serve(request, response));

  constructor(private script) {}

  static async start(script) {
    const model = new FakeModel(script);
    await new Promise((listening) => model.#server.listen(0, '127.0.0.1', listening));
    model.#server.unref();
    return model;
  }

  /** The variables that point Claude Code at this server, and at nothing else. */
  get env() {
    return {
      ANTHROPIC_BASE_URL: `http://127.0.0.1:${this.#server.address().port}`,
      ANTHROPIC_API_KEY: MODEL_KEY,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    };
  }

  /** The first request of each agent process. */
  get conversations() {
    return this.requests.filter(({ step }) => step === 0);
  }

  close() {
    this.#server.closeAllConnections();
    return new Promise((closed) => this.#server.close(closed));
  }

  async #serve(request, response) {
    const text = Buffer.concat(await request.toArray().catch(() => [])).toString();
    const refuse = (status, message, headers = {}) => {
      this.refusals.push(status);
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      response.end(
        JSON.stringify({ type: 'error', error: { type: ERROR_TYPES[status], message } }),
      );
    };
    if (request.method !== 'POST' || request.url.split('?')[0] !== '/v1/messages') {
      return void response.writeHead(404).end();
    }
    if (request.headers['x-api-key'] !== MODEL_KEY) return refuse(401, 'invalid x-api-key');
    if (!request.headers['anthropic-version']) return refuse(400, 'anthropic-version is required');
    let body;
    try {
      body = requestSchema.parse(JSON.parse(text));
      checkToolResults(body.messages);
    } catch (error) {
      return refuse(400, error.message);
    }
    const seen = summarize(body);
    this.requests.push(seen);
    const reply = await this.script(seen);
    if (reply.status)
      return refuse(reply.status, reply.message ?? ERROR_TYPES[reply.status], reply.headers);
    answer(response, body, blockOf(reply, this.requests.length), this.requests.length);
  }
}

function blocksOf({ content }) {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content;
}

function textOf(blocks) {
  return blocks.flatMap(({ type, text }) => (type === 'text' ? [text] : [])).join('\n');
}

function checkToolResults(messages) {
  const blocks = messages.flatMap(blocksOf);
  const used = blocks.filter(({ type }) => type === 'tool_use').map(({ id }) => id);
  const answered = blocks.filter(({ type }) => type === 'tool_result').map((x) => x.tool_use_id);
  if (used.sort().join() !== answered.sort().join()) {
    throw new Error('Each tool_use block must have one tool_result block.');
  }
}

function summarize(body) {
  const said = body.messages.filter(({ role }) => role !== 'assistant').flatMap(blocksOf);
  return {
    body,
    prompt: textOf(said),
    step: body.messages.filter(({ role }) => role === 'assistant').length,
    toolResults: said
      .filter(({ type }) => type === 'tool_result')
      .map((result) => textOf(blocksOf({ content: result.content ?? '' }))),
    tools: body.tools.map(({ name }) => name),
  };
}

function blockOf({ text, bash, tool = 'Bash', input = { command: bash } }, number) {
  if (text !== undefined) return { type: 'text', text };
  return { type: 'tool_use', id: `toolu_${number}`, name: tool, input };
}

function answer(response, { model, stream }, block, number) {
  const isText = block.type === 'text';
  const end = { stop_reason: isText ? 'end_turn' : 'tool_use', stop_sequence: null };
  const usage = { input_tokens: 1000, output_tokens: 100 };
  const message = { id: `msg_${number}`, type: 'message', role: 'assistant', model, usage };
  if (!stream) {
    response.writeHead(200, { 'content-type': 'application/json' });
    return response.end(JSON.stringify({ ...message, ...end, content: [block] }));
  }
  const opening = {
    ...message,
    content: [],
    stop_reason: null,
    usage: { ...usage, output_tokens: 1 },
  };
  const delta = isText
    ? { type: 'text_delta', text: block.text }
    : { type: 'input_json_delta', partial_json: JSON.stringify(block.input) };
  const events = [
    { type: 'message_start', message: opening },
    {
      type: 'content_block_start',
      index: 0,
      content_block: { ...block, ...(isText ? { text: '' } : { input: {} }) },
    },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: end, usage: { output_tokens: usage.output_tokens } },
    { type: 'message_stop' },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(
    events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''),
  );
}
