/** A straight move that is meant to touch things: to push them along, or to press on them. */
import { Vector3 } from 'three';
import type { Snapshot } from '../contract/console.ts';
import { positionOf } from '../contract/frames.ts';
import { TOUCH_SPEED, type Touch, touchSpeedIn } from '../contract/goals.ts';
import { mm } from '../contract/numbers.ts';
import { movedTo } from '../contract/playback.ts';
import { Refusal } from '../contract/refusal.ts';
import { along } from '../contract/trajectory.ts';
import { bodyAt } from '../model/scene.ts';
import { refusalFor } from './collision-words.ts';
import { curveThrough } from './curve.ts';
import { type Handling, notInScene, sightingOf } from './handling.ts';
import { MARGIN } from './pairs.ts';
import type { Option, Situation } from './planned.ts';
import type { Part } from './space.ts';

const DEFAULT_FORCE = 20;
/** How far past first contact a move may aim into something that cannot give way. */
const MAX_PRESS = 0.02;

export function touch(handling: Handling, from: Situation, goal: Touch): Option {
  const { scene, moves, collisions, occasion } = handling;
  const { model, limits } = scene;
  const { state } = from;
  if (occasion.numb)
    throw new Refusal('limit_exceeded', 'This arm measures no force, so it may not touch things.', 'Leave out touch.');
  const seen = goal.objects.map((id) => sightingOf(from, id));
  const loose = seen.map((one) => bodyAt(model, state, one));
  const fixed = seen.map((one, i) => (loose[i] === undefined ? handling.fixtureAt(one) : undefined));
  for (const [i, one] of seen.entries()) if (loose[i] === undefined && fixed[i] === undefined) throw notInScene(one);
  const touched = { objects: loose.flatMap((index) => index ?? []), fixtures: fixed.flatMap((index) => index ?? []) };

  const isFragile = [
    ...touched.objects.map((i) => model.objects[i]),
    ...touched.fixtures.map((i) => model.fixtures[i]),
  ].some((body) => body?.fragile);
  const most = Math.min(
    0.8 * limits.max_contact_force,
    isFragile ? limits.max_fragile_force : Number.POSITIVE_INFINITY,
  );
  const { force = Math.min(DEFAULT_FORCE, most), speed = touchSpeedIn(limits) } = goal;
  if (!(force >= 1 && force <= most)) throw new Refusal('limit_exceeded', `Give a force from 1 to ${most} N.`);
  if (speed > TOUCH_SPEED.most)
    throw new Refusal('limit_exceeded', `A move that touches goes at ${TOUCH_SPEED.most} m/s at most.`);

  const path = moves.line(state, { ...goal, kind: 'pose' });
  const names = seen.map(({ label }) => `the ${label}`).join(' and ');
  const how = `in a straight line, where it may touch ${names}, and stop if it meets ${force} N`;
  const planned = moves.follow(state, curveThrough(path), moves.paceOf({ speed }, occasion), how, touched);
  const { step } = planned;
  if (step.kind !== 'move') throw new Error('A move was planned as a grip.');
  step.touch = { ...touched, force };

  const first = collisions.move(state, path);
  if ('collision' in first) {
    const at = first.collision.time * (path.length - 1);
    const rest = [along(path, at), ...path.slice(Math.floor(at) + 1)];
    step.end =
      pushed(handling, movedTo(model.robot, state, rest[0] as number[]), rest, first.collision.pair.other) ?? step.end;
  }
  const sightings = from.sightings.filter((one) => !seen.includes(one) || loose[seen.indexOf(one)] === undefined);
  return { label: step.label, steps: [planned], after: { ...from, state: step.end, sightings } };
}

/** Where a loose object is expected to slide to, which must be clear too. Nothing, if it is pressed on and stays. */
function pushed(handling: Handling, contact: Snapshot, path: number[][], part: Part): Snapshot | undefined {
  const [start, end] = [path[0], path.at(-1)].map((joints) => positionOf(handling.toolAt(joints as number[]))) as [
    Vector3,
    Vector3,
  ];
  const way = end.sub(start);
  const depth = way.length() - MARGIN;
  if (part.kind !== 'object' || -way.z > Math.hypot(way.x, way.y)) {
    if (depth <= MAX_PRESS) return undefined;
    throw new Refusal(
      'collision',
      `The move goes ${mm(depth)} mm into the ${part.name}.`,
      `Aim at most ${mm(MAX_PRESS)} mm past its surface.`,
    );
  }
  const by = way.setZ(0).setLength(Math.max(way.length() - MARGIN, 0));
  const blocker = handling.collisions.slide(contact, part.index, by);
  if (blocker) throw refusalFor(blocker);
  const objects = contact.objects.map((pose, index) =>
    index === part.index
      ? {
          ...pose,
          position: by
            .clone()
            .add(new Vector3(...pose.position))
            .toArray(),
        }
      : pose,
  );
  return movedTo(handling.scene.model.robot, { ...contact, objects }, path.at(-1) as number[]);
}
