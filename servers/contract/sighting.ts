import type { Vec3 } from './model.ts';

/** An object as a camera measured it: all that `pick` and `place` know of it. Metres and degrees. */
export interface Sighting {
  /** Names the same object from frame to frame. */
  id: string;
  label: string;
  /** Of its middle. */
  position: Vec3;
  /** Along its own axes, which are the base's turned by `yaw`. */
  size: Vec3;
  yaw: number;
  /** The height of its highest point. */
  top: number;
  /** Whether its outline from above is a circle, and not a rectangle. */
  round: boolean;
  /** Whether it is open at the top, as a cup or a tray is. */
  hollow: boolean;
  /** What it stands on or in: `table`, or an id. Missing if it is held, or that was not seen. */
  on?: string;
  /** Whether its height is only a guess, from a camera without depth. */
  guessed?: boolean;
}
