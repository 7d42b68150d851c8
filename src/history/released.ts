// Reads the flat notes of releases 1.1.0 (no `v`) and 1.3.0 (`v: 2`). Nothing else knows of them.
import * as z from 'zod';
import type { Comment } from '../board/board.js';
import { commentId } from '../board/comment-id.js';
import { parseJson } from '../support/json.js';
import type { Evidence } from './evidence.js';
import type { Heard } from './step.js';

const WARNING = '- ⚠️ ';
const DECIDER = /^(?:Approved|Rejected|Changes requested|Let in|Turned down) by `(.*?)`/;
const MERGED = /^(?:Approved by `.*?`\. )?Merged into /;
const STOPPED = /^[^]*\n\n(.+) Reply `Retry`, with any advice/;

const text = z.string().optional();
const words = text.transform((list) => list?.split(' '));

const noteSchema = z.looseObject({
  v: z.literal(2).optional(),
  ...{ type: text, outcome: text, about: text, revision: text, commit: text, head: text },
  ...{ red: text, cause: text, green: text, heard: text, runs: text, member: text },
  ...{ caveats: words, threads: words, blockers: words, conflicts: words },
  read: z.int().optional(),
  spent: z.number().optional(),
});

type Note = z.infer<typeof noteSchema>;

/** The note of a comment in today's form, for `stepSchema` to check. `earlier` are the comments above. */
export function fromReleasedNote(comment: Comment, earlier: readonly Comment[]): unknown {
  const { data: note } = noteSchema.safeParse(comment.note);
  if (!note) return undefined;
  const { type, outcome = '', revision = '', commit, head, red, cause = '', heard } = note;
  const runs = note.runs === undefined ? undefined : (parseJson(note.runs) ?? []);
  const [start] = z.array(z.object({ start: z.string() })).safeParse(runs).data ?? [];
  const by = DECIDER.exec(comment.body)?.[1];
  const isByHand = comment.body.startsWith('Its pull request is merged');
  return {
    ...note,
    ...(type === 'remark' && remarkOf(note)),
    runs,
    outcome,
    hasMerged: MERGED.test(comment.body) || undefined,
    stoppedFor: note.to === 'error' ? STOPPED.exec(comment.body)?.[1] : undefined,
    // Release 1.1.0 read no other label.
    keepsKind: note.v === undefined || undefined,
    heard: heard === undefined ? undefined : fromReleasedHeard(heard),
    red: red === undefined ? undefined : { branch: red, cause },
    read: type === 'outcome' ? earlier.slice(0, note.read).map(commentId) : undefined,
    readAboveUntil: start?.start ?? comment.createdAt,
    // It also promised to read neither the pull request nor CI, so that is no news.
    caveats: note.v === undefined ? ['pull-unread', 'ci-unread'] : note.caveats,
    proposal: { revision, commit, head, ...(type === 'request' && evidenceIn(comment.body)) },
    decision: {
      verdict: outcome === 'rejected' ? outcome : 'approved',
      by,
      via: isByHand ? 'merge' : undefined,
    },
  };
}

/** Release 1.1.0 committed a hat's work in the operator's name, so only its subject tells it. */
export function isReleasedWork(subject: string, issue: number): boolean {
  return subject.startsWith(`Work on issue ${issue}: `);
}

/** A job that was saved by such a release holds one too. */
export function fromReleasedHeard(heard: string): Heard {
  const [at, ...ids] = heard.split(' ');
  return { at: at || undefined, ids };
}

function remarkOf({ about = '', outcome = '', red, green, spent }: Note): object {
  if (red !== undefined) return { type: 'red-base', isAtMerge: about === 'red-base' };
  if (green !== undefined) return { type: 'green-base' };
  if (spent !== undefined) return { type: 'over-budget' };
  if (about === 'ci') return { type: 'ci-wait' };
  if (about === 'reply') return { type: 'answer', because: outcome };
  const wasRefused = about === 'refused';
  return wasRefused || about === 'interrupted' ? { type: 'interrupted', wasRefused } : { about };
}

/** Their evidence is only in the words of the request. */
function evidenceIn(request: string): { evidence: Evidence; pullUrl?: string | undefined } {
  const blocks = request.slice(0, Math.max(0, request.indexOf('\n- Revision: '))).split('\n\n');
  const facts = `\n${blocks.pop() ?? ''}`.split('\n- ').slice(1);
  const framing = /^(?:\*\*Review requested|From \S+, \*\*in the model's words|> |Found by code:$)/;
  const above = blocks.flatMap((block) => block.split('\n')).filter((line) => !framing.test(line));
  return {
    evidence: [
      ...above.map((line) =>
        line.startsWith(WARNING)
          ? ({ type: 'text', role: 'warning', text: line.slice(WARNING.length) } as const)
          : ({ type: 'text', role: 'note', text: line } as const),
      ),
      ...facts
        .filter((fact) => !/^(?:Commit:|See:|The report from) /.test(fact))
        .map((fact) => ({ type: 'text', role: 'fact', text: fact }) as const),
    ],
    pullUrl: facts.map((fact) => /^See: (https?:\/\/\S+)/.exec(fact)?.[1]).findLast(Boolean),
  };
}
