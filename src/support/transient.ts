// An error reaches a scan as its line, and git tells an outage from a refusal only in words.
const SIGNS = [
  /GitHub cannot be reached|GitHub's rate limit is used up/,
  /returned error: (5\d\d|408|429)|HTTP (5\d\d|408|429)|Internal Server Error/,
  /Could not resolve host|Failed to connect|Connection (reset|refused|timed out)|Recv failure/,
  /Empty reply from server|Operation too slow|early EOF|remote end hung up|GnuTLS|SSL_ERROR_SYSCALL/,
];

/** Whether an error's words say that trying again soon may work with nobody's help. */
export function isTransient(message: string): boolean {
  return SIGNS.some((sign) => sign.test(message));
}
