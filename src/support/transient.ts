import { tellsOfOutage } from './git/outage.js';

/** Whether an error's words say that trying again soon may work with nobody's help. */
export function isTransient(message: string): boolean {
  return (
    /GitHub cannot be reached|GitHub's rate limit is used up/.test(message) ||
    tellsOfOutage(message)
  );
}
