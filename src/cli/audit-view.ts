import type { Audit, AuditedChange, Verdict } from '../inspect/audit/audit.js';
import type { RuleTrial } from '../inspect/audit/try-rules.js';
import { evidenceLines } from '../process/evidence-lines.js';
import { oneLine, plural, truncate, withoutControls } from '../support/text.js';
import { paint } from './layout.js';

const WAYS = {
  comment: ' in a comment',
  review: ' in a review',
  cli: ' with the CLI',
  console: ' in the console',
  merge: ', who merged it by hand',
  rule: ', with no person',
};

export function formatAudit({ changes, faults }: Audit): string {
  const lines = faults.map(({ project, issue, commit, message }) => {
    const place = issue === undefined ? oneLine(project ?? '') : `#${issue}`;
    return `${paint.red('Fault')} ${place} ${short(commit)}: ${withoutControls(oneLine(message))}`;
  });
  const result =
    faults.length > 0
      ? plural(faults.length, 'fault')
      : 'A decision covers every commit of a member';
  const summary = `${plural(changes.length, 'change')} reached a default branch through the team. ${result}.`;
  return [...changes.map(formatChange), lines.join('\n'), summary].filter(Boolean).join('\n\n');
}

const REGRETTED = ['rejected', 'reverted', 'closed'];
const LISTED_REFUSALS = 5;

export function formatRuleTrial({ proposals, untried, rules }: RuleTrial): string {
  const name = ({ issue, title, commit }: RuleTrial['rules'][0]['passed'][0]): string =>
    withoutControls(`#${issue} ${truncate(oneLine(title), 60)} (${short(commit)})`);
  const parts = rules.map(({ name: rule, passed, refused }) => {
    const regretted = passed.filter(({ fate }) => REGRETTED.includes(fate));
    const count = regretted.length > 0 ? String(regretted.length) : 'none';
    const rest = refused.length - LISTED_REFUSALS;
    return [
      `${paint.bold(rule)} would have passed ${passed.length} of ${plural(proposals, 'proposal')}.${passed.length > 0 ? ` A person rejected, reverted or closed ${count} of those.` : ''}`,
      ...regretted.map((each) => `  ${paint.red(each.fate)}: ${name(each)}`),
      ...refused
        .slice(-LISTED_REFUSALS)
        .map((each) => `  not passed: ${name(each)}, as ${withoutControls(each.objection)}`),
      ...(rest > 0 ? [`  and ${rest} older, which --json lists`] : []),
    ].join('\n');
  });
  const left = `Not tried: ${plural(untried, 'proposal')} whose evidence or commit is not on record.`;
  return [...parts, ...(untried > 0 ? [left] : [])].join('\n\n');
}

function formatChange(change: AuditedChange): string {
  const { issue, title, project, branch = 'its default branch', commit, merged, at } = change;
  const { warnings, facts } = evidenceLines(change.evidence);
  const lines = [
    `${short(commit)} went into ${branch}${project ? ` of ${project}` : ''} as ${short(merged)}, ${at}`,
    !change.isOnBranch && 'That commit is not on the default branch of any project now.',
    change.revertedBy !== undefined && `Reverted by #${change.revertedBy}.`,
    change.isOfEarlierRelease && 'Merged by an earlier release, which recorded less.',
    ...[...change.earlierVerdicts, change.approval].map(formatVerdict),
    ...[...warnings.map((warning) => `Warning: ${warning}`), ...facts].map((line) =>
      line.split('\n')[0]?.replace(/\*\*|`|:$/g, ''),
    ),
  ];
  const indented = lines.flatMap((line) => (line ? `  ${oneLine(line)}` : []));
  return withoutControls([`#${issue} ${truncate(oneLine(title), 100)}`, ...indented].join('\n'));
}

function formatVerdict({
  verdict,
  gate,
  by = 'somebody',
  via,
  at,
  committed,
  isReplyGone,
}: Verdict): string {
  const what = `${verdict === 'approved' ? 'Approved' : 'Rejected'}${gate ? ` at ${gate}` : ''}`;
  const sender =
    committed?.committer === committed?.author ? '' : ` through ${String(committed?.committer)}`;
  const commit =
    committed &&
    `, committed by ${committed.author} <${committed.email}>${sender} in ${short(committed.commit)}`;
  return `${what} by ${by}${via ? WAYS[via] : ''}${at ? `, ${at}` : ''}${commit ?? ''}${isReplyGone ? ' (that reply has since been edited or deleted)' : ''}`;
}

function short(commit: string): string {
  return oneLine(commit).slice(0, 12);
}
