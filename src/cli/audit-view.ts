import type { Audit, AuditedChange, Verdict } from '../inspect/audit/audit.js';
import { evidenceLines } from '../process/evidence-lines.js';
import { oneLine, plural, truncate, withoutControls } from '../support/text.js';
import { paint } from './layout.js';

const WAYS = {
  comment: ' in a comment',
  review: ' in a review',
  cli: ' with the CLI',
  console: ' in the console',
  merge: ', who merged it by hand',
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

function formatChange(change: AuditedChange): string {
  const { issue, title, project, branch = 'its default branch', commit, merged, at } = change;
  const { warnings, facts } = evidenceLines(change.evidence);
  const lines = [
    `${short(commit)} went into ${branch}${project ? ` of ${project}` : ''} as ${short(merged)}, ${at}`,
    !change.isOnBranch && 'That commit is not on the default branch of any project now.',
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
