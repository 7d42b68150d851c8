import * as z from 'zod';
import { PRIORITIES } from '../board/priority.js';

const number = z.int().positive();

export const actionSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('approve'), number, request: z.string() }),
  z.object({ type: z.literal('reject'), number, request: z.string(), feedback: z.string() }),
  z.object({ type: z.literal('retry'), number, advice: z.string().optional() }),
  z.object({
    type: z.literal('comment'),
    number,
    text: z.string(),
    question: z.string().optional(),
  }),
  z.object({ type: z.literal('close'), number, reason: z.string() }),
  z.object({
    type: z.literal('create'),
    title: z.string(),
    body: z.string(),
    kind: z.string().optional(),
    project: z.string().optional(),
    priority: z.enum(PRIORITIES).optional(),
    dependsOn: z.array(number).optional(),
  }),
  z.object({ type: z.literal('pause'), member: z.string(), paused: z.boolean() }),
]);

/** What a button of the page asks for. */
export type ConsoleAction = z.infer<typeof actionSchema>;
