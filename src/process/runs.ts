import { own } from '../support/own.js';
import type { Entry } from '../history/history.js';
import type { Process } from './process.js';

/** A status whose hat writes tests ahead of the code, so that its checks are meant to fail. */
export function writesTests({ statuses }: Process, name: string | undefined): boolean {
  return own(statuses, name)?.writes_tests === true;
}

/** The steps in which a hat worked at such a status. */
export function testSteps(process: Process, history: readonly Entry[]): Entry[] {
  return history.filter(({ member, from }) => member !== undefined && writesTests(process, from));
}
