import { expect, test } from '@jest/globals';
import { Budget } from '../../src/run/budget.js';
import { Pauses } from '../../src/run/pauses.js';
import { Ledger } from '../../src/run/spend.js';
import { systemClock } from '../../src/support/clock.js';
import { Sandbox } from '../helpers/sandbox.js';

test.each([1, 8])(
  '%d busy slots leave some of a day for a hat outside the process',
  async (slots) => {
    const ledger = await Ledger.open(new Sandbox().path('.'), systemClock);
    const pauses = new Pauses(systemClock, { pauses: new Map() }, async () => undefined);
    const budget = new Budget(ledger, pauses, systemClock, {});
    budget.limits = { dailyUsd: 50 };
    for (let free = slots; free > 0; free--) budget.allow('claude', free);
    expect(budget.pauseReason()).toBeUndefined();
  },
);
