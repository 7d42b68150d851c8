import type { Message } from 'grammy/types';
import { systemClock, utcStamp } from '../../support/clock.js';
import type { Context } from '../../support/context.js';
import { formatDuration } from '../../support/duration.js';
import { UserError } from '../../support/errors.js';
import { oneLine } from '../../support/text.js';
import type { RobotSettings } from '../settings.js';
import { StateStore } from '../state.js';
import { type BotApi, connect, faultOf, LONG_POLL_SECONDS, orUserError } from './api.js';
import { bind, type Bot, unheardGroupWarning, requireBot } from './bot.js';
import { Retrier } from './retrier.js';
import { describeUser, UPDATE_KINDS } from './updates.js';

interface OnboardOptions {
  workspaceDir: string;
  settings: RobotSettings;
  /** Binds this chat, with no wait for a message. */
  chat: number | undefined;
  timeoutMs: number;
}

interface Binding {
  chat: number;
  /** Who wrote, if somebody was waited for. */
  person: string | undefined;
}

/** Binds the workspace to the chat of whoever writes to the bot first, from now on. */
export async function onboard(ctx: Context, options: OnboardOptions): Promise<Binding> {
  const { workspaceDir, settings, timeoutMs } = options;
  const bot = requireBot(ctx, settings);
  const api = connect(bot);
  const { username } = await orUserError(bot, api.getMe());
  const listener = new Listener(ctx, bot, api);
  const binding =
    options.chat === undefined
      ? bindingOf(await listener.firstMessage(username, timeoutMs))
      : { chat: options.chat, person: undefined };
  const greeting = api.sendMessage(binding.chat, 'This chat is now bound to a botminter member.');
  // A chat that was named has not shown that it exists. One that wrote has.
  await orUserError(bot, greeting).catch((error: unknown) => {
    if (binding.person === undefined) throw error;
  });
  const store = await StateStore.open(ctx, workspaceDir);
  bind(store.state, bot, binding.chat);
  store.state.last_update_id = listener.lastUpdate ?? store.state.last_update_id ?? null;
  store.state.last_seen = utcStamp(ctx.clock.now());
  await store.save();
  const warning = unheardGroupWarning(binding.chat, settings);
  if (warning) ctx.report.warn(warning);
  return binding;
}

function bindingOf({ chat, from }: Message): Binding {
  const group = chat.title === undefined ? '' : `, in the group ${oneLine(chat.title)}`;
  return { chat: chat.id, person: `${from ? describeUser(from) : 'somebody'}${group}` };
}

class Listener {
  lastUpdate: number | undefined;

  constructor(
    private readonly ctx: Context,
    private readonly bot: Bot,
    private readonly api: BotApi,
  ) {}

  async firstMessage(username: string, timeoutMs: number): Promise<Message> {
    // Anyone may have written to the bot in the last day; none of them is to be bound.
    while ((await orUserError(this.bot, this.next(0))).length > 0);
    const wait = formatDuration(timeoutMs);
    const where = `@${username} (https://t.me/${username})`;
    for (const prompt of [
      `Open Telegram and send any message to ${where}. Waiting up to ${wait}.`,
      `No message yet. Retrying once: waiting another ${wait}.`,
    ]) {
      this.ctx.report.info(prompt);
      const message = await this.waitForPerson(AbortSignal.timeout(timeoutMs));
      if (!message) continue;
      await this.confirm();
      return message;
    }
    throw new UserError(
      `No message arrived. Run 'botminter bot onboard' again, and send a message to the bot ${where} while it waits.`,
    );
  }

  private async waitForPerson(deadline: AbortSignal): Promise<Message | undefined> {
    const retrier = new Retrier(this.ctx.report);
    while (!deadline.aborted) {
      const messages = await this.next(LONG_POLL_SECONDS, deadline).catch(
        async (error: unknown) => {
          const fault = faultOf(this.bot, error);
          if (!fault.isTransient) throw new UserError(fault.message);
          if (!deadline.aborted) await retrier.wait('hear', fault, deadline);
          return [];
        },
      );
      const written = messages.find((each) => each?.text && each.from?.is_bot === false);
      if (written) return written;
      await systemClock.sleep(100, deadline);
    }
    return undefined;
  }

  /** A member elsewhere, such as on a runner, would take the greeting for guidance. */
  private async confirm(): Promise<void> {
    const offset = (this.lastUpdate ?? -1) + 1;
    await this.api.getUpdates({ offset, timeout: 0 }).catch(() => undefined);
  }

  /** One entry for each update; undefined where it is no message. */
  private async next(timeout: number, signal?: AbortSignal): Promise<(Message | undefined)[]> {
    const offset = (this.lastUpdate ?? -1) + 1;
    const request = { offset, timeout, allowed_updates: UPDATE_KINDS };
    const updates = await this.api.getUpdates(request, signal);
    this.lastUpdate = updates.at(-1)?.update_id ?? this.lastUpdate;
    return updates.map(({ message }) => message);
  }
}
