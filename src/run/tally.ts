import { type Pricer, TOKEN_KINDS } from './prices.js';
import { type ModelUse, NO_TOKENS } from './readers/event.js';
import type { Usage } from '../history/run-record.js';

interface Priced extends ModelUse {
  usd: number;
  isExact: boolean;
}

/** Adds up what one run's CLI says that it has used. */
export class UsageTally {
  usage: Usage = {};
  private readonly byRequest = new Map<string | undefined, Priced[]>();

  /** `model` is for a CLI that names none. */
  constructor(
    private readonly price: Pricer,
    private model: string | undefined,
  ) {}

  /** Without a request, `uses` are the whole run's. True if they say anything. */
  add(uses: ModelUse[], request: string | undefined): boolean {
    const used = uses.filter(({ usd, tokens }) => usd || TOKEN_KINDS.some((kind) => tokens[kind]));
    if (used.length === 0) {
      // A run that was refused from the start has cost nothing, and its CLI says so.
      const isFree = this.byRequest.size === 0 && uses.some(({ usd }) => usd === 0);
      if (isFree) this.usage = { tokens: NO_TOKENS, cost: { usd: 0, isExact: true } };
      return isFree;
    }
    const priced = used.map((use) => this.priced(use, request === undefined));
    // The first request is the hat's own; a subagent or a router may use another model.
    const [main] = priced.toSorted((a, b) => b.usd - a.usd);
    if (request === undefined || this.byRequest.size === 0) this.model = main?.model;
    if (request === undefined) this.byRequest.clear();
    this.byRequest.set(request, priced);
    const all = [...this.byRequest.values()].flat();
    const tokens = { ...NO_TOKENS };
    for (const use of all) for (const kind of TOKEN_KINDS) tokens[kind] += use.tokens[kind];
    const usd = all.reduce((sum, use) => sum + use.usd, 0);
    const isExact = all.every((use) => use.isExact);
    // A model has one name, whichever CLI ran it.
    this.usage = { model: this.model?.replace(/^[\w.-]+\//, ''), tokens, cost: { usd, isExact } };
    return true;
  }

  /** A CLI says $0 for a subscription, and for a model that it has no price of. */
  private priced({ model = this.model, tokens, usd }: ModelUse, isSum: boolean): Priced {
    if (usd) return { model, tokens, usd, isExact: true };
    return { model, tokens, usd: this.price({ model, tokens }, { isSum }).usd, isExact: false };
  }
}
