import { systemClock } from '../../support/clock.js';
import type { ScannerSetup } from '../scanner.js';
import { assignmentFile } from '../job/assignment.js';
import { HeldClaim, renewalInterval } from './held-claim.js';

/**
 * Renews the claim of whatever job the member has, until the returned function is called. On the
 * ralph engine each scan is a short process of its own, so none of them can.
 */
export function keepClaims({
  clone,
  teamConfig,
}: Pick<ScannerSetup, 'clone' | 'teamConfig'>): () => Promise<void> {
  const stop = new AbortController();
  const interval = renewalInterval(teamConfig.claim_timeout_seconds * 1000);
  let claim: HeldClaim | undefined;
  const renew = async (): Promise<void> => {
    const hold = (await assignmentFile(clone).read())?.hold;
    if (hold?.record.id !== claim?.hold.record.id) claim = hold && new HeldClaim(clone, hold);
    await claim?.renew();
  };
  const running = (async () => {
    while (!stop.signal.aborted) {
      // The next scan reports a home that cannot be reached.
      await renew().catch(() => undefined);
      await systemClock.sleep(interval, stop.signal);
    }
  })();
  return () => {
    stop.abort();
    return running;
  };
}
