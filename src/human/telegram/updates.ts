import type { Message, Update, User } from 'grammy/types';
import { systemClock } from '../../support/clock.js';
import { oneLine } from '../../support/text.js';
import type { Incoming } from '../line.js';
import { isGroup } from './bot.js';

export const UPDATE_KINDS = ['message', 'callback_query'] as const;

// Longer than the pause between two shifts.
const STALE_STOP_MS = 10 * 60_000;

interface Audience {
  me: User;
  chat: number;
  allowedUsers: readonly (string | number)[];
  /** The update may have waited since before the member began. */
  isBacklog: boolean;
}

/** What to do about an update: hear it, tell its sender why not, or log that it was shut out. */
type Reading = { incoming: Incoming } | { reply: string } | { stranger: string } | undefined;

export function buttonData(question: string, choice: number): string {
  return `${question}:${choice}`;
}

export function readUpdate(update: Update, audience: Audience): Reading {
  const { message, callback_query: press } = update;
  const from = (press ?? message)?.from;
  const chat = (press?.message ?? message)?.chat.id;
  if (!from || chat === undefined) return undefined;
  if (chat !== audience.chat) return { stranger: `chat ${chat}, which is not the bound one` };
  if (!isAllowed(from, audience)) {
    return { stranger: `${describeUser(from)}, who is not in RObot.telegram.allowed_users` };
  }
  const id = `telegram-${audience.me.id}-${update.update_id}`;
  if (message) return readMessage(id, message, audience);
  const [question = '', choice] = (press?.data ?? '').split(':');
  return { incoming: { id, kind: 'press', question, choice: Number(choice) } };
}

export function describeUser({ id, first_name, last_name, username }: User): string {
  const name = [first_name, last_name, username && `@${username}`].filter(Boolean).join(' ');
  return `${oneLine(name)} (user ${id})`;
}

function isAllowed(user: User, { chat, allowedUsers }: Audience): boolean {
  if (user.is_bot) return false;
  const names = [String(user.id), user.username?.toLowerCase()];
  const isListed = (entry: string | number): boolean =>
    names.includes(String(entry).replace(/^@/, '').toLowerCase());
  return !isGroup(chat) || allowedUsers.some(isListed);
}

function readMessage(id: string, message: Message, { me, isBacklog }: Audience): Reading {
  // In a forum, every message "replies" to the opening of its topic.
  const { reply_to_message: parent } = message;
  const replied = parent?.forum_topic_created ? undefined : parent;
  const isChatter = isGroup(message.chat.id) && replied?.from && replied.from.id !== me.id;
  const written = (message.text ?? message.caption ?? '').trim();
  if (written === '') {
    const isMedia = message.voice ?? message.photo ?? message.sticker ?? message.document;
    return isMedia && !isGroup(message.chat.id) ? { reply: 'I can only read text.' } : undefined;
  }
  const [, command, addressee] = /^(\/\w+)(?:@(\w+))?/.exec(written) ?? [];
  if (addressee ? addressee.toLowerCase() !== me.username?.toLowerCase() : isChatter) return;
  const isStale = isBacklog && systemClock.now() - message.date * 1000 > STALE_STOP_MS;
  if (isStale && command?.toLowerCase() === '/stop') {
    return { reply: 'I was not listening when you sent /stop. Send it again if it still holds.' };
  }
  const text = addressee ? written.replace(`@${addressee}`, '') : written;
  const replyTo = replied && { id: replied.message_id, text: replied.text ?? '' };
  return { incoming: { id, kind: 'text', text, messageId: message.message_id, replyTo } };
}
