// What the proof adds to the evidence.
import { type EvidenceItem, someOf } from '../history/evidence.js';
import type { ProofFacts, TestFacts, TestLine } from '../history/proof.js';

const LISTED_LINES = 10;

/** `hasTestWriter`: its tests were written ahead of the code, so they are meant to need it. */
export function proofItems(
  { whole, rework, probes }: ProofFacts,
  hasTestWriter: boolean,
): EvidenceItem[] {
  const keyOf = ({ path, text }: TestLine): string => `${path}\0${text}`;
  const known = new Set(whole.lines.map(keyOf));
  // A rework adds only what the whole change does not say already.
  const news = rework && {
    shape: whole.shape === undefined && rework.shape === 'untested' ? rework.shape : undefined,
    onBase: whole.onBase?.result === 'passed' ? undefined : rework.onBase,
    lines: rework.lines.filter((line) => !known.has(keyOf(line))),
  };
  const isIdle = hasTestWriter && whole.shape === 'only-tests';
  return [
    ...testItems(isIdle ? { lines: whole.lines, onBase: { result: 'passed' } } : whole, false),
    ...(news ? testItems(news, true) : []),
    ...(probes ? [{ type: 'probes', ...probes } as const] : []),
  ];
}

function testItems({ shape, onBase, lines }: TestFacts, isRework: boolean): EvidenceItem[] {
  const items: (EvidenceItem | false | undefined)[] = [
    shape && { type: shape, isRework },
    onBase && { type: 'tests-on-base', isRework, ...onBase },
    lines.length > 0 && { type: 'test-lines', isRework, lines: someOf(lines, LISTED_LINES) },
  ];
  return items.flatMap((item) => item || []);
}
