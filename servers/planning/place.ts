/** Carries what is held to a place, sets it down, lets go and backs away. */
import { MathUtils, Matrix4, Vector2, Vector3 } from 'three';
import type { Snapshot } from '../contract/console.ts';
import { matrixOf, poseOf, positionOf } from '../contract/frames.ts';
import { type PlaceGoal, TABLE } from '../contract/goals.ts';
import type { Pose, SceneBody } from '../contract/model.ts';
import { mm } from '../contract/numbers.ts';
import { movedTo } from '../contract/playback.ts';
import { Refusal } from '../contract/refusal.ts';
import { poseForUser } from '../contract/rotation.ts';
import type { Sighting } from '../contract/sighting.ts';
import { boundsOf } from '../model/bounds.ts';
import { FINGER_ROOM } from './grasps.ts';
import { backedOff, type Handling, movedBy, notInScene, sightingOf, told } from './handling.ts';
import { firstOf, type Option, type Planned, Setbacks, type Situation } from './planned.ts';
import { requireMetres } from './reach.ts';
import { type Footprint, type Spot, spotsAround, spotsIn, turnsOf } from './spots.ts';

/** In metres: how far above its support an object is let go, and how far above the rim or the top it hovers first. */
const AIR = 0.001;
const HOVER = 0.02;
/** How far a support may be from the height that it was seen at, and how thick a tray's floor may be. */
const SEEN_WITHIN = 0.006;
const MAX_FLOOR = 0.015;
const ROOMS = [0.01, FINGER_ROOM, 0.003];
const STAND_OFF = 0.015;
const MAX_SPOTS = 60;

/** What is held, and where its middle and its underside are now. */
interface Load extends Footprint {
  body: SceneBody;
  pose: Pose;
  middle: Vector3;
  bottom: number;
}

/** Where it is to go. */
interface Site {
  spots: Spot[];
  /** It comes down from here. */
  height: number;
  whither: string;
  /** Throws unless it would stand on what is meant, with its underside at `bottom`. */
  requireSupport?(bottom: number, onto: string): void;
}

function loadOf({ scene }: Handling, { state, sightings, heldId }: Situation): Load {
  const [body, pose] = [scene.model.objects[state.holding ?? -1], state.objects[state.holding ?? -1]];
  if (!body || !pose)
    throw new Refusal('limit_exceeded', 'The gripper holds nothing that the scene has.', 'Pick something up first.');
  const own = boundsOf(body.collisions);
  const { min, max } = own.clone().applyMatrix4(matrixOf(pose));
  const yaw = poseForUser(matrixOf(pose)).rpy[2];
  const seen = sightings.find(({ id }) => id === heldId);
  // A box's yaw as seen may be a quarter turn from the scene's, with its sides swapped.
  const quarters = seen ? Math.round((seen.yaw - yaw) / 90) : 0;
  const { size = own.getSize(new Vector3()).toArray(), round = Boolean(body.spills) } = seen ?? {};
  return { body, pose, size, round, yaw: yaw + 90 * quarters, middle: min.clone().lerp(max, 0.5), bottom: min.z };
}

function siteOf(handling: Handling, from: Situation, goal: PlaceGoal, load: Load, more: number): Site {
  const [table] = handling.scene.model.fixtures as [SceneBody];
  const below = new Vector2(load.middle.x, load.middle.y);
  const easyTurnTo = ([x, y]: number[]) => MathUtils.radToDeg(new Vector2(x, y).angle() - below.angle());
  const others = from.sightings.filter(({ id }) => id !== from.heldId && id !== goal.on?.toLowerCase());
  if (goal.position) {
    requireMetres(handling.moves.chain, goal.position);
    const [x, y, z] = goal.position;
    const spots = turnsOf(load, easyTurnTo(goal.position), goal.yaw).map((turn) => ({ at: new Vector2(x, y), turn }));
    return { spots, height: Math.max(z, table.pose.position[2]), whither: `at x ${mm(x)}, y ${mm(y)} mm` };
  }
  if (goal.on?.toLowerCase() === TABLE) {
    const spots = spotsAround(below, load, turnsOf(load, 0, goal.yaw), others);
    const requireSupport = (_: number, onto: string) => {
      if (onto !== table.name) throw new Refusal('collision', `The ${onto} is in the way.`);
    };
    return { spots, height: table.pose.position[2], whither: 'on the table', requireSupport };
  }
  if (goal.on?.toLowerCase() === from.heldId) throw new Refusal('limit_exceeded', 'It cannot be put on itself.');
  const support = sightingOf(from, goal.on as string);
  if (support.hollow && support.round)
    throw new Refusal(
      'limit_exceeded',
      `Nothing can be put in or on the ${support.label}.`,
      'Pick a tray, a block or the table.',
    );
  const turns = turnsOf(load, easyTurnTo(support.position), goal.yaw, support);
  const floor = support.top - support.size[2];
  return {
    spots: support.hollow
      ? spotsIn(
          support,
          load,
          turns,
          others.filter(({ top }) => top > floor + SEEN_WITHIN),
          more,
        )
      : turns.map((turn) => ({ at: new Vector2().fromArray(support.position), turn })),
    height: support.top,
    whither: `${support.hollow ? 'in' : 'on'} the ${support.label}`,
    requireSupport(bottom, onto) {
      if (onto === table.name) throw notInScene(support);
      if (support.hollow ? bottom > floor + MAX_FLOOR : Math.abs(bottom - support.top) > SEEN_WITHIN)
        throw new Refusal('collision', `The ${onto} is in the way.`);
    },
  };
}

/** The tool's frame as it hovers over a spot, and how far it then goes down. */
function descentAt(handling: Handling, state: Snapshot, load: Load, site: Site, { at, turn }: Spot) {
  const carry = new Matrix4()
    .makeTranslation(at.x, at.y, site.height + HOVER - load.bottom)
    .multiply(new Matrix4().makeRotationZ(MathUtils.degToRad(turn)))
    .multiply(new Matrix4().makeTranslation(-load.middle.x, -load.middle.y, 0));
  const objects = state.objects.with(state.holding as number, poseOf(carry.clone().multiply(matrixOf(load.pose))));
  const { height = Number.POSITIVE_INFINITY, onto = '', edge } = handling.collisions.fall({ ...state, objects }) ?? {};
  if (edge) throw new Refusal('collision', `It would stand on the edge of the ${edge}.`);
  if (!Number.isFinite(height)) throw new Refusal('collision', 'There is nothing under it there.');
  if (height < HOVER / 2) throw new Refusal('collision', `The ${onto} is in the way.`);
  site.requireSupport?.(site.height + HOVER - height, onto);
  return { hover: carry.multiply(handling.toolAt(state.joints)), drop: height - AIR, onto };
}

/** From letting go to standing clear. */
function letGo(handling: Handling, down: Snapshot, goal: PlaceGoal, load: Load, width: number): Planned[] {
  const { moves, grips, occasion } = handling;
  const { tips, fixedJaw } = grips.gripper;
  const release = handling.grip(down, { kind: 'release', width });
  const object = down.holding as number;
  const { position, quaternion } = down.objects[object] as Pose;
  const settled: Pose = { position: [position[0], position[1], position[2] - AIR], quaternion };
  release.step.end = { ...release.step.end, objects: down.objects.with(object, settled) };

  const tool = handling.toolAt(down.joints);
  const inTool = boundsOf(load.body.collisions).applyMatrix4(tool.clone().invert().multiply(matrixOf(settled)));
  const away = backedOff(tool, Math.max(grips.gripper.pad[2] + tips - inTool.min.z, 0) + STAND_OFF);
  const pace = moves.paceOf(goal, occasion);
  // A fixed jaw still lies against the object, and steps aside before it goes.
  const aside = new Matrix4().makeTranslation(fixedJaw ? -Math.min(FINGER_ROOM, (width - down.width) / 3) : 0, 0, 0);
  const first = fixedJaw ? handling.lineTo(down.joints, tool.multiply(aside)) : [down.joints];
  const path = [...first, ...handling.lineTo(first.at(-1) as number[], away.multiply(aside))];
  return [release, handling.along(release.step.end, path, pace, 'Back away')];
}

/** `more` is how many later goals put something in the same place. It throws if there is no way. */
export function place(handling: Handling, from: Situation, goal: PlaceGoal, more: number): Option {
  const { moves, occasion, scene } = handling;
  const { state, heldId } = from;
  const load = loadOf(handling, from);
  const name = from.sightings.find(({ id }) => id === heldId)?.label ?? load.body.name;
  const site = siteOf(handling, from, goal, load, more);
  const pace = moves.paceOf(goal, occasion);
  const setbacks = new Setbacks();

  const found = firstOf(site.spots.slice(0, MAX_SPOTS), (spot) => {
    const descent = occasion.goesOn()
      ? setbacks.attempt(0, () => descentAt(handling, state, load, site, spot))
      : undefined;
    if (!descent) return undefined;
    const { hover, drop, onto } = descent;
    const postures = setbacks.attempt(1, () => handling.postures(state, hover));
    return firstOf(postures ?? [], (joints) => {
      const above = movedTo(scene.model.robot, state, joints);
      const down = setbacks.attempt(2, () =>
        handling.along(
          above,
          handling.lineTo(joints, movedBy(hover, new Vector3(0, 0, -drop))),
          pace,
          `Set it down on the ${onto}`,
          true,
        ),
      );
      const widths = down ? handling.widthsAround(state.width, ROOMS) : [];
      const leaving = firstOf(widths, (width) =>
        setbacks.attempt(3, () => letGo(handling, (down as Planned).step.end, goal, load, width)),
      );
      const carry =
        leaving &&
        setbacks.attempt(4, () =>
          moves.route(state, [joints], { pace, upright: load.body.spills, briefly: true }, occasion),
        );
      return carry && down && leaving && { spot, steps: [told(carry, `Carry the ${name} there`), down, ...leaving] };
    });
  });
  if (!found) {
    const { code = 'collision', fact = 'There is no room for it.' } = setbacks.refusal ?? {};
    throw new Refusal(
      code,
      `No way was found to put the ${name} ${site.whither}. ${fact}`,
      'Pick another place, or clear that one first.',
    );
  }

  const { step } = found.steps.at(-1) as Planned;
  const rise = positionOf(matrixOf(step.end.objects[state.holding as number] as Pose)).z - load.pose.position[2];
  const put = ({ id, size }: Sighting) => ({
    id,
    position: [found.spot.at.x, found.spot.at.y, load.bottom + rise + size[2] / 2] as Sighting['position'],
    yaw: load.round ? 0 : MathUtils.euclideanModulo(load.yaw + found.spot.turn + 90, 180) - 90,
    top: load.bottom + rise + size[2],
  });
  const sightings = from.sightings.map((one) => (one.id === heldId ? { ...one, ...put(one) } : one));
  const { id, position, yaw } = sightings.find((one) => one.id === heldId) ?? {};
  if (id && position && yaw !== undefined) step.moved = { id, position, yaw };
  return { label: `Put the ${name} ${site.whither}`, steps: found.steps, after: { state: step.end, sightings } };
}
