import { APPROVING_PHRASE, HARMLESS_PHRASE, HARMLESS_SYMBOL } from './vocabulary.js';

/** `unknown` is all that the vocabulary does not cover, down to one word or one sign. */
type Wording = 'approving' | 'harmless' | 'unknown';

const MAX_CLAUSE_WORDS = 40;

/** Holds a person's own words against the vocabulary. No words at all are `unknown`. */
export function wordingOf(words: string): Wording {
  if (words.trim() === '') return 'unknown';
  let wording: Wording = 'harmless';
  for (const clause of new Set(strictClauses(words))) {
    const found = wordingOfClause(clause.split(' '));
    if (found === 'unknown') return found;
    if (found === 'approving') wording = found;
  }
  return wording;
}

/** Splits at harmless punctuation. Any other sign stays in its word, and makes that unknown. */
function strictClauses(words: string): string[] {
  return words
    .toLowerCase()
    .replace(/[\uFE0F\u200B]|\p{Emoji_Modifier}/gu, '')
    .replaceAll('’', "'")
    .replace(HARMLESS_SYMBOL, ',')
    .replace(/^[ \t]*\/(?=\p{L})/gmu, '')
    .replace(/\((\p{L}[^()\n]*)\)/gu, ',$1,')
    .replace(/(?<=\p{L})-(?=\p{L})/gu, ' ')
    .replaceAll(' & ', ' and ')
    .split(/[\n.,;:…—–]|!(?!\p{L})|(?<!\S)-+(?!\S)/u)
    .map((clause) => clause.trim().replace(/\s+/g, ' '))
    .filter((clause) => clause !== '');
}

/** A clause is known if it is a row of phrases, as in "lgtm thanks". */
function wordingOfClause(words: string[]): Wording {
  if (words.length > MAX_CLAUSE_WORDS) return 'unknown';
  /** The wording of the first so many words. */
  const upTo = new Map<number, Wording>([[0, 'harmless']]);
  for (let start = 0; start < words.length; start++) {
    const before = upTo.get(start);
    for (let end = start + 1; before && end <= words.length; end++) {
      if (upTo.get(end) === 'approving') continue;
      const phrase = words.slice(start, end).join(' ');
      if (APPROVING_PHRASE.test(phrase)) upTo.set(end, 'approving');
      else if (HARMLESS_PHRASE.test(phrase)) upTo.set(end, before);
    }
  }
  return upTo.get(words.length) ?? 'unknown';
}
