/** By its name. A `.txt` is not, since `requirements.txt` and `CMakeLists.txt` run. */
export function isProseFile(path: string): boolean {
  return /\.(?:mdx?|rst|adoc)$/i.test(path);
}
