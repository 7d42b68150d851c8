import { own } from '../support/own.js';
import { memoize } from './memoize.js';
import { type Process, targetOf } from './process.js';

interface Edge {
  from: string;
  outcome: string;
  to: string;
}

/** The part of a process that one kind of issue can reach. */
export interface Route {
  kind: string;
  first: string;
  edges: Edge[];
  /** For each status on the route, the gates that no way to it avoids, earliest first. */
  gatesBefore: Map<string, string[]>;
}

// A process outlives the many snapshots that are planned with it.
export const routesOf = memoize((process: Process): Map<string, Route> => {
  const kinds = Object.entries(process.kinds);
  return new Map(kinds.map(([kind, first]) => [kind, routeOf(process, kind, first)]));
});

function routeOf(process: Process, kind: string, first: string): Route {
  const all = Object.entries(process.statuses).flatMap(([from, status]) =>
    Object.keys(status.outcomes).flatMap((outcome) => {
      const to = targetOf(status, outcome, kind);
      return to === undefined ? [] : [{ from, outcome, to }];
    }),
  );
  // An issue with a parent is covered by the parent's gates; on its own it never takes this edge.
  const alone = all.filter((edge) => !isIntoParent(process, edge));
  const statuses = [...reachable(all, first)];
  const gatesBefore = new Map(statuses.map((status) => [status, [] as string[]]));
  for (const gate of statuses.filter((status) => own(process.statuses, status)?.gate)) {
    const unapproved = alone.filter(({ from, outcome }) => from !== gate || outcome !== 'approved');
    const without = reachable(unapproved, first);
    for (const status of reachable(alone, first)) {
      if (!without.has(status)) gatesBefore.get(status)?.push(gate);
    }
  }
  return { kind, first, edges: all.filter(({ from }) => gatesBefore.has(from)), gatesBefore };
}

export function isIntoParent(process: Process, { from, outcome }: Edge): boolean {
  return outcome === 'merged' && own(process.statuses, from)?.auto === 'merge-into-parent';
}

/** `start` and all that the edges lead to from it, nearest first. */
export function reachable(edges: readonly Edge[], start: string): Set<string> {
  const found = new Set([start]);
  for (const status of found) {
    for (const { from, to } of edges) if (from === status) found.add(to);
  }
  return found;
}
