import { utcStamp } from '../support/clock.js';
import type { Gap } from '../validate/poll-log/gap-samples.js';
import { codeBlock, type Markdown } from './markdown.js';

/** A Mermaid bar chart. Only numbers go into it, so no name can break its syntax. */
export function gapChart(gaps: Gap[]): Markdown[] {
  const [first, last] = [gaps[0], gaps.at(-1)];
  if (!first || !last) return [];
  const seconds = gaps.map(({ ms }) => Math.round(ms / 1000));
  const lines = [
    'xychart-beta',
    `  title "Gaps between scans, ${utcStamp(first.at)} to ${utcStamp(last.at)}"`,
    `  x-axis "Sample, oldest first" 1 --> ${Math.max(2, seconds.length)}`,
    `  y-axis "Longest gap (s)" 0 --> ${Math.max(1, ...seconds)}`,
    `  bar [${seconds.join(', ')}]`,
  ];
  return [codeBlock('mermaid', lines.join('\n'))];
}
