import type { Tokens } from '../../history/run-record.js';

// Inside a string a quote is escaped, so what a model says of tokens never matches.
const COUNT = /(?<!\\)"(\w{1,40}(?:_tokens|TokenCount))"\s{0,9}:\s{0,9}(\d{1,9})/g;
const MODEL = /(?<!\\)"model(?:Version)?"\s{0,9}:\s{0,9}"([\w.:/@-]{1,100})"/;
const OVERLAP = 160;
const BYTES_A_TOKEN = 4;

/** Reads what one answer says it has cost, streamed or whole, and keeps none of it. */
export class Meter {
  model: string | undefined;
  private readonly counts = new Map<string, number>();
  private tail = '';
  private bytes = 0;
  private events = 0;

  take(chunk: Buffer): void {
    const fresh = chunk.toString('latin1');
    const text = this.tail + fresh;
    this.tail = text.slice(-OVERLAP);
    this.bytes += chunk.length;
    for (let at = fresh.indexOf('data:'); at >= 0; at = fresh.indexOf('data:', at + 1))
      this.events++;
    this.model ??= MODEL.exec(text)?.[1];
    if (!text.includes('_tokens"') && !text.includes('TokenCount"')) return;
    // A stream repeats its counts as they grow.
    for (const [, name = '', count] of text.matchAll(COUNT)) {
      if (this.counts.has(name) || this.counts.size < 100) {
        this.counts.set(name, Math.max(this.counts.get(name) ?? 0, Number(count)));
      }
    }
  }

  /** What an answer does not say, or was cut off before saying, is estimated from the sizes. */
  tokens({ asked, isWhole }: { asked: number; isWhole: boolean }): Tokens {
    const count = (...names: string[]): number =>
      names.reduce((sum, name) => sum + (this.counts.get(name) ?? 0), 0);
    // Only Anthropic's protocol leaves cached tokens out of the prompt's count.
    const cachedInPrompt = count('cached_tokens', 'cachedContentTokenCount');
    const cacheRead = cachedInPrompt + count('cache_read_input_tokens');
    const cacheWrite = count('cache_creation_input_tokens');
    const prompt = count('input_tokens', 'prompt_tokens', 'promptTokenCount');
    const input = Math.max(0, prompt - cachedInPrompt);
    const output = count(
      'output_tokens',
      'completion_tokens',
      'candidatesTokenCount',
      'thoughtsTokenCount',
    );
    const isTold = prompt + cacheRead + cacheWrite > 0;
    const guessed = this.events || Math.ceil(this.bytes / BYTES_A_TOKEN);
    return {
      input: isTold ? input : Math.ceil(asked / BYTES_A_TOKEN),
      output: isTold && isWhole ? output : Math.max(output, guessed),
      cacheRead,
      cacheWrite,
    };
  }
}
