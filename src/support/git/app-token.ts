import { isOutage, UserError } from '../errors.js';
import { type Access, type AppContext, appOf } from '../github-app.js';
import { hasStatus, repositoryAt } from '../github.js';
import { githubServer } from '../secrets.js';
import { pushRefusalIn } from './push-refusal.js';
import type { CallOptions, GitResult } from './spawn.js';

interface NetworkCall extends Pick<CallOptions, 'mayPushWorkflows'> {
  args: string[];
  origin: () => Promise<string>;
  run: (token: string | undefined) => Promise<GitResult>;
}

/** Runs git with an App's token for the one repo that it talks to, and for just what it does there. */
export async function runAsApp(ctx: AppContext, call: NetworkCall): Promise<GitResult> {
  const { args, run } = call;
  const remote = args.includes('--') ? args[args.indexOf('--') + 1] : undefined;
  const url = remote === undefined || remote === 'origin' ? await call.origin() : remote;
  const isOurs = url.toLowerCase().startsWith(`${githubServer(ctx.env).toLowerCase()}/`);
  const at = isOurs ? repositoryAt(ctx.env, url) : undefined;
  const access = accessOf(call);
  try {
    const tokens = at && appOf(ctx)?.tokens(at, access);
    if (!tokens) return await run(undefined);
    const token = await tokens.get();
    const result = await run(token);
    if (result.ok || pushRefusalIn(result.stderr) !== 'unauthorized') return result;
    tokens.drop(token);
    return await run(await tokens.get());
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    // A public repo, such as a submodule's, is read without the App.
    const result = access === 'read' && hasStatus(error, 404) ? await run(undefined) : undefined;
    if (result?.ok) return result;
    return {
      ok: false,
      exitCode: 128,
      stdout: '',
      bytes: Buffer.alloc(0),
      stderr: error.message,
      isOutage: isOutage(error),
    };
  }
}

function accessOf({ args: [command, action], mayPushWorkflows }: NetworkCall): Access {
  if (command === 'push') return mayPushWorkflows ? 'push-workflows' : 'push';
  return command === 'lfs' && action === 'push' ? 'push' : 'read';
}
