import * as z from 'zod';
import { parseJson } from '../support/json.js';
import { own } from '../support/own.js';
import type { Entry } from '../history/history.js';
import type { Process } from './process.js';

/** As much of a run's record as the evidence needs. */
const runsSchema = z.array(
  z.object({
    kind: z.string(),
    ending: z.string().optional(),
    command: z.string().optional(),
    cost: z.object({ usd: z.number(), isExact: z.boolean() }).optional(),
    isConfined: z.boolean(),
    commits: z.object({ before: z.hex(), after: z.hex().optional() }).optional(),
  }),
);

type Run = z.infer<typeof runsSchema>[number];

/** The runs that led to a step, the agent's first. Release 1.1.0 noted none. */
export function runsOf({ runs = '' }: Entry): Run[] {
  return runsSchema.safeParse(parseJson(runs)).data ?? [];
}

/** A status whose hat writes tests ahead of the code, so that its checks are meant to fail. */
export function writesTests({ statuses }: Process, name: string | undefined): boolean {
  const status = own(statuses, name);
  return (
    status?.code === 'write' &&
    !status.checks &&
    [name, status.role, status.hat].some((each) => /(?:^|[^a-z])(?:test|q[ea]\b)/i.test(each ?? ''))
  );
}

/** The steps in which a hat worked at such a status. */
export function testSteps(process: Process, history: readonly Entry[]): Entry[] {
  return history.filter(({ member, from }) => member !== undefined && writesTests(process, from));
}
