import type { KeyPath } from '../../support/yaml.js';
import { type Problem, problem } from './rules.js';
import type { LoopConfig } from './schema.js';

type Hooks = NonNullable<LoopConfig['hooks']>;
type Hook = Hooks['events'][string][number];

const SCOPE_KEYS = ['global', 'globals', 'global_defaults', 'global_hooks', 'scope'];
const PARALLEL_KEYS = ['parallel', 'parallelism', 'max_parallel', 'concurrency', 'run_in_parallel'];

/** What ralph-orchestrator refuses under `hooks`. `keysAt` lists a map's keys as written. */
export function* hookProblems(
  hooks: Hooks,
  keysAt: (path: KeyPath) => string[],
): Generator<Problem> {
  const refusedKeys = (path: KeyPath, isRefused: (key: string) => boolean): Problem[] =>
    keysAt(path)
      .filter(isRefused)
      .map((key) => problem('ralph', [...path, key], 'is not supported for hooks. Remove it.'));
  const isReserved = (key: string): boolean => [...SCOPE_KEYS, ...PARALLEL_KEYS].includes(key);

  yield* refusedKeys(['hooks'], isReserved);
  yield* zeroLimits(['hooks', 'defaults'], hooks.defaults ?? {});
  for (const [phase, list] of Object.entries(hooks.events)) {
    for (const [index, hook] of list.entries()) {
      const path = ['hooks', 'events', phase, index];
      yield* refusedKeys(path, isReserved);
      yield* refusedKeys([...path, 'mutate'], (key) => key !== 'enabled' && key !== 'format');
      yield* zeroLimits(path, hook);
      yield* fieldProblems(path, hook);
    }
  }
}

function zeroLimits(path: KeyPath, limits: NonNullable<Hooks['defaults']>): Problem[] {
  return (['timeout_seconds', 'max_output_bytes'] as const)
    .filter((key) => limits[key] === 0)
    .map((key) => problem('ralph', [...path, key], 'is 0. Make it 1 or more.'));
}

function fieldProblems(
  path: KeyPath,
  { name, command, on_error, suspend_mode, mutate }: Hook,
): Problem[] {
  const format = mutate?.format;
  const rules: [boolean, string, string][] = [
    [name.trim() === '', 'name', 'is required; add it.'],
    [!command[0]?.trim(), 'command', 'is required; list the program and its arguments.'],
    [on_error === undefined, 'on_error', 'is required; write warn, block or suspend.'],
    [!!suspend_mode && on_error !== 'suspend', 'suspend_mode', 'needs on_error: suspend.'],
    [format !== undefined && !mutate?.enabled, 'mutate', 'has settings; add enabled: true.'],
    [format !== undefined && format.toLowerCase() !== 'json', 'mutate', 'needs format: json.'],
  ];
  return rules.flatMap(([isBroken, key, message]) =>
    isBroken ? [problem('ralph', [...path, key], message)] : [],
  );
}
