import {
  BookOpenText,
  CircleAlert,
  CirclePause,
  Eye,
  type LucideIcon,
  MessageCircleQuestionMark,
  OctagonX,
  UserX,
} from 'lucide-preact';
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Need } from '../views.js';
import { Notice } from './parts.js';
import { submitOnEnter, useAction } from './use-action.js';

const NEEDS: Record<Need['kind'], { label: string; tone: string; Icon: LucideIcon }> = {
  review: { label: 'Review', tone: 'accent', Icon: Eye },
  question: { label: 'Question', tone: 'asks', Icon: MessageCircleQuestionMark },
  report: { label: 'Report', tone: 'accent', Icon: BookOpenText },
  error: { label: 'Error', tone: 'bad', Icon: CircleAlert },
  'red-base': { label: 'Red base', tone: 'bad', Icon: OctagonX },
  stuck: { label: 'Stuck', tone: 'asks', Icon: CirclePause },
  unstaffed: { label: 'No member', tone: 'asks', Icon: UserX },
};

export function NeedTag({ kind }: Pick<Need, 'kind'>): VNode {
  const { label, tone, Icon } = NEEDS[kind];
  return (
    <span class={`tag ${tone}`}>
      <Icon size={13} />
      {label}
    </span>
  );
}

export function awaitsReply(need: Need | undefined): boolean {
  return need?.kind === 'question' || need?.kind === 'report' || need?.order !== undefined;
}

/** An answer, a retry with advice, or a plain comment: whichever the issue waits for. */
export function Reply({ number, need }: { number: number; need: Need | undefined }): VNode {
  const [text, setText] = useState('');
  // The page may show a new question while the answer to the old one is being typed.
  const begunOn = useRef(need?.question);
  if (text === '') begunOn.current = need?.question;
  const { run, isBusy, error } = useAction();
  const { kind, order } = need ?? {};
  const verb = order ?? (kind === 'question' ? 'Answer' : kind === 'report' ? 'Reply' : 'Comment');
  const label = order ? 'Advice for the hat (optional)' : `Your ${verb.toLowerCase()}`;
  const submit = async (): Promise<void> => {
    const comment = order ? `${order}\n\n${text}`.trim() : text;
    const isDone = await run(
      kind === 'error'
        ? { type: 'retry', number, advice: text }
        : { type: 'comment', number, text: comment, question: begunOn.current },
    );
    if (isDone) setText('');
    else begunOn.current = need?.question;
  };
  return (
    <form
      class="reply"
      onSubmit={(event) => {
        event.preventDefault();
        void submit();
      }}
    >
      {error && <Notice tone="bad">{error}</Notice>}
      <textarea
        rows={1}
        data-key="r"
        aria-label={`${label} on #${number}`}
        placeholder={label}
        required={!order}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onKeyDown={submitOnEnter}
      />
      <button class={verb === 'Comment' ? undefined : 'primary'} aria-busy={isBusy}>
        {verb}
      </button>
    </form>
  );
}
