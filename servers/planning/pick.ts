/** Opens as far as needed, goes to an object, grips it and lifts it. */

import { MathUtils, Matrix4, Vector3 } from 'three';
import type { Snapshot } from '../contract/console.ts';
import type { PickGoal } from '../contract/goals.ts';
import type { Pose, Vec3 } from '../contract/model.ts';
import { mm } from '../contract/numbers.ts';
import { movedTo } from '../contract/playback.ts';
import { Refusal } from '../contract/refusal.ts';
import type { Sighting } from '../contract/sighting.ts';
import { bodyAt } from '../model/scene.ts';
import { FINGER_ROOM, type Grasp, graspsOf, narrowestSpan } from './grasps.ts';
import { gently, type Handling, movedBy, notInScene, sightingOf, told } from './handling.ts';
import { backedOff } from './line.ts';
import { firstOf, type Option, type Planned, Setbacks, type Situation } from './planned.ts';
import { requireMetres } from './reach.ts';
import type { Pace } from './timing.ts';

/** In metres, beside each finger: the usual, for a tight place, and for a jaw that slants. */
const ROOMS = [0.01, FINGER_ROOM, 0.018];
/** As a share of the arm's reach. */
const LIFT = 0.04;
/** In metres: the least lift, and half the height of an object that was not seen. */
const NEAR = 0.02;
/** Fingers that are wider than needed by less than this are left as they are. */
const SAME_WIDTH = 0.002;
/** More grasps that differ only in heading would keep a place that needs another slant waiting. */
const MOST_OF_A_STYLE = 2;
/** Between a fixed jaw and the object, before the other jaw closes. */
const JAW_GAP = 0.0003;

const distanceOutside = ({ position, size }: Sighting, point: Vec3) =>
  new Vector3(...point).distanceTo(new Vector3(...position)) - Math.hypot(...size) / 2;

/** What the camera saw at a position. Where it saw nothing, something as wide as the gripper can take. */
function objectAt(handling: Handling, { sightings }: Situation, position: Vec3): Sighting {
  requireMetres(handling.moves.chain, position);
  const distanceTo = (one: Sighting) => new Vector3(...position).distanceTo(new Vector3(...one.position));
  const [seen] = sightings
    .filter((one) => !(one.hollow && !one.round) && distanceOutside(one, position) < NEAR / 2)
    .sort((a, b) => distanceTo(a) - distanceTo(b));
  const { maxGrip, stroke } = handling.grips.gripper;
  const [width, height] = [Math.min(maxGrip, stroke - 2 * FINGER_ROOM), 2 * NEAR];
  const size: Vec3 = [width, width, height];
  return (
    seen ?? {
      id: '',
      label: 'object',
      position,
      size,
      yaw: 0,
      top: position[2] + height / 2,
      round: true,
      hollow: false,
    }
  );
}

function requirePickable(handling: Handling, { state, sightings }: Situation, object: Sighting): void {
  const { maxGrip, sides } = handling.grips.gripper;
  if (!sides[0].length)
    throw new Refusal('limit_exceeded', "The gripper's fingers are not in the model.", 'Use move_to and grasp.');
  if (state.holding !== null || handling.occasion.gripping)
    throw new Refusal('limit_exceeded', 'The gripper already holds something.', 'Place it first.');
  if (narrowestSpan(object) > maxGrip)
    throw new Refusal(
      'limit_exceeded',
      `The ${object.label} is ${mm(narrowestSpan(object))} mm wide, and the gripper takes ${mm(maxGrip)} mm.`,
      'Leave it.',
    );
  const rider = sightings.find(
    ({ position: [x, y], top, size }) =>
      Math.abs(top - size[2] - object.top) < FINGER_ROOM &&
      Math.hypot(x - object.position[0], y - object.position[1]) < Math.max(object.size[0], object.size[1]) / 2,
  );
  if (rider)
    throw new Refusal('collision', `The ${rider.label} stands on the ${object.label}.`, `Move ${rider.id} first.`);
  if (!object.id || bodyAt(handling.scene.model, state, object) !== undefined) return;
  if (handling.fixtureAt(object) === undefined) throw notInScene(object);
  throw new Refusal('limit_exceeded', `The ${object.label} is fixed in place.`, 'Leave it.');
}

/** Otherwise the moving jaw would shove the object across to the fixed one, and rock what it stands on. */
function closeUp(handling: Handling, { step: { end } }: Planned, body: number, pace: Pace): Planned {
  const against = handling.toolAt(end.joints).multiply(new Matrix4().makeTranslation(FINGER_ROOM - JAW_GAP, 0, 0));
  return handling.along(end, handling.lineTo(end.joints, against), pace, 'Bring the fixed jaw up to it', [body]);
}

/** From the start of the approach to the end of the lift. */
function takeHold(
  handling: Handling,
  open: Snapshot,
  joints: number[],
  grasp: Grasp,
  goal: PickGoal,
  object: Sighting,
): Planned[] {
  const { moves, grips, scene, occasion } = handling;
  const pace = moves.paceOf(goal, occasion);
  const inward = handling.lineTo(joints, backedOff(grasp.frame, grasp.approach + handling.stray)).reverse();
  const start = movedTo(scene.model.robot, open, inward[0] as number[]);
  const approach = handling.along(
    start,
    inward,
    gently(pace),
    `Reach ${grasp.tilt < Math.PI / 4 ? 'down' : 'across'} to the ${object.label}`,
  );
  const body = object.id ? bodyAt(scene.model, open, object) : undefined;
  const reach =
    grips.gripper.fixedJaw && body !== undefined ? [approach, closeUp(handling, approach, body, pace)] : [approach];
  const { end } = (reach.at(-1) as Planned).step;
  const grip = handling.grip(end, { kind: 'grasp', force: goal.force });
  const { holding } = grip.step.end;
  if (holding === null || (object.id && holding !== body))
    throw new Refusal('collision', `The fingers would not get hold of the ${object.label}.`);
  const height = MathUtils.clamp(LIFT * moves.chain.reach, NEAR, 0.06) + handling.stray;
  const upward = handling.lineTo(end.joints, movedBy(handling.toolAt(end.joints), new Vector3(0, 0, height)));
  return [...reach, grip, handling.along(grip.step.end, upward, pace, `Lift it ${mm(height)} mm`)];
}

/** Each way to pick the object up, the best first. It throws if there is none. */
export function* picks(handling: Handling, from: Situation, goal: PickGoal): Generator<Option> {
  const { moves, grips, occasion } = handling;
  const { state } = from;
  const object = goal.position ? objectAt(handling, from, goal.position) : sightingOf(from, goal.object as string);
  requirePickable(handling, from, object);
  const pace = moves.paceOf(goal, occasion);
  const setbacks = new Setbacks();
  const offered: string[] = [];

  const goTo = (approach: Planned, width: number): Planned[] => {
    const target = approach.step.kind === 'move' ? approach.step.trajectory.points.slice(0, 1) : [];
    const travel = (start: Snapshot) =>
      told(moves.route(start, target, { pace, briefly: true }, occasion), `Go to the ${object.label}`);
    const set = (start: Snapshot) =>
      told(handling.grip(start, { kind: 'width', width, force: goal.force }), `Set the gripper to ${mm(width)} mm`);
    if (width === state.width) return [travel(state)];
    // Fingers that are among things must leave them before they can move.
    const early = new Setbacks().attempt(0, () => set(state));
    if (early?.step.end.width === width && early.step.end.holding === null) return [early, travel(early.step.end)];
    const way = travel(state);
    return [way, set(way.step.end)];
  };

  const aim = handling.isPlanar ? handling.turnIntoPlane.bind(handling) : undefined;
  for (const grasp of graspsOf(object, grips.gripper, handling.toolAt(state.joints), aim)) {
    if (!occasion.goesOn()) break;
    if (offered.filter((style) => style === grasp.style).length >= MOST_OF_A_STYLE) continue;
    const widths = handling
      .widthsAround(grasp.width, ROOMS)
      .map((width) => (Math.abs(width - state.width) < SAME_WIDTH ? state.width : width));
    const steps = firstOf(widths, (width) => {
      const open = { ...state, width };
      // The table rules out most slants on anything low, and is never the reason to give.
      if (grasp.tilt && handling.collisions.handAt(open, grasp.frame)?.pair.other.kind === 'table') return undefined;
      const postures = setbacks.attempt(1, () => handling.postures(open, grasp.frame));
      return firstOf(postures ?? [], (joints) => {
        const hold = setbacks.attempt(2, () => takeHold(handling, open, joints, grasp, goal, object));
        return hold && setbacks.attempt(3, () => [...goTo(hold[0] as Planned, width), ...hold]);
      });
    });
    if (!steps) continue;
    offered.push(grasp.style);
    const { step } = steps.at(-1) as Planned;
    const placeIn = ({ objects }: Snapshot) => new Vector3(...(objects[step.end.holding as number] as Pose).position);
    const shift = placeIn(step.end).sub(placeIn(state));
    const position = shift.add(new Vector3(...object.position)).toArray();
    if (object.id) step.moved = { id: object.id, position, yaw: object.yaw };
    const after = { state: step.end, sightings: from.sightings, heldId: object.id || undefined };
    yield {
      label: `Pick up the ${object.id ? object.label : handling.scene.model.objects[step.end.holding ?? -1]?.name}`,
      steps,
      after,
    };
  }
  if (offered.length) return;
  const {
    code = 'unreachable',
    fact = occasion.goesOn() ? 'It is too wide for the fingers to get around.' : 'The search ran out of time.',
  } = setbacks.refusal ?? {};
  const culprit = handling.culpritOf(setbacks.refusal, from);
  const advice =
    code === 'limit_exceeded'
      ? setbacks.refusal?.advice
      : culprit && culprit !== object.id
        ? `Move ${culprit} first.`
        : `Ask the user to move it ${code === 'unreachable' ? 'within reach' : 'into the open'}.`;
  throw new Refusal(code, `No way was found to pick up the ${object.label}. ${fact}`, advice);
}
