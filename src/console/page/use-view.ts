import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../support/errors.js';
import type { Views } from '../views.js';
import { IS_EXPORT, loadView } from './api.js';

const POLL_MS = 2000;
const HIDDEN_POLL_MS = 30_000;
const SLOW_MS = 20_000;
const SLOW =
  "The team's repos or its board are slow to answer. The console is still waiting for them.";

export interface Loaded<View> {
  /** The last that was read. It stays while later reads fail. */
  view?: View | undefined;
  error?: string | undefined;
}

const readers = new Set<() => void>();

/** Reads every view on the screen again, now. */
export function refresh(): void {
  for (const read of readers) read();
}

/** A view, kept current for as long as `isLive` says. With a new key, the old one stays until that is read. */
export function useView<Name extends keyof Views>(
  name: Name,
  key?: string | number,
  isLive: (view: Views[Name]) => boolean = () => true,
): Loaded<Views[Name]> {
  const path = key === undefined ? name : `${name}/${key}`;
  const [state, setState] = useState<Loaded<Views[Name]> & { json?: string }>({});
  useEffect(() => {
    let turn = 0;
    let timer: number | undefined;
    const stop = (): void => {
      turn += 1;
      clearTimeout(timer);
      readers.delete(read);
    };
    const take = (mine: number, json?: string, error?: string): void => {
      if (mine !== turn) return;
      const view = json === undefined ? undefined : (JSON.parse(json) as Views[Name]);
      clearTimeout(timer);
      setState((old) => {
        const isSame = old.error === error && (json ?? old.json) === old.json;
        return isSame ? old : { ...old, ...(view && { view, json }), error };
      });
      if (IS_EXPORT || (view && !isLive(view))) stop();
      else timer = window.setTimeout(read, document.hidden ? HIDDEN_POLL_MS : POLL_MS);
    };
    const read = (): void => {
      const mine = ++turn;
      clearTimeout(timer);
      timer = window.setTimeout(() => setState((old) => ({ ...old, error: SLOW })), SLOW_MS);
      loadView(path).then(
        (json) => take(mine, json),
        (error: unknown) => take(mine, undefined, messageOf(error)),
      );
    };
    readers.add(read);
    read();
    return stop;
  }, [path]);
  return state;
}
