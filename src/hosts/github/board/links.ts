import type { Issue } from '../../../board/board.js';
import {
  type Dependencies,
  dependenciesFrom,
  readDependencies,
} from '../../../board/dependencies.js';
import { parentNamedIn } from '../../board/bodies.js';
import type { Linked, Mention, RawIssue, RawPull } from './raw-issue.js';

const UNSEEN = 'an issue that the token cannot see';

/** The number of a linked issue, if it is on this board. */
export function numberHere(linked: Linked | undefined, repository: string): number | undefined {
  return linked?.repository.nameWithOwner === repository ? linked.number : undefined;
}

/** By the lines of the body and by GitHub's links. */
export function dependenciesOf(raw: RawIssue, body: string, repository: string): Dependencies {
  const links = (raw.blockedBy?.nodes ?? []).filter((link) => link !== null);
  const nameOf = (link: NonNullable<Linked>): string =>
    `${link.repository.nameWithOwner}#${link.number}`;
  // Another repo's issue has no status here, so GitHub's word on it has to do.
  const done = links
    .filter((link) => numberHere(link, repository) === undefined)
    .filter(({ state, stateReason }) => state === 'CLOSED' && stateReason === 'COMPLETED')
    .map((link) => nameOf(link).toLowerCase());
  const { dependsOn = [], dependsOnElsewhere = [] } = readDependencies(body, repository);
  const named = [...dependsOn.map((number) => `#${number}`), ...dependsOnElsewhere];
  const found = dependenciesFrom(
    [...named, ...links.map(nameOf)].filter((name) => !done.includes(name.toLowerCase())),
    repository,
  );
  const seenOpen = links.filter(({ state }) => state === 'OPEN').length;
  if ((raw.issueDependenciesSummary?.blockedBy ?? 0) <= seenOpen) return found;
  return { ...found, dependsOnElsewhere: [...(found.dependsOnElsewhere ?? []), UNSEEN] };
}

/** A pull request that an issue is blocked by. Once merged, it is as good as an issue that is done. */
export function pullAsBlocker({ number, state, url, createdAt }: RawPull): Issue {
  return {
    number,
    title: `Pull request #${number}`,
    body: '',
    state: state === 'OPEN' ? 'open' : 'closed',
    status: state === 'MERGED' ? 'done' : undefined,
    labels: [],
    author: { name: 'unknown', isBot: false, canWrite: false },
    createdAt,
    url,
    comments: [],
  };
}

/** The sub-issues of an issue, and the issues that name it as their parent. Reading them tells more. */
export function possibleChildren(
  raw: RawIssue,
  mentions: readonly Mention[],
  repository: string,
): { number: number; isOpen: boolean }[] {
  const linked = (raw.subIssues?.nodes ?? []).flatMap((link) => {
    const number = numberHere(link, repository);
    return number === undefined ? [] : [{ number, isOpen: link?.state === 'OPEN' }];
  });
  const naming = mentions.flatMap((mention) => {
    const { number, state, body = '' } = mention?.source ?? {};
    const isChild = !mention?.isCrossRepository && parentNamedIn(body) === raw.number;
    return isChild && number !== undefined ? [{ number, isOpen: state === 'OPEN' }] : [];
  });
  return [...linked, ...naming];
}
