import { setTimeout as delay } from 'node:timers/promises';
import { runInContext } from 'node:vm';
import { TestEnvironment } from 'jest-environment-node';
import './short-lived.cjs';

const LASTING = new Set(['TCPServerWrap', 'TCPSocketWrap', 'ProcessWrap']);
const openHandles = () => process.getActiveResourcesInfo().filter((kind) => LASTING.has(kind));

// In Jest's context each use of a global goes through a proxy. A constant of the same name does not.
const BUILT_INS = `Array, Boolean, Buffer, Error, Function, JSON, Map, Math, Number, Object, Promise,
  Reflect, RegExp, Set, String, Symbol, Uint8Array, WeakMap, WeakSet, parseInt`;

/** Fails the test file that leaves a server, a socket or a process, which Jest would only hint at. */
export default class extends TestEnvironment {
  #before = openHandles().length;

  async setup() {
    await super.setup();
    runInContext(`const { ${BUILT_INS} } = globalThis;`, this.context);
  }

  async teardown() {
    await super.teardown();
    for (let looks = 0; openHandles().length > this.#before; looks++) {
      if (looks === 100) throw new Error(`This file leaves open: ${openHandles().join(', ')}`);
      await delay(20);
    }
  }
}
