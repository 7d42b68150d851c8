/** In the order in which lists show them. */
export const TASK_STATUSES = ['in_progress', 'open', 'closed', 'failed'] as const;
export type TaskStatus = (typeof TASK_STATUSES)[number];

/** `In-Progress` and `inprogress` both read as `in_progress`. */
export function spellStatus(text: string): string {
  return text
    .trim()
    .toLowerCase()
    .replace(/^in[-\s]?progress$/, 'in_progress');
}
