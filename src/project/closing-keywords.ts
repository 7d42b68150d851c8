import type { Issue } from '../board/board.js';

// GitHub's keywords, and those that GitLab and Gitea add.
const KEYWORD = String.raw`(?:clos|resolv)(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|implement(?:s|ed|ing)?`;
const REFERENCE = String.raw`(?:#|GH-)(\d+)|[\w./-]{1,200}#\d+|https?://\S{1,500}?/(?:issues|pull)/\d+`;
const CLOSING = new RegExp(
  String.raw`(?<![a-z\d])(${KEYWORD})([\s:*_]{0,20})(?:issues? {1,5})?(${REFERENCE})`,
  'gi',
);

/** How a commit's message names an issue. A bare `#1` would mean the project's own. */
export function citation({ number, url }: Pick<Issue, 'number' | 'url'>): string {
  return `Refs: ${url ?? `issue ${number}`}`;
}

/**
 * The same text, but closing no issue once it reaches a default branch. That goes for the team's own
 * issues too: one that is closed from outside counts as not built.
 */
export function withoutClosingKeywords(text: string): string {
  return text.replace(
    CLOSING,
    (_, keyword: string, gap: string, reference: string, bare?: string) => {
      return `${keyword}${gap || ' '}${bare ? `issue ${bare}` : `(see ${reference})`}`;
    },
  );
}

/** Whether a pull request's text has a closing keyword for that issue. */
export function closes(text: string, pullUrl: string, issueUrl: string): boolean {
  return [...text.matchAll(CLOSING)].some(([, , , reference = '', bare]) => {
    const path = bare ? `../issues/${bare}` : `../../../${reference.replace('#', '/issues/')}`;
    const url = reference.includes('://') ? reference : new URL(path, pullUrl).href;
    return url.toLowerCase() === issueUrl.toLowerCase();
  });
}
