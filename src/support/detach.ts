/** A copy to keep. A string that was cut from a long text would keep all of that in memory. */
export function detach<T>(value: T): T {
  return structuredClone(value);
}
