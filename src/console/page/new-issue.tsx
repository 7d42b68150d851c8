import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Priority } from '../../board/priority.js';
import type { BoardView } from '../views.js';
import { Dialog, Notice, Page } from './parts.js';
import { submitOnEnter, useAction } from './use-action.js';
import { useView } from './use-view.js';

export function NewIssue({ onClose }: { onClose: () => void }): VNode {
  const board = useView('board', undefined, () => false);
  return (
    <Dialog title="New issue" onClose={onClose}>
      <Page of={board} isPart>
        {({ choices }) => <Form choices={choices} onDone={onClose} />}
      </Page>
    </Dialog>
  );
}

function Form({ choices, onDone }: { choices: BoardView['choices']; onDone: () => void }): VNode {
  const { run, isBusy, error } = useAction();
  const title = useRef<HTMLInputElement>(null);
  useEffect(() => title.current?.focus(), []);
  const submit = async (form: FormData): Promise<void> => {
    const field = (name: string): string | undefined =>
      (form.get(name) as string | null) || undefined;
    const priority = field('priority') as Priority;
    const isDone = await run({
      type: 'create',
      title: field('title') ?? '',
      body: field('body') ?? '',
      kind: field('kind'),
      project: field('project'),
      priority: priority === 'normal' ? undefined : priority,
      dependsOn: field('blockers')?.match(/\d+/g)?.map(Number),
    });
    if (isDone) onDone();
  };
  return (
    <form
      class="stack"
      onSubmit={(event) => {
        event.preventDefault();
        void submit(new FormData(event.currentTarget));
      }}
    >
      <label>
        Title
        <input ref={title} name="title" required autocomplete="off" />
      </label>
      <label>
        Details, in Markdown
        <textarea name="body" rows={6} onKeyDown={submitOnEnter} />
      </label>
      <div class="fields">
        {choices.kinds.length > 0 ? (
          <Choice label="Kind" among={choices.kinds} first={choices.kind} />
        ) : (
          <label>
            Kind
            <input name="kind" required placeholder="epic" />
          </label>
        )}
        <Choice label="Priority" among={choices.priorities} first="normal" />
        {choices.projects.length > 1 && <Choice label="Project" among={choices.projects} />}
        <label>
          Waits for
          <input
            name="blockers"
            placeholder="#3, #4"
            autocomplete="off"
            pattern="[#\d\s,]*"
            title="Numbers of issues"
          />
        </label>
      </div>
      {error && <Notice tone="bad">{error}</Notice>}
      <button class="primary" aria-busy={isBusy}>
        File the issue
      </button>
    </form>
  );
}

function Choice({
  label,
  among,
  first,
}: {
  label: string;
  among: string[];
  first?: string | undefined;
}): VNode {
  return (
    <label>
      {label}
      <select name={label.toLowerCase()}>
        {among.map((each) => (
          <option selected={each === first}>{each}</option>
        ))}
      </select>
    </label>
  );
}
