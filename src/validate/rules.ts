import type { Process } from '../process/process.js';
import type { KeyPath } from '../support/yaml.js';
import type { TeamConfig } from '../team/team-config.js';

/** What the rules of `auto_approve` name, and the team does not have. */
export function* ruleProblems(
  { auto_approve: rules, projects }: TeamConfig,
  process: Process | undefined,
): Generator<[path: KeyPath, message: string]> {
  if (!process) return;
  const known = { kinds: Object.keys(process.kinds), projects: Object.keys(projects) };
  for (const [name, rule] of Object.entries(rules)) {
    for (const key of ['kinds', 'projects'] as const) {
      const unknown = rule[key]?.find((each) => !known[key].includes(each));
      const fix = known[key].length > 0 ? `Choose from: ${known[key].join(', ')}.` : 'Remove it.';
      if (unknown) yield [['auto_approve', name, key], `the team has no '${unknown}'. ${fix}`];
    }
  }
}
