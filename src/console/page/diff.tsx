import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { plural } from '../../support/text.js';
import type { Diff, FileDiff } from '../views.js';
import { highlighted, revealed } from './highlight.js';
import { Empty, Fold, Notice } from './parts.js';

/** Files beyond this many lines start folded, so that the page is there at once. */
const OPEN_LINES = 1500;
const SIGNS = { '+': 'added', '-': 'removed', ' ': 'kept' };

export function unshownFiles({ files, leftOut }: Diff): number {
  return leftOut + files.filter(({ isTooLarge }) => isTooLarge).length;
}

export function MaskedTag(): VNode {
  return <span class="tag">a secret is masked as ***</span>;
}

export function DiffFiles({
  diff: { files, leftOut },
  number,
}: {
  diff: Diff;
  number: number;
}): VNode {
  if (files.length === 0) return <Empty title="Nothing has changed" />;
  const hidden = unshownFiles({ files, leftOut });
  let room = OPEN_LINES;
  return (
    <div class="diff">
      {hidden > 0 && (
        <Notice tone="asks">
          This change is too large to show whole: {plural(hidden, 'file')} of{' '}
          {files.length + leftOut} {hidden === 1 ? 'is' : 'are'} left out. See{' '}
          <code>botminter board diff {number}</code>, or its branch.
        </Notice>
      )}
      {files.map((file) => {
        const size = file.hunks.reduce((sum, { lines }) => sum + lines.length, 0);
        const isOpen = size <= room;
        if (isOpen) room -= size;
        return (
          <Fold key={file.path} class="panel file" isOpen={isOpen} summary={<FileName {...file} />}>
            <FileLines file={file} />
          </Fold>
        );
      })}
    </div>
  );
}

function FileName({ path, from, marks, added, removed, isMasked }: FileDiff): VNode {
  return (
    <>
      <span class="path">
        {from !== undefined && <span class="muted">{revealed(from)} → </span>}
        {revealed(path)}
      </span>
      {marks.map((mark) => (
        <span class="tag">{mark}</span>
      ))}
      {isMasked && <MaskedTag />}
      {added !== undefined && (
        <span class="counts">
          <span class="good">+{added}</span> <span class="bad">−{removed}</span>
        </span>
      )}
    </>
  );
}

function FileLines({ file }: { file: FileDiff }): VNode {
  const { path, hunks, isTooLarge, marks } = file;
  const language = (path.split(/[./]/).at(-1) ?? '').toLowerCase();
  const rows = useMemo(() => hunks.map((hunk) => hunkRows(hunk, language)), [file]);
  if (hunks.length > 0) return <div class="lines">{rows}</div>;
  const why = marks.includes('binary') ? 'This is a binary file.' : 'No line has changed.';
  return <p class="muted note">{isTooLarge ? 'This file is too large to show.' : why}</p>;
}

/** Each side is coloured as a whole, so that a comment or a string may span lines. */
function hunkRows({ heading, lines }: FileDiff['hunks'][number], language: string): VNode {
  const [before = [], after = []] = ['+', '-'].map((other) => {
    const side = lines.filter(({ sign }) => sign !== other);
    return highlighted(side.map(({ text }) => text).join('\n'), language).reverse();
  });
  return (
    <>
      <div class="hunk">{revealed(heading)}</div>
      {lines.map(({ sign, ...line }) => {
        const old = sign === '+' ? undefined : before.pop();
        return (
          <div class={`row ${SIGNS[sign]}`}>
            <span class="number" aria-hidden="true">
              {line.before}
            </span>
            <span class="number" aria-hidden="true">
              {line.after}
            </span>
            <span class="sign">{sign}</span>
            <span>{sign === '-' ? old : after.pop()}</span>
          </div>
        );
      })}
    </>
  );
}
