import type { ReviewRequest } from './views.js';

const WARNING = '- ⚠️ ';
/** What the page shows in places of its own. */
const SHOWN_APART = /^- (?:(?:Revision|Commit|See):|The report from) /;
const FRAMING = /^(?:\*\*Review requested|From \S+, \*\*in the model's words|> |Found by code:$)/;

/** The evidence as the gate wrote it, so that the page says what every other reader of the issue sees. */
export function readEvidence(
  request: string,
): Pick<ReviewRequest, 'warnings' | 'notes' | 'facts' | 'size' | 'pullUrl'> {
  const end = request.indexOf('\n- Revision: ');
  if (end < 0) return { warnings: [], notes: [], facts: '' };
  const blocks = request.slice(0, end + 1).split('\n\n');
  const facts = (blocks.pop() ?? '').split('\n');
  const lines = blocks.flatMap((block) => block.split('\n'));
  return {
    warnings: lines.flatMap((line) => (line.startsWith(WARNING) ? line.slice(WARNING.length) : [])),
    notes: lines.filter((line) => !line.startsWith(WARNING) && !FRAMING.test(line)),
    facts: facts.filter((line) => !SHOWN_APART.test(line)).join('\n'),
    size: facts.map((line) => /^- Changed: (.+)/.exec(line)?.[1]).find(Boolean),
    pullUrl: facts.map((line) => /^- See: (https?:\/\/\S+)/.exec(line)?.[1]).findLast(Boolean),
  };
}
