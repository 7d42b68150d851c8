import { createServer } from 'node:http';
import { anthropic } from './model/anthropic.js';
import { google } from './model/google.js';
import { chat, responses } from './model/openai.js';

export const MODEL_KEY = 'sk-ant-dummy-key-for-tests';

const APIS = [anthropic, responses, chat, google];

/** How each CLI's model runs a command, by the name of its tool. */
const SHELLS = {
  Bash: (command) => ({ command }),
  bash: (command) => ({ command, description: 'Work' }),
  run_shell_command: (command) => ({ command }),
  exec: (cmd) => `text(await tools.exec_command(${JSON.stringify({ cmd })}))`,
  exec_command: (cmd) => ({ cmd }),
};

/**
 * The APIs of Anthropic, OpenAI and Google on loopback. `script` gets each request as
 * `{prompt, step, toolResults, tools, model, body, text}`, where `prompt` is all that the user said,
 * `step` counts the model's earlier turns and `text` is the request as it came. It returns one of
 * `{text}`, `{bash: command}`, `{tool, input}`, or `{status, message?, headers?}` for a refusal.
 */
export class FakeModel {
  /** The requests that were valid. */
  requests = [];
  /** The status of each request that was refused, by the script or for being wrong. */
  refusals = [];
  /** What each answer says that it took. */
  tokens = { input: 1000, cacheRead: 0, output: 100 };
  #server = createServer((request, response) => void this.#serve(request, response));

  constructor(private script) {}

  static async start(script) {
    const model = new FakeModel(script);
    await new Promise((listening) => model.#server.listen(0, '127.0.0.1', listening));
    model.#server.unref();
    return model;
  }

  get url() {
    return `http://127.0.0.1:${this.#server.address().port}`;
  }

  /** The variables that point Claude Code at this server, and at nothing else. */
  get env() {
    return {
      ANTHROPIC_BASE_URL: this.url,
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
    const api = APIS.find(({ path }) => path.test(request.url.split('?')[0]));
    if (request.headers.upgrade) return void response.writeHead(426).end();
    if (request.method !== 'POST' || !api) return void response.writeHead(404).end();
    const refuse = ({ status, message, headers }) => {
      this.refusals.push(status);
      response.writeHead(status, { 'content-type': 'application/json', ...headers });
      response.end(JSON.stringify(api.error(status, message)));
    };
    if (api.keyOf(request.headers) !== MODEL_KEY) return refuse(api.badKey);
    let seen;
    try {
      seen = { ...api.read(JSON.parse(text), request), text };
    } catch (error) {
      return refuse({ status: 400, message: error.message });
    }
    const number = this.requests.push(seen);
    const reply = await this.script(seen);
    if (reply.status) return refuse(reply);
    send(response, api.answer(seen, inTools(reply, seen), { number, tokens: this.tokens }));
  }
}

function inTools(reply, { tools }) {
  if (reply.bash === undefined) return reply;
  const tool = Object.keys(SHELLS).find((name) => tools.includes(name)) ?? 'Bash';
  return { tool, input: SHELLS[tool](reply.bash) };
}

/** A list is a stream of events. */
function send(response, answer) {
  const isStream = Array.isArray(answer);
  response.writeHead(200, { 'content-type': isStream ? 'text/event-stream' : 'application/json' });
  const frame = (event) =>
    `${event.type ? `event: ${event.type}\n` : ''}data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`;
  response.end(isStream ? answer.map(frame).join('') : JSON.stringify(answer));
}
