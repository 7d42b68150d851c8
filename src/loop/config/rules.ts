import { BACKEND_CHOICES } from '../../run/backend-table.js';
import { withheldIn } from '../../run/environment.js';
import { nearest } from '../../support/unknown-keys.js';
import type { KeyPath } from '../../support/yaml.js';
import type { Hat, LoopConfig } from './schema.js';
import { hatFor, RALPH, TASK_RESUME, TASK_START, topicMatches } from '../topics.js';

export interface Breach {
  path: KeyPath;
  /**
   * `ralph`: ralph-orchestrator refuses it, though our loop can run with it.
   * `lint`: a warning in a review of the file, and not worth one at every start.
   */
  severity: 'error' | 'ralph' | 'warning' | 'lint';
  message: string;
}

export function breach(severity: Breach['severity'], path: KeyPath, message: string): Breach {
  return { path, severity, message: `${path.join('.')}: ${message}` };
}

/** `handled` lists the topics that the caller takes itself. */
export function* configBreaches(config: LoopConfig, handled: readonly string[]): Generator<Breach> {
  yield* loopBreaches(config);
  yield* backendBreaches(['cli'], 'backend', { ...config.cli, type: config.cli.backend });
  const owners = new Map<string, string>();
  for (const [id, hat] of Object.entries(config.hats)) {
    yield* hatBreaches(id, hat);
    yield* triggerBreaches(id, hat, owners);
    if (hat.backend) yield* backendBreaches(['hats', id, 'backend'], 'type', hat.backend);
  }
  yield* orphanBreaches(config, handled);
}

function* loopBreaches({ event_loop: loop, RObot }: LoopConfig): Generator<Breach> {
  if (loop.prompt !== undefined && loop.prompt_file !== 'PROMPT.md') {
    yield breach('error', ['event_loop', 'prompt'], 'is set along with prompt_file. Remove one.');
  }
  if (loop.completion_promise.trim() === '') {
    yield breach('error', ['event_loop', 'completion_promise'], 'is blank. Write LOOP_COMPLETE.');
  }
  if (RObot.enabled && RObot.timeout_seconds === undefined) {
    yield breach(
      'error',
      ['RObot'],
      'is enabled without timeout_seconds. Add it; 0 waits for ever.',
    );
  }
}

function* hatBreaches(id: string, hat: Hat): Generator<Breach> {
  const at = (...keys: string[]): KeyPath => ['hats', id, ...keys];
  if (id === RALPH) {
    yield breach('error', at(), 'Ralph is always present and cannot be replaced. Rename the hat.');
  }
  if (hat.description.trim() === '') {
    yield breach('ralph', at('description'), 'is required; say in a line what the hat does.');
  }
  if (hat.concurrency === 0) yield breach('error', at('concurrency'), 'is 0. Make it 1 or more.');
  if (hat.aggregate && (hat.concurrency ?? 1) > 1) {
    yield breach('error', at('aggregate'), 'cannot go with a concurrency above 1. Remove one.');
  }
  if (hat.triggers.length === 0) {
    yield breach('warning', at(), 'has no triggers, so it never runs. Add a topic to triggers.');
  }
}

function* triggerBreaches(id: string, hat: Hat, owners: Map<string, string>): Generator<Breach> {
  for (const [index, trigger] of hat.triggers.entries()) {
    const path = ['hats', id, 'triggers', index];
    const owner = owners.get(trigger);
    owners.set(trigger, owner ?? id);
    if (trigger === TASK_START || trigger === TASK_RESUME) {
      const fix = 'Use another topic, and name it as event_loop.starting_event.';
      yield breach('error', path, `'${trigger}' is reserved for Ralph. ${fix}`);
    } else if (owner !== undefined) {
      yield breach('error', path, `'${trigger}' already triggers '${owner}'. List it only once.`);
    }
  }
}

function* backendBreaches(
  path: KeyPath,
  typeKey: string,
  { type, command, agent, env = {} }: NonNullable<Hat['backend']>,
): Generator<Breach> {
  if (type === 'kiro-acp') {
    yield breach('warning', [...path, typeKey], "The built-in loop runs 'kiro-acp' as 'kiro'.");
  } else if (type !== undefined && !BACKEND_CHOICES.includes(type)) {
    const meant = nearest(type, BACKEND_CHOICES);
    const fix = meant ? `Did you mean '${meant}'?` : `Choose from: ${BACKEND_CHOICES.join(', ')}.`;
    yield breach('warning', [...path, typeKey], `There is no backend '${type}'. ${fix}`);
  }
  if ((type === 'custom' || (type ?? agent) === undefined) && !command?.trim()) {
    yield breach('error', path, "A custom backend needs 'command'. Add it, or name a backend.");
  }
  for (const [name, value] of Object.entries(env)) {
    const withheld = withheldIn(name, value);
    if (withheld) {
      yield breach('warning', [...path, 'env', name], `No agent gets ${withheld}. Remove this.`);
    }
  }
}

/** Ralph takes whatever no hat does, so an orphan is a paid iteration and often a typo. */
function* orphanBreaches(config: LoopConfig, handled: readonly string[]): Generator<Breach> {
  const { hats, event_loop: loop } = config;
  const triggers = Object.values(hats).flatMap((hat) => hat.triggers);
  const taken = [
    ...[TASK_START, TASK_RESUME, loop.completion_promise, loop.cancellation_promise],
    ...['human.*', ...loop.required_events, ...handled],
  ];
  const published = Object.entries(hats).flatMap(([id, hat]): [string | undefined, KeyPath][] => [
    ...hat.publishes.map((topic, index): [string, KeyPath] => [
      topic,
      ['hats', id, 'publishes', index],
    ]),
    [hat.default_publishes, ['hats', id, 'default_publishes']],
  ]);
  if (triggers.length > 0)
    published.unshift([loop.starting_event, ['event_loop', 'starting_event']]);
  const seen = new Set<string>();
  for (const [topic, path] of published) {
    if (topic === undefined || topic.includes('*') || seen.has(topic)) continue;
    seen.add(topic);
    if (hatFor(config, topic) !== RALPH || taken.some((one) => topicMatches(one, topic))) continue;
    const meant = nearest(topic, triggers);
    const hint = meant
      ? `Did you mean '${meant}'?`
      : "If one should, add it to that hat's triggers.";
    yield breach(
      meant ? 'warning' : 'lint',
      path,
      `No hat takes '${topic}', so it goes to Ralph. ${hint}`,
    );
  }
}
