import type { Issue } from './board.js';

/** GitHub's own limit on the links of one issue. */
export const MAX_DEPENDENCIES = 50;

export type Dependencies = Pick<Issue, 'dependsOn' | 'dependsOnElsewhere'>;

/** A line of a body, and the issues that it names, as written. */
interface Mention {
  line: number;
  references: string[];
  /** The sentence that names them, if the line has others too. */
  sentence?: string;
}

const MAX_LINE_CHARS = 5_000;
const BULLET = /^\s*(?:(?:[-*+]|\d{1,3}[.)])\s+)?(?:\[[ x]\]\s+)?/i;
const PHRASES = [
  '(?:this (?:issue |story |one )?|it )?(?:is )?(?:(?:depends|dependent)[\\s_-]?(?:up)?on|blocked[\\s_-]?(?:by|on|until)|wait(?:s|ing)? (?:for|on|until))',
  '(?:depends|dependencies|blockers)(?=[\\s*_]*(?::|$))',
  '(?:(?:this|it) )?requires(?=[\\s*_:]*#\\d)',
  // "Needs #333 as its colour" names no issue.
  '(?:(?:this|it) )?needs(?=[\\s*_:]*(?:#\\d+\\b(?:[\\s,*_]|and\\b)*)+(?:$|[.!(]|first|before|merged|to be|to land))',
];
const OPENING = new RegExp(
  `^(#{1,6}\\s+)?[^\\p{L}\\p{N}>\`"~#]{0,8}(?:${PHRASES.join('|')})(?![a-z])`,
  'iu',
);
const SENTENCE_GAP = /(?<=[.!?])(?<!\b(?:e\.g|i\.e)\.)\s+(?=[*_]{0,2}\p{Lu})/u;
const RANGE = /(?<![\w&])#(\d{1,9})(?:[-–]|\.\.| to | through )#(\d{1,9})\b/g;
const REFERENCE =
  /https?:\/\/[^\s/]+\/[\w.-]+\/[\w.-]+\/(?:issues|pull)\/\d+|(?<![\w./-])[\w.-]+\/[\w.-]+#\d+\b|(?<![\w&])(?:#|GH-)\d+\b/gi;

/**
 * What a body's sentences such as `Depends on` and `Blocked by` name. `repository` is the board's own
 * `owner/name`, which a reference may spell out. Each field is absent if it would be empty.
 */
export function readDependencies(body: string, repository?: string): Dependencies {
  return dependenciesFrom(
    mentionsIn(body.split('\n')).flatMap(({ references }) => references),
    repository,
  );
}

/** Sorts references such as `#3`, `acme/app#3` and an issue's URL into this board's and others. */
export function dependenciesFrom(references: readonly string[], repository?: string): Dependencies {
  const numbers = new Set<number>();
  const elsewhere = new Set<string>();
  for (const reference of references) {
    const [, repo, digits = ''] =
      /(?:([\w.-]+\/[\w.-]+)(?:#|\/issues\/|\/pull\/))?(\d+)$/.exec(reference) ?? [];
    const isHere = repo === undefined || repo.toLowerCase() === repository?.toLowerCase();
    if (isHere && digits.length <= 9 && numbers.size < MAX_DEPENDENCIES)
      numbers.add(Number(digits));
    else if (!isHere || !numbers.has(Number(digits)))
      elsewhere.add(`${isHere ? '' : repo}#${digits}`);
  }
  return {
    ...(numbers.size > 0 && { dependsOn: [...numbers].sort((a, b) => a - b) }),
    ...(elsewhere.size > 0 && { dependsOnElsewhere: [...elsewhere].slice(0, MAX_DEPENDENCIES) }),
  };
}

/** The body with one `Depends on:` line at its start, or none, in place of those that it had. */
export function withDependencies(
  body: string,
  numbers: readonly number[],
  elsewhere: readonly string[] = [],
): string {
  const lines = body.split('\n');
  const left: (string | undefined)[] = [...lines];
  for (const { line, sentence } of mentionsIn(lines)) {
    left[line] = sentence === undefined ? undefined : withoutSentence(left[line], sentence);
  }
  const rest = left
    .filter((line) => line !== undefined)
    .join('\n')
    .replace(/^\s*\n/, '')
    .trimEnd();
  const named = [...new Set(numbers)].sort((a, b) => a - b).map((number) => `#${number}`);
  named.push(...elsewhere);
  // At the start, where neither an open code fence nor the cutting of a long body can hide it.
  return [named.length > 0 && `Depends on: ${named.join(', ')}`, rest].filter(Boolean).join('\n\n');
}

function withoutSentence(line: string | undefined, sentence: string): string | undefined {
  const at = line?.indexOf(sentence) ?? -1;
  if (line === undefined || at < 0) return line;
  return (line.slice(0, at) + line.slice(at + sentence.length).trimStart()).trimEnd();
}

/** The issues of this board that a text names where a reader sees it, for whatever reason. */
export function issuesNamedIn(text: string): number[] {
  const references = shownLines(text.split('\n')).flatMap((line) =>
    referencesIn(line.slice(0, MAX_LINE_CHARS)),
  );
  return dependenciesFrom(references).dependsOn ?? [];
}

/** A new body with the dependency lines of the old one, unless it has some of its own. */
export function keepingDependencies(body: string, old: string): string {
  const lines = old.split('\n');
  const kept = mentionsIn(lines).map(({ line, sentence }) => sentence ?? lines[line]);
  if (kept.length === 0 || mentionsIn(body.split('\n')).length > 0) return body;
  return `${kept.join('\n')}\n\n${body}`.trimEnd();
}

/** The numbers that `issues` depend on and that are not among them, rising. */
export function blockersOutside(issues: readonly Pick<Issue, 'number' | 'dependsOn'>[]): number[] {
  const outside = new Set(issues.flatMap(({ dependsOn }) => dependsOn ?? []));
  for (const { number } of issues) outside.delete(number);
  return [...outside].sort((a, b) => a - b);
}

function mentionsIn(lines: readonly string[]): Mention[] {
  const mentions: Mention[] = [];
  // The line of a `Depends on` that has its issues on the lines below.
  let heading: number | undefined;
  let isListed = false;
  for (const [line, shown] of shownLines(lines).entries()) {
    const text = shown.slice(0, MAX_LINE_CHARS).replace(BULLET, '');
    const opening = OPENING.exec(text);
    const inSentences = sentencesNaming(text, line);
    if (opening || (inSentences.length > 0 && heading === undefined)) {
      mentions.push(...inSentences);
      heading = !opening || /[\p{L}\p{N}]/u.test(text.slice(opening[0].length)) ? undefined : line;
      isListed = false;
    } else if (heading !== undefined && text.trim() !== '') {
      const isItem = /^\s*(?:[-*+]|\d{1,3}[.)])\s/.test(shown);
      const references = isItem || startsWithReference(text) ? referencesIn(text) : [];
      if (references.length > 0) {
        if (!isListed) mentions.push({ line: heading, references: [] });
        mentions.push({ line, references });
        isListed = true;
      } else if (!isItem) heading = undefined;
    } else if (isListed) heading = undefined;
  }
  return mentions;
}

/** A quoted line is somebody else's word, and a span of code or struck text is nobody's. */
function sentencesNaming(text: string, line: number): Mention[] {
  const sentences = /^\s*>/.test(text) ? [] : text.split(SENTENCE_GAP);
  let before = '';
  return sentences.flatMap((sentence) => {
    const isEnclosed = [/`/g, /~~/g, /["“”]/g].some(
      (mark) => (before.match(mark)?.length ?? 0) % 2,
    );
    before += sentence;
    const opening = isEnclosed ? null : OPENING.exec(sentence);
    const references = opening ? referencesAfterOpening(sentence.slice(opening[0].length)) : [];
    if (references.length === 0) return [];
    return { line, references, ...(sentences.length > 1 && { sentence }) };
  });
}

/** Without a colon an issue must come first: "Depends on how #3 turns out" is only prose. */
function referencesAfterOpening(rest: string): string[] {
  const [lead = ''] = /^[\s*_:：=–—-]*/.exec(rest) ?? [];
  const named = rest.slice(lead.length).replace(RANGE, spelledOut);
  if (/^(?:none|nothing|n\/a|0)\b/i.test(named)) return [];
  if (/^(?:[\d\s,;&#.[\]]|and)+$/.test(named))
    return (named.match(/\d+/g) ?? []).map((n) => `#${n}`);
  if (!/[:：]/.test(lead) && !startsWithReference(named)) return [];
  return referencesIn(named);
}

/** `#3-#5` names #4 too. Beyond the limit, one more is enough to put it to a person. */
function spelledOut(range: string, from: string, to: string): string {
  const length = Math.min(Number(to) - Number(from), MAX_DEPENDENCIES) + 1;
  if (length < 2) return range;
  return Array.from({ length }, (_, offset) => `#${Number(from) + offset}`).join(', ');
}

function startsWithReference(text: string): boolean {
  return (
    text.replace(/^(?:(?:issues?|story|stories|PR)\s+)?[\s*_[(<`]*/i, '').search(REFERENCE) === 0
  );
}

function referencesIn(text: string): string[] {
  // A link's address says which issue is meant, whatever its text is.
  const plain = text.replace(/~~[^~]*~~|\[[^[\]]*\](?=\(https?:\S+\/\d+\))/g, ' ');
  return plain.match(REFERENCE) ?? [];
}

/** Each line as a reader sees it: empty in a code fence, and without HTML comments. */
function shownLines(lines: readonly string[]): string[] {
  let fence: string | undefined;
  let isHidden = false;
  return lines.map((line) => {
    const [, marks, info = ''] = (isHidden ? null : /^\s*(`{3,}|~{3,})([^]*)$/.exec(line)) ?? [];
    if (fence !== undefined) {
      if (marks?.startsWith(fence) && info.trim() === '') fence = undefined;
      return '';
    }
    if (marks && !info.includes('`')) {
      fence = marks;
      return '';
    }
    const text = isHidden ? `<!--${line}` : line;
    isHidden = /^\s*<!--/.test(text) && text.lastIndexOf('<!--') > text.lastIndexOf('-->');
    return text.replace(/<!--[^]*?(?:-->|$)/g, '');
  });
}
