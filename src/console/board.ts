import type { Issue } from '../board/board.js';
import { PRIORITIES } from '../board/priority.js';
import type { TeamStatus } from '../inspect/status.js';
import type { Look } from '../inspect/team-source.js';
import { DONE, kindOf } from '../process/process.js';
import { urgencyOf } from '../process/urgency.js';
import { own } from '../support/own.js';
import { runningJobs } from './members.js';
import type { BoardView, Card, Column, Need } from './views.js';

const NO_STATUS = 'new';

/** `issues` are the open ones, and those that were closed lately. */
export function boardOf(look: Look, status: TeamStatus, issues: Issue[], needs: Need[]): BoardView {
  const { process, config } = look;
  const blockers = new Map(status.blocked.map(({ issue, by }) => [issue, by]));
  const kinds = new Map(needs.map(({ issue, kind }) => [issue, kind]));
  const workers = new Map(
    runningJobs(status).map(({ issue, member, hat }) => [issue, { member, hat }]),
  );
  const columns = new Map<string | undefined, Column>();
  const columnOf = (name: string | undefined): Column => {
    const { description, gate, report } = own(process?.statuses ?? {}, name) ?? {};
    const empty = {
      status: name ?? NO_STATUS,
      description,
      isGate: (gate ?? report) !== undefined,
      cards: [],
    };
    const column = columns.get(name) ?? empty;
    columns.set(name, column);
    return column;
  };
  const names = Object.keys(process?.statuses ?? {}).filter((name) => name !== DONE);
  for (const name of [undefined, ...names, ...(process ? [DONE] : [])]) columnOf(name);
  for (const issue of issues.filter(({ state, status }) => state === 'open' || status === DONE)) {
    const { number } = issue;
    columnOf(issue.status).cards.push({
      ...cardOf(look, issue),
      blockedBy: blockers.get(number) ?? [],
      worker: workers.get(number),
      need: kinds.get(number),
    });
  }
  const rank = ({ priority = 'normal' }: Card): number =>
    PRIORITIES.findIndex((p) => p === priority);
  for (const [name, { cards }] of columns) {
    cards.sort((a, b) => (name === DONE ? b.number - a.number : rank(a) - rank(b)));
  }
  return {
    columns: [...columns].flatMap(([name, column]) => ((name ?? column.cards[0]) ? column : [])),
    choices: {
      kinds: Object.keys(process?.kinds ?? {}),
      kind: process?.default_kind,
      projects: Object.keys(config.projects),
      priorities: [...PRIORITIES],
    },
  };
}

/** An open issue is as urgent as its epic, or as what waits for it. */
export function cardOf({ process, view }: Look, issue: Issue): Omit<Card, 'blockedBy'> {
  const { number, title, parent } = issue;
  const priority = view?.open.has(number) ? urgencyOf(view, issue) : issue.priority;
  return { number, title, parent, priority, kind: process ? kindOf(process, issue) : issue.kind };
}
