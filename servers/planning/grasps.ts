/** Ways to take hold of an object, from its shape as seen and the gripper's own. */
import { MathUtils, Matrix4, Vector3 } from 'three';
import type { Gripper } from '../contract/model.ts';
import type { Sighting } from '../contract/sighting.ts';
import { turnBetween } from './reach.ts';

/** In degrees from straight down: from above first, and from the side last. */
const TILTS = [0, 40, 75, 90];
const HEADINGS_ON_A_CIRCLE = 12;
/** In metres: how far below its top an object is gripped at most, and how high the fingertips stay above what it stands on. */
const MAX_DEPTH = 0.03;
const TIP_ROOM = 0.005;
/** The least room beside the object for each finger, which is also what a fixed jaw is given. */
export const FINGER_ROOM = 0.005;
/** How far clear of the object the fingertips start, and end. */
const STAND_OFF = 0.015;

export interface Grasp {
  /** The tool's frame as it grips. */
  frame: Matrix4;
  /** Of the object, between the fingers. */
  width: number;
  /** How far back along its own z the tool starts. */
  approach: number;
  fromAbove: boolean;
}

/** The widths of an object across each way that it can be gripped, by the heading of the closing axis in degrees. */
function spansOf({ round, size: [length, width], yaw }: Sighting) {
  const count = round ? HEADINGS_ON_A_CIRCLE : 4;
  return Array.from({ length: count }, (_, i) => ({
    heading: (round ? 0 : yaw) + (360 * i) / count,
    width: round ? Math.max(length, width) : i % 2 ? width : length,
    across: round ? Math.max(length, width) : i % 2 ? length : width,
  }));
}

export const narrowestSpan = (object: Sighting): number => Math.min(...spansOf(object).map(({ width }) => width));

/** Best first: from above, deep, and with the least turn from `tool`. */
export function graspsOf(object: Sighting, { maxGrip, stroke, pad, tips, fixedJaw }: Gripper, tool: Matrix4): Grasp[] {
  const {
    position: [x, y],
    size: [, , height],
    top,
  } = object;
  const spans = spansOf(object).filter(({ width }) => width <= Math.min(maxGrip, stroke - 1.5 * FINGER_ROOM));
  const lowest = top - height + tips + TIP_ROOM;
  const deepest = Math.min(MAX_DEPTH, height / 2, 2.5 * tips + TIP_ROOM);
  return TILTS.map(MathUtils.degToRad).flatMap((tilt) =>
    [...new Set([deepest, deepest / 2].map((depth) => Math.max(top - depth, lowest)))].flatMap((z) =>
      spans
        .flatMap(({ heading, width, across }) =>
          (tilt ? [tilt, -tilt] : [0]).map((lean): Grasp => {
            const frame = new Matrix4()
              .makeRotationZ(MathUtils.degToRad(heading))
              .multiply(new Matrix4().makeRotationX(Math.PI + lean))
              .setPosition(x, y, z);
            const aside = new Vector3(fixedJaw ? width / 2 + FINGER_ROOM : 0, 0, 0);
            frame.multiply(new Matrix4().setPosition(aside.add(new Vector3(...pad)).negate()));
            const inside = Math.min((top - z) / Math.cos(tilt), across / 2 / Math.sin(tilt));
            return { frame, width, approach: Math.max(inside, 0) + tips + STAND_OFF, fromAbove: tilt < Math.PI / 4 };
          }),
        )
        .sort((a, b) => turnBetween(a.frame, tool) - turnBetween(b.frame, tool)),
    ),
  );
}
