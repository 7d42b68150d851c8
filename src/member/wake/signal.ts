/** A process that does not listen for it ignores it. */
export const SCAN_NOW = 'SIGURG';

/** Returns the function that stops listening. */
export function onWakeCall(listener: () => void): () => void {
  process.on(SCAN_NOW, listener);
  return () => void process.off(SCAN_NOW, listener);
}
