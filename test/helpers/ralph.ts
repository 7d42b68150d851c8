import which from 'which';

/** The real ralph on PATH; null where it is not installed. */
export const RALPH = which.sync('ralph', { nothrow: true });

/** Runs the real ralph to its end, with nothing but the sandbox's PATH and HOME. */
export function runRalph(box, args, cwd = '.') {
  if (!RALPH) throw new Error("ralph is not on PATH. Run 'cargo install ralph-cli --locked'.");
  return box.spawn(RALPH, args, { cwd, env: { NO_COLOR: '1' } }).done;
}
