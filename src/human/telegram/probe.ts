import type { Context } from '../../support/context.js';
import { UserError } from '../../support/errors.js';
import type { RobotSettings } from '../settings.js';
import { StateStore } from '../state.js';
import { unheardGroupWarning, findBot, findChat, NO_CHAT, TOKEN_VARIABLE } from './bot.js';

const PROBE_SECONDS = 10;

interface TelegramProbe {
  /** A member would talk on Telegram. */
  ok: boolean;
  /** Without a token the terminal is the channel, which is a choice and no fault. */
  hasToken: boolean;
  /** One line: what is set up, or the first thing in the way and its fix. */
  detail: string;
  bot?: string;
  chat?: number | undefined;
  openQuestion?: string | undefined;
}

/** Sends nothing and takes no update, so it is safe beside a running member. */
export async function probeTelegram(
  ctx: Context,
  workspaceDir: string,
  settings: RobotSettings,
): Promise<TelegramProbe> {
  const { state } = await StateStore.open(ctx, workspaceDir);
  const found: Omit<TelegramProbe, 'ok' | 'detail'> = {
    hasToken: true,
    openQuestion: state.question?.text,
  };
  try {
    const bot = findBot(ctx, settings);
    found.hasToken = bot !== undefined;
    found.chat = findChat(ctx, state);
    if (!bot) throw new UserError(`${TOKEN_VARIABLE} is not set, so the terminal is the channel.`);
    const { connect, orUserError } = await import('./api.js');
    found.bot = `@${(await orUserError(bot, connect(bot, PROBE_SECONDS).getMe())).username}`;
    const obstacle = obstacleOf(found.chat, settings);
    return { ok: !obstacle, ...found, detail: obstacle ?? `${found.bot} is ready.` };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { ok: false, ...found, detail: error.message };
  }
}

/** Whether updates wait for the environment's bot. It takes none, and only warns if it cannot tell. */
export async function hasUnreadMessages(ctx: Context): Promise<boolean> {
  try {
    const bot = findBot(ctx, { enabled: true });
    if (!bot) return false;
    const { connect, orUserError } = await import('./api.js');
    const info = await orUserError(bot, connect(bot, PROBE_SECONDS).getWebhookInfo());
    return info.pending_update_count > 0;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    ctx.report.warn(error.message);
    return false;
  }
}

function obstacleOf(chat: number | undefined, settings: RobotSettings): string | undefined {
  if (chat === undefined) return NO_CHAT;
  if (!settings.enabled)
    return "Telegram is off. Set RObot.enabled to true in the member's ralph.yml.";
  return unheardGroupWarning(chat, settings);
}
