import type { Context } from '../support/context.js';
import type { GitResult, NetworkCall } from '../support/git/spawn.js';
import { githubServer, githubToken, hasApp } from './github/server.js';

/** Git sends a token only to the server that it is for, so any call can be given it. */
export async function runLoggedIn(ctx: Context, call: NetworkCall): Promise<GitResult> {
  if (call.token === undefined && hasApp(ctx.env))
    return (await import('./github/app-login.js')).runAsApp(ctx, call);
  const token = call.token ?? githubToken(ctx.env);
  return call.run(token ? { server: githubServer(ctx.env), token } : undefined);
}
