import { join } from 'node:path';
import * as z from 'zod';
import { writeAtomic } from '../support/files.js';
import { readJson } from '../support/json-file.js';
import { REQUEST_FILE } from '../run/state-files.js';

const text = z.string().optional();
const lastingSchema = z.object({
  configFile: text,
  prompt: text,
  promptFile: text,
  backend: text,
  completionPromise: text,
});

/** What a user asks of `run`. Each field that is set beats the config. */
export interface RunRequest extends z.infer<typeof lastingSchema> {
  maxIterations?: number;
  /** More arguments for the loop's backend. They may hold a key, so they are never written down. */
  backendArgs: string[];
  resume: boolean;
}

export function rememberRequest(workspace: string, request: RunRequest): Promise<void> {
  const json = `${JSON.stringify(lastingSchema.parse(request))}\n`;
  return writeAtomic(join(workspace, REQUEST_FILE), json, { fsync: false });
}

/** A run that goes on keeps its config, objective and backend, unless the user names others. */
export async function withLastRequest(workspace: string, request: RunRequest): Promise<RunRequest> {
  const last = request.resume && (await readJson(join(workspace, REQUEST_FILE), lastingSchema));
  if (!last) return request;
  const { prompt, promptFile } =
    (request.prompt ?? request.promptFile) === undefined ? last : request;
  return {
    ...request,
    prompt,
    promptFile,
    configFile: request.configFile ?? last.configFile,
    backend: request.backend ?? last.backend,
    completionPromise: request.completionPromise ?? last.completionPromise,
  };
}
