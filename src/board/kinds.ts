const STATED = /^\s*kind\s*(?:[/=]|::?|\s[-–—]\s)(.*)$/is;
const TYPE_PREFIX = /^(?:(?:issue ?)?type|kind|category) /;

/** Plain labels that name a kind. Where an issue has several, the kind with the most gates wins. */
const USUAL_WORDS = new Map([
  ['epic', 'epic'],
  ['epics', 'epic'],
  ['story', 'story'],
  ['user story', 'story'],
  ['bug', 'bug'],
  ['docs', 'docs'],
  ['documentation', 'docs'],
  ['chore', 'chore'],
]);

/** The kinds that labels state, such as `kind/epic` or `kind: epic`; or else the usual words among them. */
export function kindsIn(labels: readonly string[]): string[] {
  const stated = statedKinds(labels);
  return stated.length > 0 ? stated : usualKinds(labels);
}

interface Labelled {
  kind?: string | undefined;
  labels: readonly string[];
}

/** Whether the kind is said outright, and not gathered from a plain label such as `bug`. */
export function isKindStated({ kind, labels }: Labelled): boolean {
  return statedKinds(labels).length > 0 || (kind !== undefined && kind !== usualKinds(labels)[0]);
}

/**
 * An issue's kind under a process that has `kinds`. A stated one holds even if the process lacks
 * it, so that a typo is reported. A plain label counts only if it names one of the process's kinds.
 */
export function kindAmong(
  kinds: readonly string[],
  { kind, labels }: Labelled,
): string | undefined {
  if (isKindStated({ kind, labels })) return kind;
  const usual = usualKinds(labels);
  const known = new Map(kinds.map((name) => [wordOf(name), name]));
  return [...usual, ...labels.map(wordOf)].flatMap((word) => known.get(word) ?? [])[0];
}

function statedKinds(labels: readonly string[]): string[] {
  // `kind/…` is the team's own spelling, and the one that it tells people to add.
  const rank = (label: string): number => (/^\s*kind\//i.test(label) ? 0 : 1);
  return labels
    .toSorted((a, b) => rank(a) - rank(b))
    .flatMap((label) => STATED.exec(label)?.[1]?.trim() ?? []);
}

function usualKinds(labels: readonly string[]): string[] {
  const words = labels.map(wordOf);
  return [...USUAL_WORDS].filter(([word]) => words.includes(word)).map(([, kind]) => kind);
}

/** A label without its case, its emoji and a prefix such as `type:`. */
function wordOf(label: string): string {
  const words = label
    .toLowerCase()
    .replace(/(?<!\S):\w+:(?!\S)/g, '')
    .replace(/[^\p{L}\p{N}]+/gu, ' ');
  return words.trim().replace(TYPE_PREFIX, '');
}
