import { describe, expect, test } from '@jest/globals';
import { queueProgress } from '../../src/human/outbox.js';
import { TOKEN } from '../fakes/telegram.js';
import { waitFor } from '../helpers/sandbox.js';
import { asked, seen, telegramDesk, terminalDesk } from './channels.js';

describe.each([
  ['the terminal', terminalDesk],
  ['Telegram', telegramDesk],
])('the channel on %s', (_, makeDesk) => {
  async function open(options?) {
    const desk = await makeDesk(options);
    await desk.open();
    return desk;
  }

  test('a reply answers the open question, and wakes a listener', async () => {
    const desk = await open();
    let wakes = 0;
    desk.channel.onMessage(() => wakes++);
    desk.channel.onMessage(() => (wakes += 100))();
    await asked(desk, 'Go on?');
    desk.say('Yes, but slowly');
    expect(await desk.received()).toMatchObject([
      { topic: 'human.response', text: 'Yes, but slowly', question: 'Go on?', isChoice: false },
    ]);
    expect(wakes).toBe(1);
  });

  test.each(['choose', 'say'])('a choice counts as one: %s', async (how) => {
    const desk = await open();
    await asked(desk, 'Go on?');
    desk[how](how === 'say' ? 'wait' : 'Wait');
    expect(await desk.received()).toMatchObject([{ text: 'Wait', isChoice: true }]);
  });

  test('text that answers nothing is guidance, also a second reply', async () => {
    const desk = await open();
    desk.say('Docs first');
    await desk.received();
    await asked(desk, 'Go on?');
    desk.say('Yes');
    desk.say('/tmp/notes has more');
    expect((await desk.received(3)).map(({ topic, text }) => [topic, text])).toEqual([
      ['human.guidance', 'Docs first'],
      ['human.response', 'Yes'],
      ['human.guidance', '/tmp/notes has more'],
    ]);
  });

  test('silence gives one timeout, and a reply after it is guidance', async () => {
    const desk = await open();
    await asked(desk, 'Go on?');
    desk.pass(599);
    expect(await desk.channel.inbox()).toEqual([]);
    desk.pass(1);
    desk.say('Yes');
    expect(await desk.received(2)).toMatchObject([
      { topic: 'human.timeout', question: 'Go on?' },
      { topic: 'human.guidance', text: 'Yes' },
    ]);
  });

  test('a timeout wakes a listener by itself', async () => {
    const desk = await open();
    await asked(desk, 'Go on?');
    const woken = new Promise((resolve) => desk.channel.onMessage(resolve));
    desk.pass(600);
    await woken;
    expect(await desk.channel.inbox()).toMatchObject([{ topic: 'human.timeout' }]);
  });

  test('a timeout of 0 waits for ever', async () => {
    const desk = await open({ settings: { timeout_seconds: 0 } });
    await asked(desk, 'Go on?');
    desk.pass(1e9);
    expect(await desk.channel.inbox()).toEqual([]);
  });

  test('the open question is not repeated, and a new one takes its place', async () => {
    const desk = await open();
    await asked(desk, 'First?');
    await asked(desk, 'First?');
    await asked(desk, 'Second?');
    desk.say('Yes');
    expect(await desk.received()).toMatchObject([{ question: 'Second?' }]);
    expect(desk.shown().filter((text) => text.includes('First?'))).toHaveLength(1);
  });

  test('a question outlives a restart, and its answer stays until acknowledged', async () => {
    const desk = await open();
    await asked(desk, 'Go on?');
    await desk.channel.close();
    await desk.open();
    await asked(desk, 'Go on?');
    desk.say('Yes');
    const inbox = await desk.received();
    expect(inbox).toMatchObject([{ topic: 'human.response', question: 'Go on?' }]);
    await desk.channel.close();
    expect(await (await desk.open()).inbox()).toEqual(inbox);
    await desk.channel.acknowledge([inbox[0].id]);
    await desk.channel.close();
    expect(await (await desk.open()).inbox()).toEqual([]);
  });

  test('/status, /help and /stop are obeyed, and answer no question', async () => {
    const desk = await open();
    await asked(desk, 'Go on?');
    for (const command of ['/status', '/help', '/pause', '/stop']) desk.say(command);
    await seen(desk, 'Stopping.');
    expect(desk.shown().join('\n')).toMatch(/Idle, 3 cycles.*\/stop: .*do not know \/pause/s);
    expect(desk.stops).toBe(1);
    expect(await desk.channel.inbox()).toEqual([]);
  });

  test("an agent's progress is sent in order, and a restart loses none", async () => {
    const desk = await open();
    for (const step of [1, 2, 3]) await queueProgress(desk.ctx, desk.box.dir, `Step ${step}`);
    await desk.channel.close();
    await desk.open();
    await seen(desk, 'Step 3');
    expect(
      desk
        .shown()
        .join()
        .match(/Step \d/g),
    ).toEqual(['Step 1', 'Step 2', 'Step 3']);
  });

  test('secrets are masked in both directions', async () => {
    const desk = await open({ env: { GH_TOKEN: 'ghp_secretsecret' } });
    await asked(desk, 'Is ghp_secretsecret right?');
    desk.say(`Use ${TOKEN}`);
    expect(await desk.received()).toMatchObject([{ text: 'Use ***', question: 'Is *** right?' }]);
    expect(desk.shown().join()).not.toContain('ghp_');
  });

  test('a state file that is damaged is reported, and the channel works', async () => {
    const desk = await makeDesk();
    desk.box.write('.ralph/telegram-state.json', '{"chat_id": 10');
    await desk.open();
    await desk.logged(/Cannot read .*telegram-state.json/);
    await desk.channel.tell('Hello');
    await waitFor('the notice', () => desk.shown().join().includes('Hello'));
  });
});

test.each([
  ['', /empty/],
  ['x'.repeat(70_000), /over 65536/],
])('progress that cannot be sent is refused (%#)', async (text, why) => {
  const { ctx, box } = await terminalDesk();
  await expect(queueProgress(ctx, box.dir, text)).rejects.toThrow(why);
});
