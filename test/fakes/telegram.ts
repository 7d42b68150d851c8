import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { waitFor } from '../helpers/sandbox.js';

// In two parts, so that no scanner takes this file for a leak.
export const TOKEN = ['7000000001', 'AAFakeFakeFakeFakeFakeFakeFakeFake0'].join(':');
const BOT = { id: 7000000001, is_bot: true, first_name: 'Team', username: 'team_bot' };
export const OPERATOR = { id: 1001, is_bot: false, first_name: 'Operator', username: 'operator' };
export const STRANGER = { id: 2002, is_bot: false, first_name: 'Stranger', username: 'stranger' };
export const GROUP = -3003;

class Refusal extends Error {
  constructor(code, description, parameters?) {
    super(description);
    this.body = { ok: false, error_code: code, description, parameters };
  }
}

/** The Bot API on loopback: long polling, offsets, redelivery, one poller at a time, its limits. */
export class FakeTelegram {
  /** The messages that the bot has sent. */
  sent = [];
  /** Every request, as { method, params, at }. */
  calls = [];
  /** The updates that no offset has confirmed yet. */
  updates = [];
  token = TOKEN;
  chats = new Set([OPERATOR.id, STRANGER.id, GROUP]);
  /** Called with each message of the bot, before the bot learns that it was sent. */
  onSend = undefined;
  #faults = [];
  #migrations = new Map();
  #lastUpdate = 500;
  #lastMessage = 0;
  #poller;
  #server = createServer((request, response) => void this.#serve(request, response));

  static async start() {
    const fake = new FakeTelegram();
    await once(fake.#server.listen(0, '127.0.0.1'), 'listening');
    fake.url = `http://127.0.0.1:${fake.#server.address().port}`;
    return fake;
  }

  async stop() {
    this.#server.close();
    this.#server.closeAllConnections();
    await once(this.#server, 'close');
  }

  get env() {
    return { RALPH_TELEGRAM_API_URL: this.url, RALPH_TELEGRAM_BOT_TOKEN: TOKEN };
  }

  get isPolled() {
    return this.#poller !== undefined;
  }

  callsOf(method) {
    return this.calls.filter((call) => call.method === method);
  }

  /** Waits for the bot to send a message that matches. */
  message(pattern) {
    return waitFor(`a message like ${pattern}`, () =>
      this.sent.find(({ text }) => text.match(pattern)),
    );
  }

  /** A person writes. `more` adds to the message or overrides it. */
  say(text, { from = OPERATOR, chat = from.id, replyTo, ...more } = {}) {
    const message = { ...this.#newMessage(chat, from), text, reply_to_message: replyTo, ...more };
    this.#push({ message });
    return message;
  }

  press(message, label, from = OPERATOR) {
    const { callback_data } = message.reply_markup.inline_keyboard
      .flat()
      .find(({ text }) => text === label);
    const id = `press-${this.#lastUpdate}`;
    this.#push({ callback_query: { id, from, message, chat_instance: '1', data: callback_data } });
  }

  migrate(from, to) {
    this.#migrations.set(from, to);
    this.chats.add(to);
  }

  /**
   * Fails a method ('*' for all) until the returned function is called. `how` is 'drop' (the
   * connection), 'html' (a proxy's page), or [code, description, parameters].
   */
  fail(method, how) {
    const fault = { method, how };
    this.#faults.push(fault);
    this.#poller?.();
    return () => void (this.#faults = this.#faults.filter((each) => each !== fault));
  }

  #newMessage(id, from) {
    const chat = id < 0 ? { id, type: 'group', title: 'Team room' } : { id, type: 'private' };
    return { message_id: ++this.#lastMessage, date: Math.floor(Date.now() / 1000), chat, from };
  }

  #push(update) {
    this.updates.push({ update_id: ++this.#lastUpdate, ...update });
    this.#poller?.();
  }

  async #serve(request, response) {
    const [, token, method] = /^\/bot([^/]+)\/(\w+)$/.exec(request.url) ?? [];
    const params = await json(request).catch(() => ({}));
    this.calls.push({ method, params, at: performance.now() });
    const { how } = this.#faults.find((fault) => [method, '*'].includes(fault.method)) ?? {};
    if (how === 'drop') return request.socket.destroy();
    if (how === 'html') return response.writeHead(502).end(`<html>No way to ${request.url}</html>`);
    let body;
    try {
      if (how) throw new Refusal(...how);
      if (token !== this.token) throw new Refusal(401, 'Unauthorized');
      body = { ok: true, result: await this.#answer(method, params, response) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      body = error.body;
    }
    response.writeHead(body.error_code ?? 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(body));
  }

  #answer(method, params, response) {
    if (method === 'getMe') return BOT;
    if (method === 'getWebhookInfo') return { url: '', pending_update_count: this.updates.length };
    if (method === 'getUpdates') return this.#getUpdates(params, response);
    if (method === 'sendMessage') return this.#sendMessage(params);
    if (['setMyCommands', 'answerCallbackQuery', 'editMessageReplyMarkup'].includes(method)) {
      return true;
    }
    throw new Refusal(404, 'Not Found');
  }

  async #getUpdates({ offset = 0, timeout = 0, limit = 100 }, response) {
    this.#poller?.(new Refusal(409, 'Conflict: terminated by other getUpdates request'));
    // The real server disregards an offset that is far ahead of its queue.
    if (offset <= this.#lastUpdate + 10) {
      this.updates = this.updates.filter(({ update_id }) => update_id >= offset);
    }
    if (this.updates.length === 0 && timeout > 0) {
      await new Promise((resolve, reject) => {
        const end = (error?) => {
          clearTimeout(timer);
          if (this.#poller === end) this.#poller = undefined;
          if (error) reject(error);
          else resolve();
        };
        const timer = setTimeout(end, Math.min(timeout, 50) * 1000);
        response.on('close', end);
        this.#poller = end;
      });
    }
    return this.updates.slice(0, limit);
  }

  async #sendMessage({ chat_id, text = '', parse_mode, reply_markup, disable_notification }) {
    const refuse = (why, parameters?) => {
      throw new Refusal(400, `Bad Request: ${why}`, parameters);
    };
    const migrate_to_chat_id = this.#migrations.get(chat_id);
    const buttons = reply_markup?.inline_keyboard.flat() ?? [];
    if (migrate_to_chat_id)
      refuse('group chat was upgraded to a supergroup', { migrate_to_chat_id });
    if (!this.chats.has(chat_id)) refuse('chat not found');
    if (text.trim() === '') refuse('message text is empty');
    if (text.length > 4096) refuse('message is too long');
    if (!text.isWellFormed()) refuse('text must be encoded in UTF-8');
    if (parse_mode && /[_*<]/.test(text)) refuse("can't parse entities");
    if (buttons.some((b) => Buffer.byteLength(b.callback_data) > 64)) refuse('BUTTON_DATA_INVALID');
    const message = { ...this.#newMessage(chat_id, BOT), text, reply_markup };
    this.sent.push({ ...message, isQuiet: disable_notification === true });
    await this.onSend?.(message);
    return message;
  }
}
