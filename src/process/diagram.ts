import { DONE, ERROR, type Process, type Status } from './process.js';

/** The process as a fenced Mermaid flowchart, which GitHub draws. */
export function processDiagram(process: Process): string {
  const statuses = Object.entries(process.statuses).filter(([name]) => name !== ERROR);
  // A status may be called `end`, or hold a colon; a Mermaid id may not.
  const ids = new Map(Object.keys(process.statuses).map((name, index) => [name, `s${index}`]));
  const id = (name: string): string =>
    name === ERROR ? `failed["${ERROR}"]` : String(ids.get(name));
  const lines = [
    'flowchart TD',
    ...statuses.map(([name, status]) => id(name) + shape(name, status)),
    ...Object.entries(process.kinds).map(
      ([kind, first], index) => `k${index}(["${kind}"]) --> ${id(first)}`,
    ),
    ...statuses.flatMap(([name, status]) =>
      arrowsFrom(status).map(([arrow, to]) => `${id(name)} ${arrow} ${id(to)}`),
    ),
  ];
  return `\`\`\`mermaid\n${lines.join('\n  ')}\n\`\`\``;
}

function shape(name: string, { gate, report, auto, parked }: Status): string {
  if (gate ?? report) return `{{"👤 ${name}"}}`;
  if (auto) return `[["${name}"]]`;
  return parked || name === DONE ? `(["${name}"])` : `["${name}"]`;
}

/** One arrow for each status that the outcomes lead to. Those that send work back are dotted. */
function arrowsFrom({ outcomes }: Status): [arrow: string, to: string][] {
  const labels = new Map<string, string[]>();
  for (const [outcome, target] of Object.entries(outcomes)) {
    for (const [kind, to] of Object.entries(
      typeof target === 'string' ? { default: target } : target,
    )) {
      labels.set(to, [
        ...(labels.get(to) ?? []),
        kind === 'default' ? outcome : `${outcome}: ${kind}`,
      ]);
    }
  }
  return [...labels].map(([to, names]) => {
    const isBack = names.every((name) =>
      /^(rejected|conflict|check-failed|follow-up)\b/.test(name),
    );
    return [`${isBack ? '-.->' : '-->'}|"${names.join(', ')}"|`, to];
  });
}
