import { onUserError } from '../support/errors.js';

export interface Diagnosis {
  /** A warning does not keep a member from working. */
  state: 'ok' | 'warning' | 'failed';
  /** What was found and, unless all is well, the fix. */
  detail: string;
}

export interface DoctorCheck extends Diagnosis {
  /** `machine`, `team`, or a member's name. */
  subject: string;
  name: string;
}

export const ok = (detail: string): Diagnosis => ({ state: 'ok', detail });
export const warning = (detail: string): Diagnosis => ({ state: 'warning', detail });
export const failed = (detail: string): Diagnosis => ({ state: 'failed', detail });

/** Runs a probe, whose refusal becomes a failed check. */
export async function check(
  subject: string,
  name: string,
  probe: () => Promise<Diagnosis>,
): Promise<DoctorCheck> {
  // A probe may throw before it has made its promise.
  const probing = Promise.resolve().then(probe);
  return { subject, name, ...(await probing.catch(onUserError(({ message }) => failed(message)))) };
}
