import { Check } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { plural } from '../../support/text.js';
import type { ReviewRequest } from '../views.js';
import { Notice } from './parts.js';
import { submitOnEnter, useAction } from './use-action.js';

/** Feedback that is being written. It outlasts a new request. */
export type Draft = [string, (text: string) => void];

const APPROVALS = { merges: 'Approve and merge', 'moves-on': 'Approve', 'lets-in': 'Let it in' };

interface VerdictProps {
  number: number;
  request: ReviewRequest;
  draft: Draft;
  /** Why the screen may not show what an approval would pass. */
  obstacle?: string | undefined;
  /** How many files of the change are too large or too many for the page. */
  unshown?: number;
  onNewer: (() => void) | undefined;
}

/** Both buttons name the request that is on the screen. */
export function Verdict({
  number,
  request,
  draft,
  obstacle,
  unshown = 0,
  onNewer,
}: VerdictProps): VNode {
  const { id, commit, effect, answer } = request;
  const [feedback, setFeedback] = draft;
  const { run, isBusy, error } = useAction();
  const [hasReadRest, setReadRest] = useState(false);
  const isWriting = feedback.trim() !== '';
  const reject = async (): Promise<void> => {
    if (await run({ type: 'reject', number, request: id, feedback })) setFeedback('');
  };
  const hindrance =
    obstacle ??
    (unshown > 0 && !hasReadRest ? 'You can approve once you have read the rest.' : undefined) ??
    (isWriting ? 'An approval carries no feedback. Clear it to approve.' : undefined);
  return (
    <form
      class="verdict"
      aria-label="Your verdict"
      onSubmit={(event) => {
        event.preventDefault();
        void reject();
      }}
    >
      {error && <Notice tone="bad">{error}</Notice>}
      {onNewer ? (
        <div class="reply">
          <Notice tone="asks">
            The team has asked again since you opened this, so what you see is out of date.
          </Notice>
          <button type="button" class="primary" data-key="a" onClick={onNewer}>
            Show the new request
          </button>
        </div>
      ) : (
        <>
          {answer && (
            <Notice tone={answer.outcome === 'approved' ? 'good' : 'plain'}>
              {answer.by} has {answer.outcome} this. The team acts on it at its next scan.{' '}
              <a href="#/inbox">Back to the inbox</a>
            </Notice>
          )}
          {!answer && unshown > 0 && (
            <label>
              <input
                type="checkbox"
                checked={hasReadRest}
                onChange={({ currentTarget }) => setReadRest(currentTarget.checked)}
              />{' '}
              I have read the {plural(unshown, 'file')} that this page leaves out, in{' '}
              <code>botminter board diff {number}</code> or on the branch.
            </label>
          )}
          {answer?.outcome !== 'rejected' && (
            <div class="reply">
              <textarea
                rows={1}
                required
                data-key="r"
                aria-label="Feedback"
                placeholder={effect === 'lets-in' ? 'Why not?' : 'What must change?'}
                value={feedback}
                onInput={({ currentTarget }) => setFeedback(currentTarget.value)}
                onKeyDown={submitOnEnter}
              />
              <button class="danger" aria-busy={isBusy}>
                {answer ? 'Reject instead' : 'Reject'}
              </button>
              {!answer && (
                <button
                  type="button"
                  class="primary"
                  data-key="a"
                  aria-busy={isBusy}
                  disabled={hindrance !== undefined}
                  onClick={() => void run({ type: 'approve', number, request: id })}
                >
                  <Check size={16} />
                  {APPROVALS[effect]}
                </button>
              )}
            </div>
          )}
          {!answer && (
            <p class="muted">
              {hindrance ?? (
                <>
                  Your verdict counts only for {commit ? 'commit' : 'revision'}{' '}
                  <code>{(commit ?? id.replace(/^\d+-/, '')).slice(0, 12)}</code>.
                </>
              )}
            </p>
          )}
        </>
      )}
    </form>
  );
}
