import { LoaderCircle } from 'lucide-preact';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import type { RunLog } from '../../inspect/log/shapes.js';
import { compactNumber, durationOf, price, spendOf } from '../../inspect/log/wording.js';
import type { AgentEvent } from '../../run/readers/event.js';
import { formatDuration } from '../../support/duration.js';
import { Code, Markdown } from './markdown.js';
import { Empty, Fold, fullTime, IssueLink, Notice, Page, Pairs, useSome } from './parts.js';
import { useView } from './use-view.js';

type Event<Kind> = Extract<AgentEvent, { kind: Kind }>;
type Call = Event<'tool-call'> & { result?: Event<'tool-result'> };
type Block = Call | Event<'text' | 'output' | 'error' | 'denied'>;

const COLOUR_CODE = /\p{Cc}\[[\d;?]*[A-Za-z]/gu;

export function Run({ id }: { id: string }): VNode {
  const log = useView('run', id, ({ isRunning }) => isRunning);
  return <Page of={log}>{(view) => <Transcript {...view} />}</Page>;
}

function Transcript({ record, isRunning, prompt, events, missing }: RunLog): VNode {
  const { kind, hat, command, issue, member, model, backend, start, ending, reason } = record;
  const [blocks, more] = useSome(
    useMemo(() => blocksOf(events), [events]),
    500,
  );
  const [spend, ms] = [spendOf([record]), durationOf(record)];
  const tone = isRunning ? 'running' : ending === 'succeeded' ? 'good' : 'bad';
  const figures = {
    Member: member,
    Model: model ?? backend,
    Began: fullTime(start),
    Time: ms === undefined ? undefined : formatDuration(ms),
    Cost: kind === 'agent' ? price(spend) : undefined,
    Tokens: spend.tokens > 0 ? compactNumber(spend.tokens) : undefined,
    Sandbox: record.isConfined ? 'confined' : 'not confined',
    Refused: record.hosts?.refused.join(', '),
    Commit: (record.commits?.after ?? record.commits?.before)?.slice(0, 12),
  };
  return (
    <>
      <header class="page-head">
        <h1>{kind === 'agent' ? (hat ?? 'Agent') : command}</h1>
        <p class="facts">
          <span class={`tag ${tone}`}>{isRunning ? 'at work' : (ending ?? 'cut off')}</span>
          {issue !== undefined && (
            <span>
              On <IssueLink number={issue} />
            </span>
          )}
          <code>{record.id}</code>
        </p>
      </header>
      <div class="split">
        <div class="stack transcript">
          {reason && <Notice tone="asks">{reason}</Notice>}
          {prompt !== undefined && (
            <Fold
              class="panel tool"
              summary={
                <>
                  <strong>Prompt</strong>
                  <span class="muted">{compactNumber(prompt.length)} characters</span>
                </>
              }
            >
              <Code text={prompt} language="markdown" />
            </Fold>
          )}
          {blocks.map((block, index) => (
            <Part key={index} block={block} />
          ))}
          {more}
          {isRunning && (
            <p class="inline running">
              <LoaderCircle size={14} /> At work
            </p>
          )}
          {blocks.length === 0 && !isRunning && (
            <Empty title="There is no transcript">{missing ?? 'It printed nothing.'}</Empty>
          )}
        </div>
        <aside aria-label="The run">
          <Pairs of={figures} />
        </aside>
      </div>
    </>
  );
}

/** Each call gets its result, and lines of plain output stay together. */
function blocksOf(events: AgentEvent[]): Block[] {
  const blocks: Block[] = [];
  const calls = new Map<string, Call>();
  for (const event of events) {
    const last = blocks.at(-1);
    if (event.kind === 'tool-call') {
      const call = { ...event };
      calls.set(event.id, call);
      blocks.push(call);
    } else if (event.kind === 'tool-result') {
      const call = calls.get(event.id);
      if (call && !call.result) call.result = event;
      else blocks.push({ kind: 'output', text: event.output });
    } else if (event.kind === 'output' && last?.kind === 'output') last.text += `\n${event.text}`;
    else if (event.kind !== 'usage' && event.kind !== 'step' && event.kind !== 'done')
      blocks.push({ ...event });
  }
  return blocks;
}

function Part({ block }: { block: Block }): VNode {
  switch (block.kind) {
    case 'text':
      return <Markdown text={block.text} />;
    case 'output':
      return <Code text={block.text.replace(COLOUR_CODE, '')} />;
    case 'error':
      return <Notice tone="asks">{block.message}</Notice>;
    case 'denied':
      return (
        <Notice tone="asks">
          {block.tool} was denied: {block.subject}
        </Notice>
      );
    case 'tool-call': {
      const { tool, subject, input, result } = block;
      const summary = (
        <>
          <strong>{tool}</strong>
          <span class="path clamp muted">{subject}</span>
          {result?.isError && <span class="tag bad">failed</span>}
        </>
      );
      return (
        <Fold class="panel tool" summary={summary}>
          <dl>
            {Object.entries(input).map(([name, value]) => (
              <>
                <dt>{name}</dt>
                <dd>
                  <Code text={typeof value === 'string' ? value : JSON.stringify(value, null, 2)} />
                </dd>
              </>
            ))}
            {result && (
              <>
                <dt>result</dt>
                <dd>
                  <Code text={result.output.replace(COLOUR_CODE, '') || '(nothing)'} />
                </dd>
              </>
            )}
          </dl>
        </Fold>
      );
    }
  }
}
