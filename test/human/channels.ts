import { PassThrough } from 'node:stream';
import { afterEach } from '@jest/globals';
import { openChannel } from '../../src/human/open-channel.js';
import { FakeTelegram, OPERATOR } from '../fakes/telegram.js';
import { Sandbox, waitFor } from '../helpers/sandbox.js';

const cleanUps = [];

afterEach(async () => {
  for (const cleanUp of cleanUps.splice(0).reverse()) await cleanUp();
});

/** A workspace whose channel can be opened again and again, on a clock that the test moves. */
async function desk({ env = {}, settings = {} }, inputFor = () => undefined) {
  const box = new Sandbox();
  const clock = { time: Date.parse('2026-03-01T09:00:00Z'), now: () => clock.time };
  const ctx = box.context({ env, clock });
  const self = {
    box,
    ctx,
    stops: 0,
    pass: (seconds) => (clock.time += seconds * 1000),
    logged: (pattern) => waitFor(`${pattern}`, () => ctx.lines.find((line) => line.match(pattern))),
    received: (count = 1) =>
      waitFor(`${count} in the inbox`, async () => {
        const inbox = await self.channel.inbox();
        return inbox.length >= count && inbox;
      }),
    async open() {
      self.channel = await openChannel(ctx, {
        workspaceDir: box.dir,
        settings: { enabled: true, timeout_seconds: 600, ...settings },
        controls: { status: () => 'Idle, 3 cycles.', stop: () => self.stops++ },
        input: inputFor(),
        name: 'dev',
      });
      return self.channel;
    },
  };
  cleanUps.push(() => self.channel?.close());
  return self;
}

export async function terminalDesk(options = {}) {
  let input;
  const self = await desk(options, () => (input = new PassThrough()));
  return Object.assign(self, {
    shown: () => self.ctx.lines,
    say: (text) => input.write(`${text}\n`),
    choose(label) {
      const offer = self.ctx.lines.findLast((line) => line.includes(`] ${label}`));
      self.say(new RegExp(`\\[(\\d+)\\] ${label}`).exec(offer)[1]);
    },
  });
}

export async function telegramDesk({ chat = OPERATOR.id, ...options } = {}) {
  const fake = await FakeTelegram.start();
  cleanUps.push(() => fake.stop());
  const env = { ...fake.env, RALPH_TELEGRAM_CHAT_ID: String(chat), ...options.env };
  return Object.assign(await desk({ ...options, env }), {
    fake,
    shown: () => fake.sent.map(({ text }) => text),
    say: (text) => fake.say(text),
    choose: (label) =>
      fake.press(
        fake.sent.findLast((sent) => sent.reply_markup),
        label,
      ),
  });
}

export function seen(desk, text) {
  return waitFor(`'${text}' to be shown`, () => desk.shown().find((each) => each.includes(text)));
}

/** Asks, and waits until the channel itself knows that the question is out. */
export async function asked(desk, text, choices = ['Confirm', 'Wait']) {
  await desk.channel.ask({ text, choices });
  await waitFor('the question to be sent', () => {
    const { question } = JSON.parse(desk.box.read('.ralph/telegram-state.json'));
    return question.message_ids.length > 0;
  });
  return desk.fake?.sent.at(-1);
}
