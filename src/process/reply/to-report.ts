import type { Comment } from '../../board/board.js';
import { isHarmless, readVerdict, typedWords } from '../verdict.js';
import type { ReplyContext } from './mail-parts.js';

/** `assent` may be meant as an approval, and does not say so. */
type Meaning = 'follow-up' | 'thanks' | 'approved' | 'assent';

const THANKS = /\b(?:thanks?|thx|ty|cheers|appreciated?)\b|🙏|:pray:/iu;
/** It may answer an offer in the report, so it is no goodbye, even with thanks. */
const GO_ON = /\b(?:yes|yep|sure|please|go|merge|ship)\b/i;
/** What people add to their thanks for an answer. No verdict may hold it. */
const SATISFIED =
  /\b(?:(?:that|this) (?:answers (?:it|my question)|helps(?: a lot)?|explains it)|that(?:['’]s| is) all(?: i needed)?|got it|good to know|understood)(?=\s*(?:[.,;!]|$))/gim;

/** What a reply to a report means. One word that is not known to be harmless makes it a follow-up. */
export function meaningOf(
  { body, isEditedByOther }: Comment,
  context: ReplyContext,
  hasProposals: boolean,
): Meaning {
  if (isEditedByOther || !isHarmless(body.replace(SATISFIED, 'thanks'), context))
    return 'follow-up';
  const words = typedWords(body.replace(SATISFIED, 'thanks'), context);
  const isApproving = readVerdict(body, context).type === 'approved';
  // "Looks good" may praise the answer, so issues are filed only by the word itself.
  if (isApproving && /\bapprov/i.test(words)) return hasProposals ? 'approved' : 'thanks';
  if (GO_ON.test(words)) return hasProposals ? 'assent' : 'follow-up';
  if (hasProposals) return THANKS.test(words) && !isApproving ? 'thanks' : 'assent';
  return THANKS.test(words) || isApproving || !/\p{L}/u.test(words) ? 'thanks' : 'follow-up';
}
