import { join } from 'node:path';
import * as z from 'zod';
import { StateFile } from '../support/state-file.js';
import { REQUEST_FILE } from '../run/state-files.js';

const text = z.string().optional();
const lastingSchema = z.object({
  configFile: text,
  prompt: text,
  promptFile: text,
  backend: text,
  completionPromise: text,
  sandbox: z.boolean().optional(),
});

/** What a user asks of `run`. Each field that is set beats the config. */
export interface RunRequest extends z.infer<typeof lastingSchema> {
  maxIterations?: number;
  /** More arguments for the loop's backend. They may hold a key, so they are never written down. */
  backendArgs: string[];
  resume: boolean;
}

function requestFile(workspace: string): StateFile<z.infer<typeof lastingSchema>> {
  return new StateFile(join(workspace, REQUEST_FILE), lastingSchema);
}

export function rememberRequest(workspace: string, request: RunRequest): void {
  requestFile(workspace).write(lastingSchema.parse(request));
}

/** A run that goes on keeps its config, objective, backend and sandbox, unless the user names others. */
export async function withLastRequest(workspace: string, request: RunRequest): Promise<RunRequest> {
  const last = request.resume && (await requestFile(workspace).read());
  if (!last) return request;
  const { prompt, promptFile } =
    (request.prompt ?? request.promptFile) === undefined ? last : request;
  return {
    ...request,
    prompt,
    promptFile,
    configFile: request.configFile ?? last.configFile,
    backend: request.backend ?? last.backend,
    sandbox: request.sandbox ?? last.sandbox,
    completionPromise: request.completionPromise ?? last.completionPromise,
  };
}
