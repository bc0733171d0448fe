import { Vector3 } from 'three';
import type { Clearance, Snapshot } from '../contract/console.ts';
import { linkFrames } from '../contract/frames.ts';
import type { Body, Robot } from '../contract/model.ts';
import { movedTo } from '../contract/playback.ts';
import { along } from '../contract/trajectory.ts';
import type { Engine, World } from '../model/engine.ts';
import { closingSpeed, type Pair, Pairs, type Part } from './pairs.ts';
import { type Fall, fallOf, type Rest, restsOf, roomAbove } from './support.ts';

/** How far a pair may close unseen beyond its margin, and beyond the clearance found so far. */
const SLACK = 0.001;
const CLEARANCE_SLACK = 0.004;
/** A pair whose bounding shapes leave this much to spare is not measured exactly. */
const AMPLE = 0.01;
const UNMEASURED = Number.POSITIVE_INFINITY;
const NOISE = 2e-5;
const TOUCHING = 0.0002;

/** A motion from time 0 to 1. */
interface Sweep {
  pairs: Pair[];
  at(time: number): Snapshot;
  /** A bound on how far a pair would close if it went at its fastest throughout. */
  rateOf(pair: Pair): number;
  /** Where the held object is lifted off something, or set down on it. */
  rests?: Map<Pair, Rest[]>;
  manner?: Collision['manner'];
}

export interface Findings {
  /** Its time is a fraction of the motion's. */
  clearance: Clearance | null;
  /** What the arm is inside at the start, and is leaving. */
  inside: string[];
}

/** The first place where a motion comes too close. */
export interface Collision {
  pair: Pair;
  /** A fraction of the motion's. */
  time: number;
  distance: number;
  /** Whether the fingers close or open, the held object is dragged, or the arm goes deeper into what it is inside. */
  manner?: 'gripping' | 'dragging' | 'deeper';
}

export type Swept = Findings | { collision: Collision };

/** Checks whole paths by conservative advancement: a pair is measured again before it can have closed its gap. */
export class CollisionChecker {
  private readonly world: World;
  private readonly pairs: Pairs;
  private readonly robot: Robot;
  private readonly objects: Body[];

  constructor(engine: Engine) {
    this.robot = engine.cell.robot;
    this.objects = engine.cell.objects;
    this.world = engine.createWorld();
    this.pairs = new Pairs(engine, (a, b) => this.world.distance(a.geom, b.geom));
  }

  /** Takes the arm linearly from each of `points` to the next. `check` is called often, and may throw to cancel. */
  move(start: Snapshot, points: number[][], check = () => {}): Swept {
    const last = points.length - 1;
    const fastest = start.joints.map(
      (_, j) =>
        last *
        points.reduce(
          (most, point, i) => Math.max(most, Math.abs((point[j] as number) - ((points[i - 1] ?? point)[j] as number))),
          0,
        ),
    );
    const rateOf = (pair: Pair) => closingSpeed(pair, fastest);
    const at = (time: number) => movedTo(this.robot, start, along(points, time * last));
    const pairs = this.pairs.during(start);
    const held = this.objects[start.holding ?? -1];
    const rests = held && restsOf(this.world, held, pairs, at(0), at(1));
    return this.sweep({ pairs, at, rateOf, rests }, check);
  }

  /** Takes the fingers to `width`. They may touch the objects in `touched`. */
  grip(start: Snapshot, width: number, touched: (number | null)[]): Swept {
    const pairs = this.pairs
      .during(start)
      .filter(({ moving, other }) => moving.kind === 'finger' && !touched.includes(other.object ?? -1));
    const at = (time: number) => ({ ...start, width: start.width + (width - start.width) * time });
    return this.sweep({ pairs, at, manner: 'gripping', rateOf: () => Math.abs(width - start.width) / 2 });
  }

  /** What closing the gripper would touch, and how it would end. */
  pinch(start: Snapshot): { touched: number[]; end: Snapshot } {
    // A gripper that reports only open or closed says nothing of how wide the thing is.
    if (start.holding !== null) return { touched: [start.holding], end: start };
    const contacts = this.pairs.surroundings
      .filter(({ kind }) => kind === 'object')
      .map((part) => ({
        geom: part.geom,
        object: part.object as number,
        widths: this.pairs.fingers.map((finger) => this.widthAtTouch(start, finger, part)),
      }))
      .filter(({ widths }) => widths.some((width) => width > 0));
    const touched = contacts.map(({ object }) => object);
    const [first] = contacts.toSorted((a, b) => Math.max(...b.widths) - Math.max(...a.widths));
    const squeezed = first?.widths.every(
      (width, i) =>
        !width || this.world.squeezes({ ...start, width }, (this.pairs.fingers[i] as Part).geom, first.geom),
    );
    if (!first || !squeezed) return { touched, end: { ...start, width: 0, holding: null } };
    // The fingers move as one, so they push the object to the middle.
    const [left = 0, right = 0] = first.widths;
    const palm = linkFrames(this.robot, start.joints)[this.robot.tcp];
    const shift = new Vector3()
      .setFromMatrixColumn(palm as NonNullable<typeof palm>, 0)
      .multiplyScalar((right - left) / 4);
    const objects = start.objects.map((pose, index) =>
      index === first.object ? { ...pose, position: new Vector3(...pose.position).add(shift).toArray() } : pose,
    );
    return { touched, end: { ...start, objects, width: (left + right) / 2, holding: first.object } };
  }

  /** How far the held object would fall if it were let go. */
  fall(start: Snapshot): Fall | undefined {
    const held = this.objects[start.holding ?? -1];
    return held && fallOf(this.world, held, this.pairs.during(start), start);
  }

  /** The opening at which a closing finger meets `part`, or 0 if it never does. */
  private widthAtTouch(start: Snapshot, finger: Part, part: Part): number {
    for (let { width } = start; width > 0; ) {
      this.world.arrange({ ...start, width });
      const distance = this.world.distance(finger.geom, part.geom);
      if (distance < TOUCHING) return width;
      width -= 2 * distance;
    }
    return 0;
  }

  private sweep({ pairs, at, rateOf, rests, manner }: Sweep, check = () => {}): Swept {
    const { world } = this;
    const watched = pairs.map((pair) => ({
      pair,
      rate: rateOf(pair),
      rests: rests?.get(pair),
      margin: pair.margin,
      soon: 0,
      due: 0,
      began: pair.margin,
    }));
    const inside = new Set<string>();
    let closest: { pair: Pair; distance: number; time: number } | undefined;
    let noticed = UNMEASURED;
    /** The distance below which a pair matters: for its margin, or as a new closest approach. */
    const floorOf = ({ outward }: Pair, margin: number) => (outward ? Math.max(margin, noticed) : margin);

    /** Those that need another look before the end. */
    const open = [...watched];
    for (let time = 0; time <= 1; ) {
      check();
      const state = at(time);
      world.arrange(state);
      let next = time < 1 ? 1 : 2;
      let stillOpen = 0;
      for (const watch of time === 1 ? watched : open) {
        if (watch.soon <= time || time === 1) {
          const { pair, rate } = watch;
          let distance = world.roughDistance(pair.moving.geom, pair.other.geom);
          const record = pair.outward ? (closest?.distance ?? UNMEASURED) : -UNMEASURED;
          if (distance < Math.max(floorOf(pair, watch.margin) + AMPLE, record))
            distance = world.distance(pair.moving.geom, pair.other.geom);
          if (time === 0 && distance < -SLACK) inside.add(pair.other.name);
          // An arm that is already too close may back away, and may not end any closer.
          if (time === 0 && distance < pair.margin && !watch.rests)
            Object.assign(watch, { began: distance, margin: distance - SLACK / 2 });
          // While it is lifted off or set down, an object keeps no margin to its support, and that gap is no clearance.
          const room = watch.rests ? Math.max(...watch.rests.map((rest) => roomAbove(rest, state, distance))) : -1;
          if (room < 0 && distance < (time === 1 ? watch.began - NOISE : watch.margin)) {
            const otherwise = watch.rests ? 'dragging' : watch.began < -SLACK ? 'deeper' : undefined;
            return { collision: { pair, time, distance, manner: manner ?? otherwise } };
          }
          if (room < 0 && distance < record) {
            closest = { pair, distance, time };
            noticed = distance - CLEARANCE_SLACK;
          }
          // Rising and going sideways both use up the room, so it counts half.
          const spare = Math.max(distance - floorOf(pair, watch.margin) + SLACK, room < 0 ? 0 : (room + SLACK) / 2);
          const safeFor = spare / rate;
          watch.soon = time + safeFor / 2;
          watch.due = time + safeFor;
        }
        if (time === 1 || watch.due >= 1) continue;
        open[stillOpen++] = watch;
        next = Math.min(next, watch.due);
      }
      open.length = stillOpen;
      time = next;
    }

    if (!closest) return { clearance: null, inside: [...inside] };
    const { pair, distance, time } = closest;
    world.arrange(at(time));
    const points = world.nearestPoints(pair.moving.geom, pair.other.geom);
    return { clearance: { distance, of: pair.moving.name, to: pair.other.name, points, time }, inside: [...inside] };
  }
}
