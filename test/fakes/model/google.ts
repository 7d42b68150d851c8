import * as z from 'zod';

const ERRORS = {
  400: ['INVALID_ARGUMENT'],
  429: ['RESOURCE_EXHAUSTED', 'Resource has been exhausted (e.g. check quota).'],
  500: ['INTERNAL', 'An internal error has occurred.'],
};

const requestSchema = z.looseObject({
  contents: z.array(z.looseObject({ role: z.string(), parts: z.array(z.looseObject({})) })).min(1),
  tools: z.array(z.looseObject({})).default([]),
});

/** Google's Gemini API. It answers a bad key with 400. */
export const google = {
  path: /^\/v1beta\/models\/([\w.-]+):(streamGenerateContent|generateContent)$/,
  keyOf: (headers) => headers['x-goog-api-key'],
  badKey: { status: 400, message: 'API key not valid. Please pass a valid API key.' },

  error(code, message) {
    const [status = 'UNKNOWN', words] = ERRORS[code] ?? [];
    return { error: { code, message: message ?? words, status } };
  },

  read(json, { url }) {
    const body = requestSchema.parse(json);
    const [, model, method] = this.path.exec(url.split('?')[0]);
    const said = body.contents.filter(({ role }) => role === 'user').flatMap(({ parts }) => parts);
    const results = said.flatMap(({ functionResponse }) => functionResponse?.response ?? []);
    return {
      body,
      model,
      isStreamed: method === 'streamGenerateContent',
      prompt: said.flatMap(({ text }) => text ?? []).join('\n'),
      step: results.length,
      toolResults: results.map(({ output, error }) => output ?? error),
      tools: body.tools.flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
    };
  },

  answer({ model, isStreamed }, { text, tool, input }, { tokens }) {
    const part = tool ? { functionCall: { name: tool, args: input } } : { text };
    const answer = {
      candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP', index: 0 }],
      usageMetadata: {
        promptTokenCount: tokens.input + tokens.cacheRead,
        cachedContentTokenCount: tokens.cacheRead,
        candidatesTokenCount: tokens.output,
        totalTokenCount: tokens.input + tokens.cacheRead + tokens.output,
      },
      modelVersion: model,
    };
    return isStreamed ? [answer] : answer;
  },
};
