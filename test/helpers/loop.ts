import { readdirSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { stringify } from 'yaml';
import { parseLoopConfig } from '../../src/loop/config/load.js';
import { currentEventsFile } from '../../src/loop/events/file.js';
import { runLoop } from '../../src/loop/run-loop.js';
import { parseJson } from '../../src/support/json.js';
import { Sandbox } from './sandbox.js';

export const START = Date.parse('2026-03-01T09:00:00Z');

// `say` is `ralph emit` without the cost of starting Node.
const PRELUDE = `
n=$(($(cat ../calls/count 2>/dev/null || echo 0) + 1))
echo $n >../calls/count
cat >../calls/$n.$BOTMINTER_HAT
say() { printf '{"topic":"%s","payload":"%s"}\\n' "$1" "$2" >>"$RALPH_EVENTS_FILE"; }
cost() { printf '{"type":"result","subtype":"success","is_error":false,"result":"%s","total_cost_usd":%s}\\n' "$2" "$1"; }
`;

/** A clock whose sleeps take no time. `onSleep` runs at the start of each. */
class JumpingClock {
  ms = START;
  sleeps = [];
  onSleep = () => undefined;
  now = () => this.ms;
  sleep = async (ms, signal) => {
    await this.onSleep(ms, signal);
    await setImmediate();
    if (signal?.aborted) return;
    this.sleeps.push(ms);
    this.ms += ms;
  };
}

/** The human's end of a channel. */
class TestHuman {
  asked = [];
  told = [];
  messages = [];
  listeners = new Set();
  #sent = 0;
  ask = async ({ text }) => void this.asked.push(text);
  tell = async (text) => void this.told.push(text);
  inbox = async () => [...this.messages];
  acknowledge = async (ids) => {
    this.messages = this.messages.filter(({ id }) => !ids.includes(id));
  };
  onMessage = (listener) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  send(topic, text, more = {}) {
    this.messages.push({ id: `message-${++this.#sent}`, topic, text, ...more });
    for (const listener of this.listeners) listener();
  }
}

/**
 * A workspace `app/` whose agent is a shell script. `scripts` has the commands of each hat, in which
 * `$n` counts the agents so far; Ralph completes unless he has some. It is also on PATH as `claude`.
 */
export class LoopBench {
  box = new Sandbox();
  clock = new JumpingClock();
  human = new TestHuman();
  workspace = this.box.path('app');

  constructor(config = {}, scripts = {}, env = {}) {
    this.box.write('calls/count', '0');
    this.box.write('app/PROMPT.md', 'Ship the feature.');
    this.box.env.PATH = `${this.box.path('bin')}:${this.box.env.PATH}`;
    this.ctx = this.box.context({ cwd: 'app', clock: this.clock, env });
    this.script(scripts);
    this.configure(config);
  }

  script(scripts) {
    const cases = Object.entries({ ralph: 'echo LOOP_COMPLETE', ...scripts }).map(
      ([hat, commands]) => `${hat})\n${commands}\n;;`,
    );
    const text = `#!/bin/sh${PRELUDE}case $BOTMINTER_HAT in\n${cases.join('\n')}\nesac\n`;
    this.box.write('bin/claude', text, 0o755);
  }

  configure(config) {
    const cli = { backend: 'custom', command: '../bin/claude', prompt_mode: 'stdin' };
    this.box.write('app/ralph.yml', stringify({ cli, ...config }));
  }

  async run(options = {}) {
    const { ctx, workspace, human } = this;
    const { config } = await parseLoopConfig(ctx, this.box.read('app/ralph.yml'), 'ralph.yml');
    return runLoop(ctx, { config, workspace, human, resume: false, ...options });
  }

  /** Starts `run` of the built CLI. */
  start(args = [], options = {}) {
    return this.box.start(['run', ...args], { cwd: 'app', ...options });
  }

  /** The hat of each agent so far. */
  get hats() {
    return this.#calls.map((name) => name.replace(/^\d+\./, ''));
  }

  get prompts() {
    return this.#calls.map((name) => this.box.read(`calls/${name}`));
  }

  /** The rows of the current events file that are whole. */
  get rows() {
    const lines = this.box.read(currentEventsFile(this.workspace)).split('\n');
    return lines.flatMap((line) => parseJson(line) ?? []);
  }

  get topics() {
    return this.rows.map(({ topic }) => topic).filter((topic) => !topic.startsWith('loop.'));
  }

  get log() {
    return this.ctx.lines.join('\n');
  }

  get #calls() {
    const names = readdirSync(this.box.path('calls')).filter((name) => name !== 'count');
    return names.sort((a, b) => parseInt(a) - parseInt(b));
  }
}
