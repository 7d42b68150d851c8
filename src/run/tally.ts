import { type Pricer, TOKEN_KINDS } from './prices.js';
import { type ModelUse, NO_TOKENS } from './readers/event.js';
import type { Tokens, Usage } from '../history/run-record.js';

interface Priced extends ModelUse {
  usd: number;
  isExact: boolean;
}

const ROUNDING = 1.001;

function sumOf(uses: Priced[]): { tokens: Tokens; usd: number } {
  const tokens = { ...NO_TOKENS };
  for (const use of uses) for (const kind of TOKEN_KINDS) tokens[kind] += use.tokens[kind];
  return { tokens, usd: uses.reduce((sum, use) => sum + use.usd, 0) };
}

/** Adds up what one run's CLI says that it has used. */
export class UsageTally {
  usage: Usage = {};
  private readonly byRequest = new Map<string | undefined, Priced[]>();
  /** What the run's earlier processes have used: those of other sessions, and of this one. */
  private closed: Priced[] = [];
  private resumed: Priced[] = [];
  /** This process may count those of its session in its sum. */
  private isCumulative = false;

  /** `model` is for a CLI that names none. */
  constructor(
    private readonly price: Pricer,
    private model: string | undefined,
  ) {}

  /** From here on, the uses are another process's. */
  nextProcess({ isCumulative = false }): void {
    this.resumed.push(...[...this.byRequest.values()].flat());
    if (!isCumulative) this.closed.push(...this.resumed.splice(0));
    this.byRequest.clear();
    this.isCumulative = isCumulative;
  }

  /** Without a request, `uses` are the whole run's. True if they say anything. */
  add(uses: ModelUse[], request: string | undefined): boolean {
    const used = uses.filter(({ usd, tokens }) => usd || TOKEN_KINDS.some((kind) => tokens[kind]));
    if (used.length === 0) {
      // A run that was refused from the start has cost nothing, and its CLI says so.
      const isFree =
        !this.usage.cost?.usd && this.byRequest.size === 0 && uses.some(({ usd }) => usd === 0);
      if (isFree) this.usage = { tokens: NO_TOKENS, cost: { usd: 0, isExact: true } };
      return isFree;
    }
    const priced = used.map((use) => this.priced(use, request === undefined));
    // The first request is the hat's own; a subagent or a router may use another model.
    const [main] = priced.toSorted((a, b) => b.usd - a.usd);
    if (request === undefined || this.byRequest.size === 0) this.model = main?.model;
    if (request === undefined) this.replaceWithSum(priced);
    else this.byRequest.set(request, priced);
    const all = [...this.closed, ...this.resumed, ...[...this.byRequest.values()].flat()];
    const { tokens, usd } = sumOf(all);
    const isExact = all.every((use) => use.isExact);
    // A model has one name, whichever CLI ran it.
    this.usage = { model: this.model?.replace(/^[\w.-]+\//, ''), tokens, cost: { usd, isExact } };
    return true;
  }

  /** A process that was ended may not have saved its share, so a sum holds it only if it is that large. */
  private replaceWithSum(uses: Priced[]): void {
    this.byRequest.delete(undefined);
    const known = sumOf([...this.resumed, ...[...this.byRequest.values()].flat()]);
    this.byRequest.clear();
    this.byRequest.set(undefined, uses);
    const told = sumOf(uses);
    if (!this.isCumulative || told.usd * ROUNDING < known.usd) return;
    // Claude Code's dollars are the session's, but its tokens are the process's.
    const tokens = { ...NO_TOKENS };
    for (const kind of TOKEN_KINDS)
      tokens[kind] = Math.max(0, known.tokens[kind] - told.tokens[kind]);
    this.resumed = [];
    this.byRequest.set(undefined, [...uses, { tokens, usd: 0, isExact: true }]);
  }

  /** A CLI says $0 for a subscription, and for a model that it has no price of. */
  private priced({ model = this.model, tokens, usd }: ModelUse, isSum: boolean): Priced {
    if (usd) return { model, tokens, usd, isExact: true };
    return { model, tokens, usd: this.price({ model, tokens }, { isSum }).usd, isExact: false };
  }
}
