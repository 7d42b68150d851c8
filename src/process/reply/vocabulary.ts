// All that an approval may say. These are phrases and not single words, because harmless words can
// add up to an order or a limit: "test it", "with tests", "for the design".

/** One of these patterns. Each string may itself hold several, with `|` between them. */
const any = (...patterns: string[]): string => `(?:${patterns.join('|')})`;
const maybe = (...patterns: string[]): string => `${any(...patterns)}?`;

const FAULT = `${any(
  'comment|concern|objection|note|issue|problem|complaint|blocker|question|reservation|regression',
  'bug|typo|nit|remark|surprise|error|conflict|leak|crash|race condition',
)}s?`;
const NOUN = any(
  `${any(
    'change|diff|commit|patch|branch|pr|pull request|file|test|test case|check|build|suite|result',
    'design|plan|doc|document|readme|report|write ?up|summary|explanation|description|example',
    'job|effort|update|improvement|cleanup|clean up|refactor|solution|implementation|feature',
    'figure|number|detail|log|screenshot|demo|migration|script|idea|turn ?around|follow up|thing',
    'one|comment|note|answer|response|addition|edge case|scenario|contribution|revision|version',
  )}s?`,
  'code|work|stuff|ci|documentation|coverage|feedback|help|patience|output|logic|refactoring',
  'fix(?:es)?|catch|approach|stor(?:y|ies)|breakdown|evidence',
);
const VERY = any('very|really|so|super|much|pretty|totally|perfectly|absolutely|all');
const PRAISE = any(
  'good|great|nice|excellent|perfect|lovely|beautiful|brilliant|fantastic|awesome|amazing|superb',
  'wonderful|solid|neat|elegant|impressive|thorough|cool|sweet|terrific|splendid|outstanding',
);
/** Praise too, but before most nouns it would be a wish: "smaller commits", "clean code". */
const QUALITY = any(
  PRAISE,
  'fine|ok|okay|clear|clean|simple|small|short|readable|correct|sensible|reasonable|helpful|useful',
  'straightforward|concise|focused|spot on|easy to (?:read|follow|review)',
  'well (?:done|written|tested|explained|documented|structured|thought out)',
);
const MODIFIER = any(PRAISE, 'quick|fast|new|latest|whole|full|unit|updated|hard|clear|detailed');
const THING = any(
  'it|this|that|they|them|these|those|everything|it all|all of it',
  `${maybe('(?:all )?(?:the|this|these|your|my) ', 'all ')}(?:${MODIFIER} ){0,2}${NOUN}`,
);
const THINGS = `${THING}(?: and ${THING}){0,2}`;
const HOW = `(?: ${any(
  'locally|manually|by hand|myself|twice|again|carefully|thoroughly|end to end|through|over|out',
  '(?:on|in) (?:staging|my machine|my laptop|my phone|the browser|a browser|the preview|full)',
)}){0,3}`;
const IS = "(?:'s|'re| is| are| was| were| looks?| looked| seems?| sounds?| reads?)";
const TO_ME = maybe(' (?:to|by|from|for|with) me');
const WE = "(?:i|we)(?:'ve| have)?(?: just| also| already)?";
const FOLKS = maybe(' (?:team|all|everyone|folks)');

const THANKS = [
  `${any('(?:many )?thanks|thank you|thx|ty|cheers')}${maybe(' a lot| (?:so|very) much| again')}${FOLKS}`,
  `(?:thanks|thank you)${maybe(' a lot| (?:so|very) much| again')} for ${any(
    `${THINGS}${maybe(` on ${THING}`)}`,
    `fixing (?:the|that|this) ${FAULT}`,
    `${any(
      'doing|fixing|adding|writing|updating|providing|handling|addressing|sorting|turning|making',
      'explaining|testing|cleaning|picking|getting|taking care of|working on|looking into',
    )} ${THINGS}${maybe(' (?:up|out|a?round|done)')}${maybe(' (?:so )?(?:fast|quickly)')}`,
  )}`,
  '(?:much |i )?appreciated?(?: it)?|(?:best|kind) regards|regards|best wishes',
];

const COMPLIMENTS = [
  `(?:${VERY} ){0,2}${QUALITY}${TO_ME}${FOLKS}`,
  `${maybe("(?:this is |that is |that's |what )(?:an? )?")}(?:${VERY} )?${PRAISE} ${NOUN}${maybe(` (?:on|with) ${THING}`, ' as always', ' here', FOLKS)}`,
  `${maybe(THINGS + maybe(' all') + IS + ' ', '(?:looks|looking|seems|sounds|reads) ')}(?:${VERY} ){0,2}${QUALITY}${TO_ME}${maybe(' now')}`,
  `${maybe(THING + IS + ' ')}(?:much better|better than before)${maybe(' now')}`,
  `(?:(?:i|we) (?:really )?(?:like|love)|love) ${THING}`,
  `${maybe(`${THING} `)}makes sense${TO_ME}`,
  `${maybe(THING + IS + ' ')}(?:exactly|just) what (?:i|we) (?:wanted|needed|asked for|had in mind)`,
  "nicely (?:done|written)|nice and tidy|bravo|kudos|wow|yay|worth the wait|that (?:should do|does) it|can't wait to use it",
  "(?:i'm |i am )?happy with (?:it|this|that)",
];

const WHAT_WAS_DONE = [
  `${maybe(`${WE} `)}${any(
    '(?:re ?|double )?(?:tested|checked|reviewed|verified)|tried|ran|confirmed|inspected|skimmed|merged',
    '(?:looked|went) (?:at|over|through)|looked it over|clicked through|pulled|built|had a look(?: at)?|took a look(?: at)?',
  )}${maybe(' out')}${maybe(` ${THINGS}`)}${HOW}`,
  // Without a subject, "read the tests" and "run it" are orders.
  `${WE} (?:read|run|gone)${maybe(' through| over')} ${THINGS}${HOW}`,
  `read${maybe(' through')} (?:it|it all|everything|the (?:diff|whole thing))${HOW}`,
  `${maybe(`${THINGS} `)}${maybe('all |now |still ')}(?:works|worked|passes|passed)${maybe(' (?:fine|well|great|perfectly|nicely|as (?:expected|described|intended))')}${TO_ME}${HOW}${maybe(' now')}`,
  `${THINGS} ${maybe('all |now |still ')}(?:pass|work)${maybe(' fine')}${HOW}${maybe(' now')}`,
  `${maybe(`${THING + maybe(IS)} `)}${maybe('all ')}green${maybe(' now')}|${THING + IS} passing`,
  `(?:it|this|that|everything|(?:the|my|all my|all) ${FAULT})(?:${IS}| ha(?:s|ve) been) (?:fixed|mended|resolved|addressed)${maybe(' now')}`,
  `the ${FAULT + IS} gone${maybe(' now')}`,
];

const NO_FAULT = [
  `no ${maybe('further |more |other ')}${FAULT}${maybe(' found| here| from me')}`,
  `${maybe('(?:i|we) ')}(?:found|saw|see|have) (?:no ${FAULT}|nothing wrong)`,
  `${maybe('(?:i|we) ')}(?:could|did|do|can)(?:n't| not) (?:find|see|spot) (?:anything wrong|any ${FAULT})`,
  'no changes (?:needed|required)|nothing (?:more |else )?to add|no rush|no hurry',
];

const COURTESY = [
  'yes|yep|sure|hi|hello|team|folks|everyone|done|status|verdict',
  `${maybe("please |let's |feel free to |you can ")}(?:go ahead|go for it|merge(?: it| this| away)?)${maybe(' please')}`,
  `${maybe(THING + IS + ' ')}(?:good|ready|ok|okay|fine|safe) to (?:go|merge|ship)`,
  'let me know if (?:anything is unclear|you need anything|you have (?:any )?questions)',
];

/** Ties two phrases together, and adds nothing of its own. */
const JOIN = maybe('and |so ');
const WHOLE = any('it|this|that|everything|all', 'this (?:change|pr|pull request|design|plan|one)');

export const HARMLESS_PHRASE = new RegExp(
  `^${JOIN}${any(...THANKS, ...COMPLIMENTS, ...WHAT_WAS_DONE, ...NO_FAULT, ...COURTESY)}$`,
);

/** Each is about all that is under review. "The tests look good" is only praise. */
export const APPROVING_PHRASE = new RegExp(
  `^${JOIN}${any(
    `approve|accept|lgtm|${maybe("let's ")}ship it`,
    `${maybe(`${WHOLE}(?:'s| is) `)}(?:approved|accepted)${maybe(' (?:by|from) me')}`,
    `(?:(?:i|we) (?:approve|accept)|happy to approve|${maybe("i'm |i am ")}(?:approving|accepting))${maybe(` ${WHOLE}`)}`,
    `${maybe(`${WHOLE} `)}${maybe('all ')}looks (?:good|great)${maybe(' to me')}`,
  )}$`,
);

export const HARMLESS_SYMBOL = new RegExp(
  any(
    '[👍👌👏🙌🙏💪✅✔☑🎉🥳🚀🚢✨⭐🌟💯❤💚💙💜😀😃😄😁😊😍🤩]',
    ':(?:\\+1|thumbsup|ok_hand|clap|raised_hands|pray|muscle|white_check_mark|heavy_check_mark):',
    ':(?:tada|rocket|ship|shipit|sparkles|star|100|heart|smile|smiley|blush):',
    '(?<!\\S)(?:\\+1|<3|:-?[)d])(?![^\\s.,!])',
  ),
  'gu',
);
