/** Finds where a camera is, and its focal length if that is unknown, from points whose pixels are known. */
import { Matrix4, Quaternion, Ray, Vector3 } from 'three';
import type { Vec3 } from '../contract/model.ts';
import { quaternionOf } from '../contract/rotation.ts';
import type { Intrinsics } from '../contract/settings/camera.ts';
import { Gram } from '../planning/gram.ts';

export const MIN_POINTS = 6;
/** Points must reach this far off any line, and to find a focal length off any plane, in metres. */
const MIN_SPREAD = 0.05;
const ITERATIONS = 40;
/** The focal lengths that are tried, in widths of the image. */
const FOCAL = { least: 0.3, most: 5, rounds: 24 };
const QUARTERS = [0, 1, 2, 3].map((quarter) => (quarter * Math.PI) / 2);
const AXES = [new Vector3(1, 0, 0), new Vector3(0, 1, 0), new Vector3(0, 0, 1)];

export interface TouchedPoint {
  position: Vec3;
  pixel: [number, number];
}

interface Fit {
  intrinsics: Intrinsics;
  eye: Vector3;
  turn: Quaternion;
  cost: number;
}

const rayOf = ({ fx, fy, cx, cy }: Intrinsics, turn: Quaternion, [u, v]: TouchedPoint['pixel']) =>
  new Vector3((u - cx) / fx, (v - cy) / fy, 1).normalize().applyQuaternion(turn);

/** Gauss-Newton on the differences between where each pixel looks and where its point lies. */
function refine(sightings: TouchedPoint[], intrinsics: Intrinsics, from: Pick<Fit, 'eye' | 'turn'>): Fit {
  const [eye, turn, gram] = [from.eye.clone(), from.turn.clone(), new Gram()];
  let cost = 0;
  for (let round = 0; round < ITERATIONS; round++) {
    const [rows, step] = [[] as number[], new Float64Array(6)];
    cost = 0;
    for (const { position, pixel } of sightings) {
      const ray = rayOf(intrinsics, turn, pixel);
      const way = new Vector3(...position).sub(eye);
      const distance = way.length();
      way.normalize();
      for (const axis of AXES) {
        const miss = way.dot(axis) - ray.dot(axis);
        const row = [...axis.clone().projectOnPlane(way).divideScalar(distance), ...ray.clone().cross(axis)];
        for (const [index, slope] of row.entries()) step[index] = (step[index] as number) + slope * miss;
        rows.push(...row);
        cost += miss ** 2;
      }
    }
    gram.factor(Float64Array.from(rows), 1e-9 + cost / 10);
    gram.solve(step);
    const spin = new Vector3().fromArray(step, 3);
    eye.add(new Vector3().fromArray(step));
    turn.premultiply(new Quaternion().setFromAxisAngle(spin.clone().normalize(), spin.length()));
  }
  return { intrinsics, eye, turn, cost };
}

/** Starts from a metre away on every side. */
function fitPose(sightings: TouchedPoint[], intrinsics: Intrinsics): Fit {
  const middle = sightings
    .reduce((sum, { position }) => sum.add(new Vector3(...position)), new Vector3())
    .divideScalar(sightings.length);
  const turns = QUARTERS.flatMap((roll) => QUARTERS.map((yaw) => quaternionOf([roll + Math.PI / 4, 0, yaw])));
  return turns
    .map((turn) =>
      refine(sightings, intrinsics, { turn, eye: new Vector3(0, 0, -1).applyQuaternion(turn).add(middle) }),
    )
    .reduce((best, each) => (each.cost < best.cost ? each : best));
}

/** A ternary search, which compares in pixels, since a longer lens makes every angle smaller. */
function fitFocal(sightings: TouchedPoint[], from: Fit): Fit {
  const withFocal = (focal: number) => refine(sightings, { ...from.intrinsics, fx: focal, fy: focal }, from);
  const costOf = (focal: number) => withFocal(focal).cost * focal ** 2;
  let [low, high] = [FOCAL.least * from.intrinsics.width, FOCAL.most * from.intrinsics.width];
  for (let round = 0; round < FOCAL.rounds; round++) {
    const third = Math.cbrt(high / low);
    if (costOf(low * third) < costOf(high / third)) high /= third;
    else low *= third;
  }
  return withFocal(low);
}

/** How far the points reach along a first direction, off that line, and off that plane. */
function spreadOf(sightings: TouchedPoint[]): number[] {
  const origin = new Vector3(...(sightings[0] as TouchedPoint).position);
  const offsets = sightings.map(({ position }) => new Vector3(...position).sub(origin));
  return AXES.map(() => {
    const longest = offsets.reduce((most, each) => (each.length() > most.length() ? each : most)).clone();
    for (const offset of offsets) offset.projectOnPlane(longest);
    return longest.length();
  });
}

/** Each of `errors` is how far a point is from its ray, in metres, under a calibration made without that point. */
export function calibrate(
  sightings: TouchedPoint[],
  image: { width: number; height: number; intrinsics?: Intrinsics },
) {
  const { width, height, intrinsics: known } = image;
  if (sightings.length < MIN_POINTS) throw new Error(`Calibration takes at least ${MIN_POINTS} points.`);
  const [, offLine = 0, offPlane = 0] = spreadOf(sightings);
  if (offLine < MIN_SPREAD) throw new Error('The points lie along one line. Spread them over the image.');
  if (!known && offPlane < MIN_SPREAD)
    throw new Error(
      'The points lie in one plane, which does not show the focal length. Take some 10 cm or more higher.',
    );
  const guess = { width, height, fx: width, fy: width, cx: (width - 1) / 2, cy: (height - 1) / 2 };
  const improve = (some: TouchedPoint[], from: Fit) => (known ? refine(some, known, from) : fitFocal(some, from));
  const fit = improve(sightings, fitPose(sightings, known ?? guess));
  const errors = sightings.map(({ position, pixel }, index) => {
    const { eye, turn, intrinsics } = improve(sightings.toSpliced(index, 1), fit);
    return new Ray(eye, rayOf(intrinsics, turn, pixel)).distanceToPoint(new Vector3(...position));
  });
  return {
    intrinsics: fit.intrinsics,
    pose: new Matrix4().makeRotationFromQuaternion(fit.turn).setPosition(fit.eye),
    errors,
  };
}
