/** The wait after so many failures in a row: `firstMs` after one, and twice as long after each more. */
export function backoffMs(failures: number, firstMs: number, longestMs: number): number {
  return failures < 1 ? 0 : Math.min(firstMs * 2 ** (failures - 1), longestMs);
}
