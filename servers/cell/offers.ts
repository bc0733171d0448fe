import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { Plan, SpeedMode } from '../contract/console.ts';

const KEPT = 256;
/** Of all their trajectories together: about 40 MB. */
const POINTS_KEPT = 256_000;
const STALE_KEPT = 32;

export interface PlanOffer {
  plan: Plan;
  /** What it is for, if an operator asked for it. */
  purpose?: string;
  /** The plan's frame, as a data URL. */
  image?: Promise<string | undefined>;
}

export type Offer = PlanOffer | { mode: SpeedMode };

const pointsIn = (offer: Offer) =>
  ('plan' in offer ? offer.plan.steps : []).reduce(
    (sum, step) => sum + (step.kind === 'move' ? step.trajectory.points.length : 0),
    1,
  );

/** What has been previewed, and may run once. */
export class Offers {
  /** The digests of the latest to be withdrawn. */
  stale: string[] = [];
  private readonly open = new LRUCache<string, { offer: Offer; since: number }>({
    max: KEPT,
    maxSize: POINTS_KEPT,
    sizeCalculation: ({ offer }) => pointsIn(offer),
    dispose: (_entry, digest, why) => why === 'evict' && this.noteStale(digest),
  });

  add(offer: Offer): string {
    // It names this very object, which never changes. Hashing a long plan would only hold up Stop.
    const digest = randomBytes(32).toString('hex');
    this.open.set(digest, { offer, since: performance.now() });
    return digest;
  }

  planned(digest: string): PlanOffer | undefined {
    const offer = this.open.peek(digest)?.offer;
    return offer && 'plan' in offer ? offer : undefined;
  }

  take(digest: string): { offer: Offer; waitedMs: number } | undefined {
    const found = this.open.get(digest);
    this.open.delete(digest);
    return found && { offer: found.offer, waitedMs: performance.now() - found.since };
  }

  withdraw(which: (offer: Offer) => boolean): void {
    for (const [digest, { offer }] of [...this.open.entries()].reverse()) {
      if (!which(offer)) continue;
      this.open.delete(digest);
      this.noteStale(digest);
    }
  }

  private noteStale(digest: string): void {
    this.stale = [...this.stale.slice(1 - STALE_KEPT), digest];
  }
}
