import type { Issue, Snapshot } from '../board/board.js';
import { isAdmitted } from './admission.js';
import { kindOf, type Process } from './process.js';
import { isIntoParent, type Route, routesOf } from './route.js';

interface Facts {
  process: Process;
  snapshot: Snapshot;
  approvers: readonly string[];
  /** The names of the team's projects. */
  projects: readonly string[];
}

/** The facts, indexed once for all the issues of a snapshot. */
export interface View extends Facts {
  routes: Map<string, Route>;
  open: Map<number, Issue>;
  /** The open children of each issue. A stranger cannot hold an epic up by naming it. */
  children: Map<number, Issue[]>;
}

export function viewOf(facts: Facts): View {
  const open = new Map<number, Issue>();
  const children = new Map<number, Issue[]>();
  for (const issue of facts.snapshot.issues) {
    open.set(issue.number, issue);
    if (issue.parent === undefined || issue.parent === issue.number) continue;
    if (!isAdmitted(issue, facts.approvers)) continue;
    const siblings = children.get(issue.parent) ?? [];
    siblings.push(issue);
    children.set(issue.parent, siblings);
  }
  return { ...facts, routes: routesOf(facts.process), open, children };
}

/** An issue with no project label belongs to the team's only project. */
export function projectOf({ projects }: Facts, issue: Issue): string | undefined {
  return issue.project ?? (projects.length === 1 ? projects[0] : undefined);
}

/**
 * The parent whose gates cover an issue. Only a child that the scanner filed has one, and only if
 * its route merges it into the parent.
 */
export function coveringParent(view: View, issue: Issue): Issue | undefined {
  const parent = issue.note && issue.parent !== undefined ? view.open.get(issue.parent) : undefined;
  if (!parent || parent.number === issue.number) return undefined;
  const edges = view.routes.get(kindOf(view.process, issue))?.edges ?? [];
  const joinsParent = edges.some((edge) => isIntoParent(view.process, edge));
  return joinsParent && projectOf(view, parent) === projectOf(view, issue) ? parent : undefined;
}

/** A status's `writes` for one issue. Without a project, they move up to the team's own folders. */
export function pathsFor(writes: readonly string[], issue: number, project?: string): string[] {
  return writes.map((path) =>
    (project === undefined ? path.replace(/^projects\/\{project\}\//, '') : path)
      .replaceAll('{project}', project ?? 'team')
      .replaceAll('{issue}', String(issue)),
  );
}
