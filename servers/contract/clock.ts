/** A moment on both clocks. The wall clock can be set back, and the monotonic one stands still in a sleep. */
export interface Instant {
  wall: number;
  monotonic: number;
}

export const instant = (): Instant => ({ wall: Date.now(), monotonic: performance.now() });

/** In milliseconds, by whichever clock has gone further. */
export const ageOf = ({ wall, monotonic }: Instant): number =>
  Math.max(Date.now() - wall, performance.now() - monotonic);

/** The part of an age for which the computer was awake. */
export const awakeSince = ({ monotonic }: Instant): number => performance.now() - monotonic;
