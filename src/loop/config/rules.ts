import { BACKEND_CHOICES } from '../../run/backend-table.js';
import { withheldIn } from '../../run/environment.js';
import { nearest } from '../../support/unknown-keys.js';
import type { KeyPath } from '../../support/yaml.js';
import type { Hat, LoopConfig } from './schema.js';
import { hatFor, RALPH, TASK_RESUME, TASK_START, topicMatches } from '../topics.js';

export interface Problem {
  path: KeyPath;
  /**
   * `ralph`: ralph-orchestrator refuses it, though our loop can run with it.
   * `lint`: a warning in a review of the file, and not worth one at every start.
   */
  severity: 'error' | 'ralph' | 'warning' | 'lint';
  message: string;
}

export function problem(severity: Problem['severity'], path: KeyPath, message: string): Problem {
  return { path, severity, message: `${path.join('.')}: ${message}` };
}

/** `handled` lists the topics that the caller takes itself. */
export function* configProblems(
  config: LoopConfig,
  handled: readonly string[],
): Generator<Problem> {
  yield* loopProblems(config);
  yield* backendProblems(['cli'], 'backend', { ...config.cli, type: config.cli.backend });
  const owners = new Map<string, string>();
  for (const [id, hat] of Object.entries(config.hats)) {
    yield* hatProblems(id, hat);
    yield* triggerProblems(id, hat, owners);
    if (hat.backend) yield* backendProblems(['hats', id, 'backend'], 'type', hat.backend);
    if (hat.escalate)
      yield* backendProblems(['hats', id, 'escalate', 'backend'], 'type', hat.escalate.backend);
  }
  yield* orphanProblems(config, handled);
}

function* loopProblems({ event_loop: loop, RObot }: LoopConfig): Generator<Problem> {
  if (loop.prompt !== undefined && loop.prompt_file !== 'PROMPT.md') {
    yield problem('error', ['event_loop', 'prompt'], 'is set along with prompt_file. Remove one.');
  }
  if (loop.completion_promise.trim() === '') {
    yield problem('error', ['event_loop', 'completion_promise'], 'is blank. Write LOOP_COMPLETE.');
  }
  if (RObot.enabled && RObot.timeout_seconds === undefined) {
    yield problem(
      'error',
      ['RObot'],
      'is enabled without timeout_seconds. Add it; 0 waits for ever.',
    );
  }
}

function* hatProblems(id: string, hat: Hat): Generator<Problem> {
  const at = (...keys: string[]): KeyPath => ['hats', id, ...keys];
  if (id === RALPH) {
    yield problem('error', at(), 'Ralph is always present and cannot be replaced. Rename the hat.');
  }
  if (hat.description.trim() === '') {
    yield problem('ralph', at('description'), 'is required; say in a line what the hat does.');
  }
  if (hat.concurrency === 0) yield problem('error', at('concurrency'), 'is 0. Make it 1 or more.');
  if (hat.aggregate && (hat.concurrency ?? 1) > 1) {
    yield problem('error', at('aggregate'), 'cannot go with a concurrency above 1. Remove one.');
  }
  if (hat.triggers.length === 0) {
    yield problem('warning', at(), 'has no triggers, so it never runs. Add a topic to triggers.');
  }
}

function* triggerProblems(id: string, hat: Hat, owners: Map<string, string>): Generator<Problem> {
  for (const [index, trigger] of hat.triggers.entries()) {
    const path = ['hats', id, 'triggers', index];
    const owner = owners.get(trigger);
    owners.set(trigger, owner ?? id);
    if (trigger === TASK_START || trigger === TASK_RESUME) {
      const fix = 'Use another topic, and name it as event_loop.starting_event.';
      yield problem('error', path, `'${trigger}' is reserved for Ralph. ${fix}`);
    } else if (owner !== undefined) {
      yield problem('error', path, `'${trigger}' already triggers '${owner}'. List it only once.`);
    }
  }
}

function* backendProblems(
  path: KeyPath,
  typeKey: string,
  { type, command, agent, env = {} }: NonNullable<Hat['backend']>,
): Generator<Problem> {
  if (type === 'kiro-acp') {
    yield problem('warning', [...path, typeKey], "The built-in loop runs 'kiro-acp' as 'kiro'.");
  } else if (type !== undefined && !BACKEND_CHOICES.includes(type)) {
    const meant = nearest(type, BACKEND_CHOICES);
    const fix = meant ? `Did you mean '${meant}'?` : `Choose from: ${BACKEND_CHOICES.join(', ')}.`;
    yield problem('warning', [...path, typeKey], `There is no backend '${type}'. ${fix}`);
  }
  if ((type === 'custom' || (type ?? agent) === undefined) && !command?.trim()) {
    yield problem('error', path, "A custom backend needs 'command'. Add it, or name a backend.");
  }
  for (const [name, value] of Object.entries(env)) {
    const withheld = withheldIn(name, value);
    if (withheld) {
      yield problem('warning', [...path, 'env', name], `No agent gets ${withheld}. Remove this.`);
    }
  }
}

/** Ralph takes whatever no hat does, so an orphan is a paid iteration and often a typo. */
function* orphanProblems(config: LoopConfig, handled: readonly string[]): Generator<Problem> {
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
    yield problem(
      meant ? 'warning' : 'lint',
      path,
      `No hat takes '${topic}', so it goes to Ralph. ${hint}`,
    );
  }
}
