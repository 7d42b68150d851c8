import { setTimeout as delay } from 'node:timers/promises';
import { TestEnvironment } from 'jest-environment-node';

const LASTING = new Set(['TCPServerWrap', 'TCPSocketWrap', 'ProcessWrap']);
const openHandles = () => process.getActiveResourcesInfo().filter((kind) => LASTING.has(kind));

/** Fails the test file that leaves a server, a socket or a process, which Jest would only hint at. */
export default class extends TestEnvironment {
  #before = openHandles().length;

  async teardown() {
    await super.teardown();
    for (let looks = 0; openHandles().length > this.#before; looks++) {
      if (looks === 100) throw new Error(`This file leaves open: ${openHandles().join(', ')}`);
      await delay(20);
    }
  }
}
