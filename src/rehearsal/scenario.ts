import * as z from 'zod';
import { expectedFilesSchema, filesSchema, stepSchema, textsSchema } from './scripted-agent.js';

/** A rehearsal of one loop: its config, what the agent does in each iteration, and the result. */
export const scenarioSchema = z.strictObject({
  name: z.string().min(1),
  description: z.string().optional(),
  config: z
    .union([z.string(), z.record(z.string(), z.unknown())], {
      error: 'Write the keys of a ralph.yml here, or the path of one.',
    })
    .nullish(),
  prompt: z.string().optional(),
  answers: textsSchema,
  files: filesSchema,
  iterations: z.array(stepSchema.omit({ when: true, repeat: true })).min(1),
  expect: z
    .strictObject({
      completion: z.boolean().optional(),
      iterations: z.int().nonnegative().optional(),
      reason: z.string().optional(),
      exit_code: z.int().optional(),
      events: z.array(z.string()).optional(),
      scratchpad: textsSchema.unwrap().optional(),
      files: expectedFilesSchema,
    })
    .prefault({}),
});

export type Scenario = z.infer<typeof scenarioSchema>;

export interface ScenarioFile {
  file: string;
  text: string;
}
