/** Where an object could be set down, and which way round. The collision check has the last word on each. */
import { MathUtils, Vector2 } from 'three';
import type { Sighting } from '../contract/sighting.ts';

/** In metres: a tray's wall with a little air, and the least and the most that is worth having between two things. */
const WALL = 0.009;
const GAP = { least: 0.005, ample: 0.025 };
const GRID = 4;
const RINGS = 12;
const ORIGIN = new Vector2();

export type Footprint = Pick<Sighting, 'size' | 'yaw' | 'round'>;

export interface Spot {
  at: Vector2;
  /** How far the object is turned on the way there, in degrees. */
  turn: number;
}

const wrapped = (degrees: number) => MathUtils.euclideanModulo(degrees + 180, 360) - 180;

/** How far a footprint reaches from its middle, along a heading in radians. */
function reachOf({ size: [length, width], yaw, round }: Footprint, heading: number): number {
  const angle = heading - MathUtils.degToRad(yaw);
  return round ? length / 2 : (Math.abs(length * Math.cos(angle)) + Math.abs(width * Math.sin(angle))) / 2;
}

/** A lower bound on the gap between a footprint at a place and another object. */
function gapTo(own: Footprint, at: Vector2, other: Sighting): number {
  const apart = new Vector2().fromArray(other.position).sub(at);
  const sides = [own, other].flatMap(({ yaw }) => [yaw, yaw + 90].map(MathUtils.degToRad));
  const gaps = [apart.angle(), ...sides].map(
    (heading) =>
      Math.abs(apart.x * Math.cos(heading) + apart.y * Math.sin(heading)) -
      reachOf(own, heading) -
      reachOf(other, heading),
  );
  return Math.max(...gaps);
}

/**
 * The turns that give `yaw` if one is asked for, or else line a box up with its support, or else leave a box as it lies.
 * `easy` is the least work for the arm.
 */
export function turnsOf(held: Footprint, easy: number, yaw: number | undefined, support?: Sighting): number[] {
  const isSquare = Math.abs(held.size[0] - held.size[1]) < GAP.least;
  const aim = yaw ?? (held.round || !support || support.round ? undefined : support.yaw);
  const stride = aim === undefined ? 45 : yaw === undefined || isSquare ? 90 : 180;
  const best = aim === undefined && !held.round ? 0 : easy;
  const first = aim === undefined ? best : aim - held.yaw;
  const costOf = (turn: number) => Math.abs(wrapped(turn - best)) + (best === easy || turn % 90 === 0 ? 0 : 180);
  return Array.from({ length: 360 / stride }, (_, i) => wrapped(first + i * stride)).sort(
    (a, b) => costOf(a) - costOf(b),
  );
}

/** Roomy places first, and among those the one with the least `cost`. */
function ranked(spots: Spot[], held: Footprint, others: Sighting[], cost: (at: Vector2) => number): Spot[] {
  return spots
    .map((spot, order) => {
      const turned = { ...held, yaw: held.yaw + spot.turn };
      const gap = Math.min(GAP.ample, ...others.map((other) => gapTo(turned, spot.at, other)));
      return { spot, gap, score: cost(spot.at) - 10 * gap + order * 1e-6 };
    })
    .filter(({ gap }) => gap >= GAP.least)
    .sort((a, b) => a.score - b.score)
    .map(({ spot }) => spot);
}

/** In the middle of a tray, unless `more` things are to follow, which then need the rest of it. */
export function spotsIn(tray: Sighting, held: Footprint, turns: number[], others: Sighting[], more: number): Spot[] {
  const [middle, yaw] = [new Vector2().fromArray(tray.position), MathUtils.degToRad(tray.yaw)];
  const steps = Array.from({ length: 2 * GRID + 1 }, (_, i) => i / GRID - 1);
  const spots = turns.flatMap((turn) => {
    const turned = { ...held, yaw: held.yaw + turn };
    const [x = 0, y = 0] = [0, 1].map(
      (axis) => (tray.size[axis] as number) / 2 - WALL - reachOf(turned, yaw + (axis * Math.PI) / 2),
    );
    if (x < 0 || y < 0) return [];
    return steps.flatMap((u) =>
      steps.map((v) => ({ turn, at: new Vector2(u * x, v * y).rotateAround(ORIGIN, yaw).add(middle) })),
    );
  });
  // One more goes at the other end. More than that go in the corners.
  const longer = new Vector2(...(tray.size[0] >= tray.size[1] ? [1, 0] : [0, 1])).rotateAround(ORIGIN, yaw);
  const end = middle.clone().addScaledVector(longer, Math.max(tray.size[0], tray.size[1]) / 4);
  return ranked(spots, held, others, (at) => (more > 1 ? -at.distanceTo(middle) : at.distanceTo(more ? end : middle)));
}

/** On the table, as near `below` as there is room. */
export function spotsAround(below: Vector2, held: Footprint, turns: number[], others: Sighting[]): Spot[] {
  const stride = Math.max(held.size[0], held.size[1]) / 2 + GAP.ample;
  const places = Array.from({ length: RINGS }, (_, ring) =>
    Array.from({ length: 8 * ring || 1 }, (_, i) =>
      new Vector2(ring * stride, 0).rotateAround(ORIGIN, (i * Math.PI) / (4 * ring || 1)).add(below),
    ),
  ).flat();
  return ranked(
    turns.slice(0, 3).flatMap((turn) => places.map((at) => ({ at, turn }))),
    held,
    others,
    (at) => at.distanceTo(below),
  );
}
