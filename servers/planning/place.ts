/** Carries what is held to a place, sets it down, lets go and backs away. */
import { MathUtils, Matrix4, Vector3 } from 'three';
import type { Snapshot } from '../contract/console.ts';
import { matrixOf, poseOf } from '../contract/frames.ts';
import type { PlaceGoal } from '../contract/goals.ts';
import type { Pose, Vec3 } from '../contract/model.ts';
import { movedTo } from '../contract/playback.ts';
import { Refusal } from '../contract/refusal.ts';
import { boundsOf } from '../model/bounds.ts';
import { type Cargo, cargoOf } from './cargo.ts';
import { inTheWay } from './collision-words.ts';
import { contactOf } from './distance.ts';
import { FINGER_ROOM } from './grasps.ts';
import { gently, type Handling, movedBy, told } from './handling.ts';
import { backedOff } from './line.ts';
import { firstOf, type Option, type Planned, Setbacks, type Situation } from './planned.ts';
import { type Site, siteOf } from './sites.ts';
import type { Spot } from './spots.ts';

/** In metres: how far above its support an object is let go, and how far above the rim or the top it hovers first. */
const AIR = 0.001;
const HOVER = 0.02;
const ROOMS = [0.01, FINGER_ROOM, 0.003];
const STAND_OFF = 0.015;
/** How many free spots the arm is tried on. */
const MAX_SPOTS = 60;
const DOWN = new Vector3(0, 0, -1);

/** What takes the cargo to a spot, with its underside at `height`. */
const carryTo = ({ middle, bottom }: Cargo, { at, turn }: Spot, height: number) =>
  new Matrix4()
    .makeTranslation(at.x, at.y, height - bottom)
    .multiply(new Matrix4().makeRotationZ(MathUtils.degToRad(turn)))
    .multiply(new Matrix4().makeTranslation(-middle.x, -middle.y, 0));

/** The tool's frame as it hovers over a spot, how far it then goes down, and the height that the cargo stands at. */
function descentAt({ collisions, stray }: Handling, state: Snapshot, cargo: Cargo, site: Site, spot: Spot) {
  const carry = carryTo(cargo, spot, site.height + HOVER);
  const objects = state.objects.with(state.holding as number, poseOf(carry.clone().multiply(cargo.frame)));
  const occupant = collisions.pairsIn({ ...state, objects }).find(({ moving, other }) => {
    if (moving.kind !== 'held' || (other.kind !== 'object' && other.kind !== 'fixture')) return false;
    const held = collisions.space.shapeOf(moving);
    return held.sphereTo(other.shape) < 0 && contactOf(held, other.shape).distance < 0;
  });
  if (occupant) throw inTheWay(occupant.other.name);
  const { height = Number.POSITIVE_INFINITY, onto = '', edge } = collisions.fall({ ...state, objects }) ?? {};
  if (edge) throw new Refusal('collision', `It would stand on the edge of the ${edge}.`);
  if (!Number.isFinite(height)) throw new Refusal('collision', 'There is nothing under it there.');
  if (height < HOVER / 2) throw inTheWay(onto);
  const bottom = site.height + HOVER - height;
  site.requireSupport(bottom, onto);
  const spare = (site.isAnyHeight ? Math.max(height - HOVER, 0) : 0) - stray;
  const hover = movedBy(carry.multiply(cargo.tool), DOWN.clone().multiplyScalar(spare));
  return { hover, drop: height - spare - AIR, onto, bottom };
}

/** A planar arm that holds something at a slant can set it down only one way round. */
function aimed(handling: Handling, cargo: Cargo, site: Site, spot: Spot): Spot {
  const toolAt = (turn: number) => carryTo(cargo, { ...spot, turn }, site.height + HOVER).multiply(cargo.tool);
  return { ...spot, turn: handling.turnIntoPlane(toolAt) ?? spot.turn };
}

/** From letting go to standing clear. */
function letGo(handling: Handling, down: Snapshot, goal: PlaceGoal, cargo: Cargo, width: number): Planned[] {
  const { moves, grips, occasion } = handling;
  const { tips, fixedJaw } = grips.gripper;
  const release = handling.grip(down, { kind: 'release', width });
  const object = down.holding as number;
  const { position, quaternion } = down.objects[object] as Pose;
  const settled: Pose = { position: [position[0], position[1], position[2] - AIR], quaternion };
  release.step.end = { ...release.step.end, objects: down.objects.with(object, settled) };

  const tool = handling.toolAt(down.joints);
  const inTool = boundsOf(cargo.body.collisions).applyMatrix4(tool.clone().invert().multiply(matrixOf(settled)));
  const away = backedOff(tool, Math.max(grips.gripper.pad[2] + tips - inTool.min.z, 0) + STAND_OFF + handling.stray);
  const pace = moves.paceOf(goal, occasion);
  // A fixed jaw still lies against the object, and steps aside before it goes.
  const aside = new Matrix4().makeTranslation(fixedJaw ? -Math.min(FINGER_ROOM, (width - down.width) / 3) : 0, 0, 0);
  const first = fixedJaw ? handling.lineTo(down.joints, tool.multiply(aside)) : [down.joints];
  const path = [...first, ...handling.lineTo(first.at(-1) as number[], away.multiply(aside))];
  return [release, handling.along(release.step.end, path, pace, 'Back away')];
}

/** Says what would have to change. `regrasps` is whether other grasps are being tried already. */
function noWay(handling: Handling, from: Situation, what: string, setbacks: Setbacks, regrasps: boolean): Refusal {
  const { code = 'collision', fact = 'There is no room for it.', advice } = setbacks.refusal ?? {};
  const culprit = handling.culpritOf(setbacks.refusal, from);
  const ways = [
    code === 'limit_exceeded' && advice ? advice : `Pick another place${culprit ? `, or move ${culprit} first` : ''}.`,
  ];
  if (setbacks.stage > 0 && !regrasps)
    ways.push('Another grasp may fit: set it down, then give pick and this place in one run_sequence.');
  return new Refusal(code, `No way was found to put ${what}. ${fact}`, ways.join(' '));
}

/** What the rest of the request means for a place. */
export interface Lookahead {
  /** How many later goals put something in the same place. */
  more: number;
  /** Whether its pick is part of the request. */
  regrasps: boolean;
}

/** It throws if there is no way. */
export function place(handling: Handling, from: Situation, goal: PlaceGoal, { more, regrasps }: Lookahead): Option {
  const { moves, occasion, scene } = handling;
  const { state, heldId } = from;
  const cargo = cargoOf(handling, from);
  const { name, size } = cargo;
  const site = siteOf(handling, from, goal, cargo, more);
  const pace = moves.paceOf(goal, occasion);
  const setbacks = new Setbacks();

  let tried = 0;
  const found = firstOf(site.spots, (proposed) => {
    if (tried >= MAX_SPOTS || !occasion.goesOn()) return undefined;
    const spot = handling.isPlanar && goal.yaw === undefined ? aimed(handling, cargo, site, proposed) : proposed;
    const descent = setbacks.attempt(0, () => descentAt(handling, state, cargo, site, spot));
    if (!descent) return undefined;
    tried++;
    const { hover, drop, onto, bottom } = descent;
    const postures = setbacks.attempt(1, () => handling.postures(state, hover));
    return firstOf(postures ?? [], (joints) => {
      const above = movedTo(scene.model.robot, state, joints);
      const down = setbacks.attempt(2, () =>
        handling.along(
          above,
          handling.lineTo(joints, movedBy(hover, DOWN.clone().multiplyScalar(drop))),
          gently(pace),
          `Set it down on the ${onto}`,
        ),
      );
      const widths = down ? handling.widthsAround(state.width, ROOMS) : [];
      const leaving = firstOf(widths, (width) =>
        setbacks.attempt(3, () => letGo(handling, (down as Planned).step.end, goal, cargo, width)),
      );
      // A cup that is tipped already cannot keep its tilt on the way.
      const upright = cargo.body.spills && cargo.isLevel;
      const carry =
        leaving && setbacks.attempt(4, () => moves.route(state, [joints], { pace, upright, briefly: true }, occasion));
      return (
        carry && down && leaving && { spot, bottom, steps: [told(carry, `Carry the ${name} there`), down, ...leaving] }
      );
    });
  });
  if (!found) throw noWay(handling, from, `the ${name} ${site.whither}`, setbacks, regrasps);

  const { spot, bottom, steps } = found;
  const { step } = steps.at(-1) as Planned;
  const position: Vec3 = [spot.at.x, spot.at.y, bottom + size[2] / 2];
  const yaw = cargo.round ? 0 : MathUtils.euclideanModulo(cargo.yaw + spot.turn + 90, 180) - 90;
  const sightings = from.sightings.map((one) =>
    one.id === heldId ? { ...one, position, yaw, size, top: bottom + size[2] } : one,
  );
  if (heldId) step.moved = { id: heldId, position, yaw };
  return { label: `Put the ${name} ${site.whither}`, steps, after: { state: step.end, sightings } };
}
