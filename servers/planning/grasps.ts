/** Ways to take hold of an object, from its shape as seen and the gripper's own. */
import { MathUtils, Matrix4, Vector3 } from 'three';
import type { Gripper } from '../contract/model.ts';
import { mm } from '../contract/numbers.ts';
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
/** In degrees: how far askew to a box's sides the fingers may close. They turn it square as they do. */
const MAX_SKEW = 8;

export interface Grasp {
  /** The tool's frame as it grips. */
  frame: Matrix4;
  /** Of the object, between the fingers. */
  width: number;
  /** How far back along its own z the tool starts. */
  approach: number;
  /** In radians from straight down. */
  tilt: number;
  /** The same for grasps that differ only in their heading. */
  style: string;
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

type Span = ReturnType<typeof spansOf>[number];

export const narrowestSpan = (object: Sighting): number => Math.min(...spansOf(object).map(({ width }) => width));

/** The heading at which the arm can take a slanted grasp, for an arm that has no choice of it. */
export type HeadingFinder = (frameAt: (heading: number) => Matrix4) => number | undefined;

/** Best first: from above, deep, and with the least turn from `tool`. */
export function* graspsOf(object: Sighting, gripper: Gripper, tool: Matrix4, aim?: HeadingFinder): Generator<Grasp> {
  const { maxGrip, stroke, pad, tips, fixedJaw } = gripper;
  const {
    position: [x, y],
    size: [, , height],
    top,
  } = object;
  const spans = spansOf(object).filter(({ width }) => width <= Math.min(maxGrip, stroke - 1.5 * FINGER_ROOM));
  const lowest = top - height + tips + TIP_ROOM;
  const deepest = Math.min(MAX_DEPTH, height / 2, 2.5 * tips + TIP_ROOM);
  const heights = new Set([deepest, deepest / 2].map((depth) => Math.max(top - depth, lowest)));

  const graspAt = (z: number, lean: number, { heading, width, across }: Span): Grasp => {
    const tilt = Math.abs(lean);
    const frame = new Matrix4()
      .makeRotationZ(MathUtils.degToRad(heading))
      .multiply(new Matrix4().makeRotationX(Math.PI + lean))
      .setPosition(x, y, z);
    const aside = new Vector3(fixedJaw ? width / 2 + FINGER_ROOM : 0, 0, 0);
    frame.multiply(new Matrix4().setPosition(aside.add(new Vector3(...pad)).negate()));
    const inside = Math.min((top - z) / Math.cos(tilt), across / 2 / Math.sin(tilt));
    const approach = Math.max(inside, 0) + tips + STAND_OFF;
    return { frame, width, approach, tilt, style: `${tilt} ${z} ${mm(width)}` };
  };

  const spansAt = (z: number, lean: number): Span[] => {
    if (!aim || !lean) return spans;
    return (object.round ? spans.slice(0, 1) : spans).flatMap((span) => {
      const heading = aim((one) => graspAt(z, lean, { ...span, heading: one }).frame);
      if (heading === undefined) return [];
      const skew = MathUtils.degToRad(object.round ? 0 : heading - span.heading);
      const width = span.width * Math.cos(skew) + span.across * Math.abs(Math.sin(skew));
      return Math.cos(skew) < Math.cos(MathUtils.degToRad(MAX_SKEW)) ? [] : { ...span, heading, width };
    });
  };

  for (const tilt of TILTS.map(MathUtils.degToRad))
    for (const z of heights)
      yield* (tilt ? [tilt, -tilt] : [0])
        .flatMap((lean) => spansAt(z, lean).map((span) => graspAt(z, lean, span)))
        .sort((a, b) => turnBetween(a.frame, tool) - turnBetween(b.frame, tool));
}
