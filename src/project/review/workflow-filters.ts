// Which workflows a change starts, by the filters of GitHub Actions.
import { parseDocument } from 'yaml';

/** What the team does to a pull request before it asks for a review. */
const STARTING_TYPES = ['opened', 'synchronize', 'reopened', 'ready_for_review'];
const WILDCARDS = new Map([
  ['**/', '(?:.*/)?'],
  ['**', '.*'],
  ['*', '[^/]*'],
]);

/** What an event's filters are matched with. For a pull request the branch is its base. */
interface Event {
  branch: string;
  /** Undefined if git cannot tell. */
  files: string[] | undefined;
}

export interface Events {
  push?: Event | undefined;
  pull?: Event | undefined;
}

type Keys = Record<string, unknown>;

/** Whether one of the events starts a workflow, and what its jobs' checks are called. */
export function readWorkflow(text: string, events: Events): { starts: boolean; jobs: string[] } {
  const { on, jobs } = parsed(text);
  const listed = [on].flat().filter((name) => typeof name === 'string');
  const triggers =
    listed.length > 0 ? Object.fromEntries(listed.map((name) => [name, {}])) : (Object(on) as Keys);
  const [push, pull] = [Object(triggers.push) as Keys, Object(triggers.pull_request) as Keys];
  const names = (kind: string): boolean => kind in push || `${kind}-ignore` in push;
  const isOnPush = 'push' in triggers && (names('branches') || !names('tags'));
  const types = [pull.types ?? STARTING_TYPES].flat();
  const isOnPull = 'pull_request' in triggers && STARTING_TYPES.some((it) => types.includes(it));
  return {
    starts: (isOnPush && passes(push, events.push)) || (isOnPull && passes(pull, events.pull)),
    jobs: Object.entries(Object(jobs) as Keys).map(([id, job]) => {
      const { name } = Object(job) as Keys;
      return typeof name === 'string' ? name : id;
    }),
  };
}

function parsed(workflow: string): Keys {
  try {
    return Object(parseDocument(workflow).toJS()) as Keys;
  } catch {
    // GitHub cannot run it either.
    return {};
  }
}

function passes(filters: Keys, event: Event | undefined): boolean {
  const letsIn = (kind: string, names: string[] | undefined): boolean => {
    if (!names) return true;
    const [only, except] = [filters[kind], filters[`${kind}-ignore`]];
    if (only) return names.some(matcherOf(only));
    return !except || !names.every(matcherOf(except));
  };
  try {
    return !!event && letsIn('branches', [event.branch]) && letsIn('paths', event.files);
  } catch {
    // A pattern that cannot be read excludes nothing.
    return true;
  }
}

/** The last pattern that fits decides. These are no globs: `?` and `+` repeat the character before. */
function matcherOf(patterns: unknown): (name: string) => boolean {
  const rules = [patterns].flat().map((each) => {
    const pattern = String(each);
    const source = pattern
      .replace(/^!/, '')
      .replace(/\*\*\/|\*\*?|\[[a-zA-Z\d-]+\]|\\.|[^\w?+]/gs, (part) => {
        if (/^\[.+\]$/.test(part)) return part;
        return WILDCARDS.get(part) ?? part.slice(-1).replace(/\W/, '\\$&');
      });
    return { isNegated: pattern.startsWith('!'), regex: new RegExp(`^${source}$`, 's') };
  });
  return (name) => rules.findLast(({ regex }) => regex.test(name))?.isNegated === false;
}
