import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { Fold, Notice } from './parts.js';
import { submitOnEnter, useAction } from './use-action.js';

/** It starts folded, so that no stray click closes an issue. */
export function Cancel({ number }: { number: number }): VNode {
  const [reason, setReason] = useState('');
  const { run, isBusy, error } = useAction();
  return (
    <Fold class="panel side" summary="Cancel this issue">
      <form
        class="reply"
        onSubmit={(event) => {
          event.preventDefault();
          void run({ type: 'close', number, reason });
        }}
      >
        {error && <Notice tone="bad">{error}</Notice>}
        <p class="muted">Its hat is stopped, nothing is merged, and its branch stays.</p>
        <textarea
          rows={1}
          aria-label="Why? (optional)"
          placeholder="Why? (optional)"
          value={reason}
          onInput={({ currentTarget }) => setReason(currentTarget.value)}
          onKeyDown={submitOnEnter}
        />
        <button class="danger" aria-busy={isBusy}>
          Close #{number}
        </button>
      </form>
    </Fold>
  );
}
