// git gives every failure of the network the same exit code. These are its words, curl's, ssh's, git-lfs's and GitHub's.
const SIGNS = [
  /returned error: (5\d\d|408|429)|HTTP (5\d\d|408|429)|Internal Server Error/,
  /Could not resolve (host|proxy)|Failed to connect|Couldn't connect|Recv failure|Send failure/,
  /Connection (reset|refused|closed by)|(Connection|Operation|Resolving) timed out|i\/o timeout/i,
  /Network is (unreachable|down)|No route to host|Temporary failure in name resolution/i,
  /Empty reply from server|Operation too slow|early EOF|remote end hung up|GnuTLS|SSL_ERROR_SYSCALL/,
  /Unable to determine if workflow can be created or updated/,
];

/** Whether git's stderr tells of a server that is down or out of reach, and not of its refusal. */
export function tellsOfOutage(stderr: string): boolean {
  return SIGNS.some((sign) => sign.test(stderr));
}
