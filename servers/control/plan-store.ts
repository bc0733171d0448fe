import { randomBytes } from 'node:crypto';
import { type Instant, instant } from '../contract/clock.ts';
import type { Plan, SpeedMode } from '../contract/console.ts';
import { Refusal } from '../contract/refusal.ts';

/** A count of offers, and of the points of their trajectories. 256,000 points take about 40 MB. */
const EACH_OWNER = { offers: 64, points: 65_000 };
const ALL_CLIENTS = { offers: 512, points: 256_000 };

/** Whoever asked for a preview. Each client's connection has its own. */
export interface Owner {
  /** The host's key for the client. A server that all clients share has none. */
  client?: string;
}
export const OPERATOR: Owner = {};

/** Work that goes along with a plan's run. */
export interface Escort {
  began(): void;
  /** After each step. The next waits for it, and the run fails if it rejects. */
  rested(): Promise<void>;
  /** With why, unless the run succeeded. Never rejects. */
  ended(why?: string): Promise<void>;
}

export interface PlanOffer {
  plan: Plan;
  /** What it is for, if an operator asked for it. */
  purpose?: string;
  escort?: Escort;
  /** The plan's frame, as a data URL. */
  image?: Promise<string | undefined>;
  /** Refuses if the table no longer looks as it did in the frame that the plan aims by. */
  confirm?: () => Promise<void>;
}

export type Offer = PlanOffer | { mode: SpeedMode } | { limp: true };

export interface OpenOffer {
  digest: string;
  offer: Offer;
  owner: Owner;
  since: Instant;
  points: number;
}

const pointsIn = (offer: Offer) =>
  ('plan' in offer ? offer.plan.steps : []).reduce(
    (sum, step) => sum + (step.kind === 'move' ? step.trajectory.points.length : 0),
    0,
  );

const fits = (entries: OpenOffer[], most: typeof EACH_OWNER) =>
  entries.length <= most.offers && entries.reduce((sum, { points }) => sum + points, 0) <= most.points;

/** What has been previewed, and may run once. */
export class PlanStore {
  private readonly open = new Map<string, OpenOffer>();

  constructor(private readonly onwithdrawn: (digests: string[], why: string) => void) {}

  get digests(): string[] {
    return [...this.open.keys()];
  }

  /** Makes room only among the owner's own offers, oldest first. The operator's room is apart from the clients'. */
  add(offer: Offer, owner: Owner): string {
    // It names this very object, which never changes. Hashing a long plan would only hold up Stop.
    const digest = randomBytes(32).toString('hex');
    const added = { digest, offer, owner, since: instant(), points: pointsIn(offer) };
    const all = [...this.open.values(), added];
    const own = all.filter((entry) => entry.owner === owner);
    const others = owner === OPERATOR ? [] : all.filter((entry) => entry.owner !== owner && entry.owner !== OPERATOR);
    while (own.length && !(fits(own, EACH_OWNER) && fits([...others, ...own], ALL_CLIENTS))) own.shift();
    if (!own.length)
      throw new Refusal('busy', 'Other clients have too many plans waiting.', 'Ask again once the arm has moved.');
    this.withdraw((entry) =>
      entry.owner === owner && !own.includes(entry) ? 'Too many newer plans were asked for.' : undefined,
    );
    this.open.set(digest, added);
    return digest;
  }

  planned(digest: string): PlanOffer | undefined {
    const offer = this.open.get(digest)?.offer;
    return offer && 'plan' in offer ? offer : undefined;
  }

  isLimp(digest: string): boolean {
    return 'limp' in (this.open.get(digest)?.offer ?? {});
  }

  take(digest: string): OpenOffer | undefined {
    const found = this.open.get(digest);
    this.open.delete(digest);
    return found;
  }

  /** Withdraws each offer that `reasonFor` has a reason for. */
  withdraw(reasonFor: (entry: OpenOffer) => string | undefined): void {
    const byReason = new Map<string, string[]>();
    for (const entry of this.open.values()) {
      const why = reasonFor(entry);
      if (!why) continue;
      this.open.delete(entry.digest);
      byReason.set(why, [...(byReason.get(why) ?? []), entry.digest]);
    }
    for (const [why, digests] of byReason) this.onwithdrawn(digests, why);
  }
}
