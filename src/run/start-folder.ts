import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Backend } from './backend.js';

/** A named backend starts in the project's checkout, as a person would start it. */
export function startFolder(backend: Backend, dir: string, checkout: string | undefined): string {
  // Kiro finds an agent only from the folder that defines it.
  const hasOwnAgent = backend.name === 'kiro' && existsSync(join(dir, '.kiro/agents'));
  return checkout === undefined || backend.name === 'custom' || hasOwnAgent ? dir : checkout;
}

/** A command line's paths are the member's, so they keep their meaning where it starts in a checkout. */
export function startingIn(spec: { backend: Backend; cwd: string; startIn?: string | undefined }): {
  backend: Backend;
  cwd: string;
} {
  const { backend, cwd, startIn = cwd } = spec;
  if (startIn === cwd) return { backend, cwd };
  const anchored = (arg: string): string => {
    const [, prefix = '', path = ''] = /^((?:--[\w-]+=)?@?)([^\s\0]{1,200})$/.exec(arg) ?? [];
    return /[./]/.test(path) && existsSync(resolve(cwd, path)) ? prefix + resolve(cwd, path) : arg;
  };
  const command = backend.command.includes('/') ? resolve(cwd, backend.command) : backend.command;
  return { backend: { ...backend, command, args: backend.args.map(anchored) }, cwd: startIn };
}
