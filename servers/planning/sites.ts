/** What a `place` names: a position, the table, something that was seen, or a fixture. */
import { MathUtils, Matrix4, Vector2, type Vector3 } from 'three';
import { matrixOf } from '../contract/frames.ts';
import { type PlaceGoal, TABLE } from '../contract/goals.ts';
import type { SceneBody } from '../contract/model.ts';
import { mm } from '../contract/numbers.ts';
import { Refusal } from '../contract/refusal.ts';
import { poseForUser } from '../contract/rotation.ts';
import type { Sighting } from '../contract/sighting.ts';
import { boundsOf } from '../model/bounds.ts';
import { bodyAt, fixtureNamed } from '../model/scene.ts';
import type { Cargo } from './cargo.ts';
import { inTheWay } from './collision-words.ts';
import { type Handling, notInScene, sightingOf } from './handling.ts';
import type { Situation } from './planned.ts';
import { requireMetres } from './reach.ts';
import { type Spot, spotsAround, spotsIn, turnsOf } from './spots.ts';
import { isUnder } from './support.ts';

/** In metres: how far a support may be from the height that it was seen at, and how thick a tray's floor may be. */
const SEEN_WITHIN = 0.006;
const MAX_FLOOR = 0.015;

export interface Site {
  spots: Spot[];
  /** It comes down from here. */
  height: number;
  /** Whether that height only says where to look for a support, so that the descent may begin lower. */
  isAnyHeight?: boolean;
  whither: string;
  /** Throws unless it would stand on what is meant, with its underside at `bottom`. */
  requireSupport(bottom: number, onto: string): void;
}

const notOnCup = (name: string) =>
  new Refusal('limit_exceeded', `Nothing can be put in or on the ${name}.`, 'Pick a tray, a block or the table.');

/** A fixture as the camera would give it. It is hollow if its middle is lower than its top. */
function outlineOf({ collisions, scene }: Handling, fixture: SceneBody): Sighting {
  const frame = matrixOf(fixture.pose);
  const yaw = poseForUser(frame).rpy[2];
  const turn = new Matrix4().makeRotationZ(MathUtils.degToRad(yaw));
  const { min, max } = boundsOf(fixture.collisions).applyMatrix4(turn.clone().invert().multiply(frame));
  const middle = min.clone().lerp(max, 0.5).applyMatrix4(turn);
  const isHigh = ({ z }: Vector3) => z > max.z - SEEN_WITHIN;
  const hollow = !collisions.space.surroundings.some(
    ({ kind, index, shape }) =>
      kind === 'fixture' &&
      scene.model.fixtures[index] === fixture &&
      isUnder(shape, middle.clone().setZ(max.z)) &&
      shape.cornersAt(shape.frame).some(isHigh),
  );
  const [position, size] = [middle.toArray(), max.clone().sub(min).toArray()];
  return { id: '', label: fixture.name, position, size, yaw, top: max.z, round: false, hollow };
}

/** `more` is how many later goals put something in the same place. */
export function siteOf(handling: Handling, from: Situation, goal: PlaceGoal, cargo: Cargo, more: number): Site {
  const { model } = handling.scene;
  const [table] = model.fixtures as [SceneBody];
  const on = goal.on?.toLowerCase() ?? '';
  const below = new Vector2(cargo.middle.x, cargo.middle.y);
  const turnsTo = ([x, y]: number[], support?: Sighting) =>
    turnsOf(cargo, MathUtils.radToDeg(new Vector2(x, y).angle() - below.angle()), goal.yaw, support);
  const fixture = fixtureNamed(model, on);
  // The camera may have seen the fixture too, as it does a fixed tray.
  const isFixture = (one: Sighting) =>
    fixture &&
    bodyAt(model, from.state, one) === undefined &&
    model.fixtures[handling.fixtureAt(one) ?? -1] === fixture;
  const others = from.sightings.filter((one) => one.id !== from.heldId && one.id !== on && !isFixture(one));
  /** Those that stand between two heights, or are in the way of something that does. */
  const othersBetween = (low: number, high: number) =>
    others.filter(({ top, size }) => top > low + SEEN_WITHIN && top - size[2] < high + cargo.size[2]);
  const only = (name: string) => (_: number, onto: string) => {
    if (onto !== name) throw inTheWay(onto);
  };

  if (goal.position) {
    requireMetres(handling.moves.chain, goal.position);
    const [x, y, z] = goal.position;
    return {
      spots: turnsTo(goal.position).map((turn) => ({ at: new Vector2(x, y), turn })),
      height: Math.max(z, table.pose.position[2]),
      isAnyHeight: true,
      whither: `at x ${mm(x)}, y ${mm(y)} mm`,
      requireSupport(_, onto) {
        if (model.objects.some(({ name, spills }) => spills && name === onto)) throw notOnCup(onto);
      },
    };
  }
  if (on === TABLE) {
    const spots = spotsAround(below, cargo, turnsTo(below.toArray()), others);
    return { spots, height: table.pose.position[2], whither: 'on the table', requireSupport: only(table.name) };
  }
  if (on === from.heldId) throw new Refusal('limit_exceeded', 'It cannot be put on itself.');

  const support = fixture ? outlineOf(handling, fixture) : sightingOf(from, on);
  if (support.hollow && support.round) throw notOnCup(support.label);
  const turns = turnsTo(support.position, support);
  const floor = support.hollow ? support.top - support.size[2] : support.top;
  const inMiddle = turns.map((turn) => ({ at: new Vector2().fromArray(support.position), turn }));
  const roomy =
    support.hollow || fixture ? spotsIn(support, cargo, turns, othersBetween(floor, support.top), more) : [];
  return {
    spots: support.hollow || roomy.length ? roomy : inMiddle,
    height: support.top,
    whither: `${support.hollow ? 'in' : 'on'} the ${support.label}`,
    requireSupport(bottom, onto) {
      if (fixture) return only(fixture.name)(bottom, onto);
      if (onto === table.name) throw notInScene(support);
      if (support.hollow ? bottom > floor + MAX_FLOOR : Math.abs(bottom - support.top) > SEEN_WITHIN)
        throw inTheWay(onto);
    },
  };
}
