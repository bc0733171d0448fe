/** When the force on the arm, or its distance from its path, is too much. */

import { RADIANS_PER_DEGREE } from '../contract/joints.ts';
import type { CellModel } from '../contract/model.ts';
import { mm } from '../contract/numbers.ts';
import type { Limits } from '../contract/settings/cell.ts';
import type { Measurement } from '../drivers/driver.ts';

/** Less than this many newtons may be a sensor's drift. */
const TOUCH = 15;
const GRAVITY = 9.81;
/** How far a load that is being relieved may swing back up. */
const RIPPLE = 1.1;

/** Whether the arm bears more force than the weight of what it holds. */
export function isPressing({ objects }: CellModel, limits: Limits, { force, holding, gripping }: Measurement): boolean {
  const mass = objects[holding ?? -1]?.mass ?? (gripping ? limits.max_payload : 0);
  return force > Math.min(TOUCH + mass * GRAVITY, limits.max_contact_force);
}

/** Watches one move. */
export class ContactGuard {
  private force: number;
  private trackingError: number;

  /** An arm that starts beyond a limit, as `from` shows, may move for as long as that gets no worse than its best so far. */
  constructor(
    private readonly limits: Limits,
    from?: Measurement,
  ) {
    this.force = from?.force ?? 0;
    this.trackingError = from?.trackingError ?? 0;
  }

  dangerIn({ force, trackingError, stray = 0 }: Measurement): string | undefined {
    const { max_contact_force, max_tracking_error, max_stray } = this.limits;
    if (force > Math.max(max_contact_force, this.force * RIPPLE))
      return `the arm met a force of ${Math.round(force)} N`;
    if (trackingError > Math.max(max_tracking_error * RADIANS_PER_DEGREE, this.trackingError * RIPPLE))
      return `the arm strayed ${(trackingError / RADIANS_PER_DEGREE).toFixed(1)}° from its path`;
    if (stray > max_stray) return `the arm strayed ${mm(stray)} mm from its path`;
    this.force = Math.min(this.force, force);
    this.trackingError = Math.min(this.trackingError, trackingError);
    return undefined;
  }
}
