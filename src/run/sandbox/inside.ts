// Shared by the code inside and outside the sandbox. It is loaded at every start, so it imports nothing.
import type { Duplex } from 'node:stream';

export const INSIDE = {
  home: '/sandbox/home',
  /** What the project's setup left in its home, to be copied into this one. */
  seed: '/sandbox/seed',
  /** The default branch's caches, to be copied where this home has none. */
  warm: '/sandbox/warm',
  sockets: '/sandbox/gateway',
};

/** Above the ports that Linux hands out by itself. */
export const GATEWAY_PORT = 61888;
export const STARTED_SOCKET = 'started';

export function joinSockets(one: Duplex, other: Duplex): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.on('error', () => undefined).pipe(to);
    // After a clean end, what is still on its way must get through.
    from.on('close', () => (from.readableEnded ? to.end(() => to.destroy()) : to.destroy()));
    if (from.destroyed) to.destroy();
  }
}
