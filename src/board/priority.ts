/** The most urgent first. */
export const PRIORITIES = ['critical', 'high', 'normal', 'low'] as const;

export type Priority = (typeof PRIORITIES)[number];

const SPELLINGS: Record<Priority, RegExp> = {
  critical: /^(?:p?0|critical|urgent|highest|very high|top|blocker)\b/,
  high: /^(?:p?1|high|important|major)\b/,
  normal: /^(?:p?2|normal|medium|moderate|default)\b/,
  low: /^(?:p?[3-5]|low|lowest|minor|backlog)\b/,
};

/** What a person means by a word such as `high`, `P1` or `priority/high`. */
export function readPriority(text: string): Priority | undefined {
  return priorityOfLabel(text) ?? priorityOfLabel(`priority ${text}`);
}

/** The most urgent that the labels name. An issue without one counts as `normal`. */
export function priorityOf(labels: readonly string[]): Priority | undefined {
  const named = labels.map(priorityOfLabel);
  return PRIORITIES.find((priority) => named.includes(priority));
}

/** Reads `priority/high`, `Priority: High`, `high-priority`, `🔥 P1`, `P-high` and their like. */
export function priorityOfLabel(label: string): Priority | undefined {
  const words = label
    .toLowerCase()
    .replace(/^:\w+:|[^\p{L}\p{N}]+/gu, ' ')
    .trim();
  const [, level = ''] =
    /^(?:priority|prio|pri|p) (.+)$/.exec(words) ??
    /^(\w+) (?:priority|prio)$/.exec(words) ??
    /^(p\d(?: .+)?|critical|urgent)$/.exec(words) ??
    [];
  return PRIORITIES.find((priority) => SPELLINGS[priority].test(level));
}
