import { CircleCheck } from 'lucide-preact';
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { ChangesView, Diff, ReviewRequest, ReviewView } from '../views.js';
import { IS_EXPORT } from './api.js';
import { Demos } from './demo.js';
import { DiffFiles, MaskedTag, unshownFiles } from './diff.js';
import { revealed } from './highlight.js';
import { InlineMarkdown, Markdown } from './markdown.js';
import { NeedTag } from './need.js';
import { Ago, Empty, Fold, IssueLink, IssueTitle, Notice, OutsideLink, Page } from './parts.js';
import { useView } from './use-view.js';
import { type Draft, Verdict } from './verdict.js';

const MOST_OPEN_REPORTS = 3;

interface Place {
  number: number;
  tab: string | undefined;
}

export function Review(place: Place): VNode {
  return (
    <Page of={useView('review', place.number)}>{(live) => <Pinned live={live} {...place} />}</Page>
  );
}

/** One request is never swapped for another under the reader's eyes. */
function Pinned({ live, number, tab }: Place & { live: ReviewView }): VNode {
  const pinned = useRef(live);
  const [, setMoves] = useState(0);
  const draft = useState('');
  const [seen, asked] = [pinned.current.request?.id, live.request?.id];
  const isStale = seen !== undefined && asked !== undefined && seen !== asked;
  if (!isStale) pinned.current = live;
  const review = pinned.current;
  const { request, status, url } = review;
  const moveOn = (): void => {
    pinned.current = live;
    setMoves((count) => count + 1);
  };
  return (
    <>
      <header class="page-head">
        <IssueTitle {...review} />
        <p class="facts">
          {request && <NeedTag kind="review" />}
          {status && <span class="tag">{status}</span>}
          {request && (
            <span>
              Asked <Ago at={request.at} />
            </span>
          )}
          <IssueLink number={number}>Timeline</IssueLink>
          <OutsideLink url={request?.pullUrl}>Pull request</OutsideLink>
          <OutsideLink url={url}>On GitHub</OutsideLink>
        </p>
      </header>
      {request ? (
        <Asked
          key={request.id}
          {...{ review, request, tab, draft }}
          onNewer={isStale ? moveOn : undefined}
        />
      ) : tab ? (
        <Unasked number={number} tab={tab} />
      ) : (
        <Empty title={`#${number} waits for no verdict`} icon={<CircleCheck class="good" />}>
          <p>
            {review.state === 'closed'
              ? 'It is closed.'
              : 'When the team asks for one, it appears here.'}{' '}
            <a href="#/inbox" data-item>
              Back to the inbox
            </a>
          </p>
        </Empty>
      )}
    </>
  );
}

function Unasked(place: Place): VNode {
  const changes = useView('changes', place.number, () => false);
  return (
    <Page of={changes} isPart>
      {(view) => <Changes changes={view} {...place} />}
    </Page>
  );
}

interface AskedProps {
  review: ReviewView;
  request: ReviewRequest;
  tab: string | undefined;
  draft: Draft;
  /** Set once the team has asked anew. */
  onNewer: (() => void) | undefined;
}

function Asked(props: AskedProps): VNode {
  return props.request.hasChanges ? <AskedWithChanges {...props} /> : <Layout {...props} />;
}

function AskedWithChanges(props: AskedProps): VNode {
  const {
    review: { number },
    request,
    tab,
  } = props;
  const loaded = useView('changes', number, () => false);
  const { view } = loaded;
  const isCurrent = view?.request === request.id && !view.isOutdated;
  const unseen = view
    ? 'The work has changed since the team asked. It asks again at its next scan.'
    : 'You can approve once the change is shown.';
  return (
    <Layout
      {...props}
      obstacle={isCurrent ? undefined : unseen}
      unshown={view ? unshownFiles(view.all) : 0}
    >
      <Page of={loaded} isPart>
        {(changes) => <Changes {...{ changes, number, tab }} />}
      </Page>
    </Layout>
  );
}

function Layout(
  props: AskedProps & { obstacle?: string | undefined; unshown?: number; children?: VNode },
): VNode {
  const { review, request, children, ...rest } = props;
  const { question, warnings, notes, facts, report, otherReports, remarks, feedback, effect } =
    request;
  const asked = review.body ? (
    <Markdown text={review.body} />
  ) : (
    <p class="muted">The issue has only its title.</p>
  );
  const words = report && <Markdown text={report.text} />;
  return (
    <>
      <div class="split review">
        <div class="stack">
          <h2 class="question">{question}</h2>
          {warnings.map((text) => (
            <Notice tone="asks">
              <InlineMarkdown text={text} />
            </Notice>
          ))}
          {notes.map((text) => (
            <Notice tone="plain">
              <InlineMarkdown text={text} />
            </Notice>
          ))}
          {request.caveats.map(({ from, text, issue }) => (
            <Fold
              class="panel side caveats"
              summary={`Caveats in the model's words${issue ? ` on #${issue}` : ''}, at ${from}`}
              isOpen
            >
              <Markdown text={text} />
            </Fold>
          ))}
          <Demos demos={request.demos} number={review.number} />
          {children ?? (
            <article class="panel document">
              {effect === 'lets-in' || !words ? asked : words}
            </article>
          )}
        </div>
        <aside class="stack" aria-label="Evidence">
          {facts && (
            <Fold class="panel side evidence" summary="Found by code" isOpen>
              <Markdown text={facts} />
            </Fold>
          )}
          {feedback && (
            <Fold class="panel side" summary="The last verdict" isOpen>
              <Markdown text={feedback} />
            </Fold>
          )}
          {children && report && (
            <Fold class="panel side" summary={`The model's words, at ${report.from}`} isOpen>
              {words}
            </Fold>
          )}
          {otherReports.map(({ from, text, issue }) => (
            <Fold
              class="panel side"
              summary={`The model's words${issue ? ` on #${issue}` : ''}, at ${from}`}
              isOpen={otherReports.length <= MOST_OPEN_REPORTS}
            >
              <Markdown text={text} />
            </Fold>
          ))}
          {(children ?? words) && (
            <Fold class="panel side" summary="What was asked for" isOpen>
              {asked}
              {remarks.map(({ by, text }) => (
                <>
                  <p class="muted">
                    <bdi>{by}</bdi> added:
                  </p>
                  <Markdown text={text} />
                </>
              ))}
            </Fold>
          )}
        </aside>
      </div>
      {!IS_EXPORT && <Verdict number={review.number} request={request} {...rest} />}
    </>
  );
}

function Changes({ changes, number, tab }: Place & { changes: ChangesView }): VNode {
  const { documents, all, since } = changes;
  const count = ({ files, leftOut }: Diff): number => files.length + leftOut;
  const tabs = [
    ...(documents.length > 0 ? [{ name: 'document', label: 'Document', files: undefined }] : []),
    { name: 'all', label: documents.length > 0 ? 'Source' : 'All changes', files: count(all) },
    ...(since === undefined
      ? []
      : [
          {
            name: 'since',
            label: 'Since your last look',
            files: typeof since === 'string' ? undefined : count(since),
          },
        ]),
  ];
  const shown = (tabs.find(({ name }) => name === tab) ?? tabs[0])?.name;
  const diff = shown === 'since' ? (since ?? all) : all;
  return (
    <>
      <nav class="tabs" aria-label="What to show">
        {tabs.map(({ name, label, files }) => (
          <a href={`#/review/${number}/${name}`} aria-current={name === shown ? 'true' : undefined}>
            {label} {files !== undefined && <span class="tag">{files}</span>}
          </a>
        ))}
      </nav>
      {shown === 'document' ? (
        documents.map(({ path, text, isMasked }) => (
          <Fold
            class="panel file"
            isOpen
            summary={
              <>
                <span class="path">{revealed(path)}</span>
                {isMasked && <MaskedTag />}
              </>
            }
          >
            <article class="document">
              <Markdown text={text} />
            </article>
          </Fold>
        ))
      ) : typeof diff === 'string' ? (
        <Notice tone="asks">{diff} Look at all of it.</Notice>
      ) : (
        <DiffFiles key={shown} diff={diff} number={number} />
      )}
    </>
  );
}
