import type { Author, Comment } from '../../board/board.js';
import { readBound } from '../../board/markup.js';
import { readComment } from './bodies.js';

/** A comment as its host has it. */
export interface RemoteComment {
  author: Author;
  createdAt: string;
  body: string;
  /** Everyone else who has ever edited it. */
  editors: Author[];
}

/** An issue's comments, and which of them are the team's steps. */
export interface Discussion {
  comments: Comment[];
  /** The parts of changes among the comments, and when each was written. */
  steps: Map<string, string>;
  /** The status that the last step left the issue in. */
  recorded: string | undefined;
  /** Whose markers count for nothing, though a member could have run as them. */
  unknown: Set<string>;
  /** Whose edit has made a step count for nothing. */
  untrustedEditors: Set<string>;
  /** Whose markers were believed, though they may not write to the repo now. */
  withoutAccess: Set<string>;
}

/** A marker counts only if everyone who had a hand in its comment may mark. */
export async function readDiscussion(
  remote: readonly RemoteComment[],
  mayMark: (author: Author) => Promise<boolean>,
): Promise<Discussion> {
  const read: Discussion = {
    comments: [],
    steps: new Map(),
    recorded: undefined,
    unknown: new Set(),
    untrustedEditors: new Set(),
    withoutAccess: new Set(),
  };
  const isBelieved = async ({ author, editors }: RemoteComment): Promise<boolean> => {
    if (!(await mayMark(author))) {
      if (couldBeMember(author)) read.unknown.add(author.name);
      return false;
    }
    for (const editor of editors) {
      if (await mayMark(editor)) continue;
      read.untrustedEditors.add(editor.name);
      return false;
    }
    if (!couldBeMember(author)) read.withoutAccess.add(author.name);
    return true;
  };
  for (const comment of remote) {
    const { author, createdAt, body, editors } = comment;
    const claimed = readComment(body, true);
    const { role, marker, text } =
      !claimed.marker || (await isBelieved(comment)) ? claimed : readComment(body, false);
    if (marker) read.steps.set(marker.step, createdAt);
    read.recorded = marker?.status ?? read.recorded;
    read.comments.push({
      author: marker ? teamAs(role ?? author.name) : author,
      createdAt,
      ...(marker ? { body: text, account: author } : readBound(text)),
      note: marker && (marker.note ?? {}),
      ...(editors.length > 0 && { isEditedByOther: true }),
    });
  }
  return read;
}

export function couldBeMember({ isBot, canWrite }: Author): boolean {
  return isBot || canWrite;
}

export function teamAs(name: string): Author {
  return { name, isBot: true, canWrite: true };
}

export function stranger(name: string): Author {
  return { name, isBot: false, canWrite: false };
}
