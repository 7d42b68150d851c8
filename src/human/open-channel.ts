import type { Context } from '../support/context.js';
import { redactor } from '../support/secrets.js';
import type { Channel, Controls } from './channel.js';
import { Conversation } from './conversation.js';
import type { RobotSettings } from './settings.js';
import { StateStore } from './state.js';
import { TerminalLine } from './terminal-line.js';

const DEFAULT_TIMEOUT_SECONDS = 600;

export interface ChannelOptions {
  workspaceDir: string;
  settings: RobotSettings;
  controls: Controls;
  /** Where a person types, if one is there. It is read only when Telegram is not in use. */
  input?: NodeJS.ReadableStream | undefined;
}

/** Telegram where it is enabled and set up, else the terminal. */
export async function openChannel(ctx: Context, options: ChannelOptions): Promise<Channel> {
  const { workspaceDir, settings, controls, input } = options;
  const store = await StateStore.open(ctx, workspaceDir);
  const conversation = new Conversation({
    ctx,
    workspaceDir,
    store,
    controls,
    line: new TerminalLine(ctx.report, input),
    redact: redactor(ctx.env),
    timeoutMs: (settings.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000 || Infinity,
    checkInMs: Infinity,
  });
  await conversation.start();
  return conversation;
}
