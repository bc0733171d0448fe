/** The objects that the camera has seen, each under an id that lasts from frame to frame. */

import { MathUtils, type Matrix4, Vector3 } from 'three';
import type { Frame } from '../contract/camera-frame.ts';
import type { Snapshot } from '../contract/console.ts';
import { positionOf } from '../contract/frames.ts';
import { type Conditions, type Goal, TABLE } from '../contract/goals.ts';
import type { CellModel, Pose, Vec3 } from '../contract/model.ts';
import { rounded } from '../contract/numbers.ts';
import { Refusal } from '../contract/refusal.ts';
import type { Sighting } from '../contract/sighting.ts';
import type { Measurement } from '../drivers/driver.ts';
import { bodyAt, fixtureNamed } from '../model/scene.ts';
import type { Detection } from '../vision/detect.ts';
import { seesPast } from '../vision/points.ts';
import { type Freshness, hasShifted, LOOK_AGAIN, type SceneStamp } from './freshness.ts';

const KEPT = 200;
/** How far two measures of one thing may differ, in metres. */
const SLACK = 0.005;
/** A point this far inside an outline lies within even a tray's thin wall. */
const WITHIN_WALL = 0.002;
/** How far from its edge a tray can be gripped. */
const RIM = 0.02;
const UP = new Vector3(0, 0, 1);

interface Entry {
  sighting: Sighting;
  color: string;
  partial: boolean;
  /** Of the frame that last showed it. */
  stamp: SceneStamp;
  /** When its place was last learnt, on the monotonic clock. An older frame does not override that. */
  knownAt: number;
  /** The scene's object that lay there. It tells only whether the thing has moved since, never what or where it is. */
  body?: { index: number; pose: Pose };
  /** Where the tool was when its place was learnt, if it is in the gripper. */
  heldAt?: Matrix4;
  /** Whether the gripper has had it, or the camera has seen its place empty, since its place was learnt. */
  hasLeft?: boolean;
}

/** What the sightings need of the cell. */
interface Senses {
  freshness: Freshness;
  model(): CellModel;
  measure(): Measurement;
  toolAt(joints: number[]): Matrix4;
}

export type Seen = Sighting & Pick<Detection, 'pixel' | 'partial'>;

const isGripping = ({ gripping, holding }: Measurement) => gripping ?? holding !== null;

const distance = (a: Vec3, b: Vec3) => new Vector3(...a).distanceTo(new Vector3(...b));

function contains({ position, size, yaw }: Pick<Sighting, 'position' | 'size' | 'yaw'>, point: Vec3): boolean {
  const local = new Vector3(...point).sub(new Vector3(...position)).applyAxisAngle(UP, -MathUtils.degToRad(yaw));
  return local.toArray().every((offset, axis) => Math.abs(offset) <= (size[axis] as number) / 2 + SLACK);
}

type Piece = Omit<Detection, 'pixel' | 'on'>;

/** A part of a tray reaches its rim. Anything else there is something that stands in it. */
function isPartOf(part: Piece, whole: Piece): boolean {
  const isInTray = whole.hollow && !whole.round && Math.abs(part.top - whole.top) > WITHIN_WALL;
  return part.partial && !whole.partial && part.color === whole.color && contains(whole, part.position) && !isInTray;
}

/** Whichever way up they are. */
function areAlike(a: Vec3, b: Vec3): boolean {
  const sorted = (size: Vec3) => size.toSorted((x, y) => x - y) as Vec3;
  return distance(sorted(a), sorted(b)) < Math.max(2 * SLACK, Math.hypot(...a) / 10);
}

/** Whether the camera sees through where its walls were. A place that is hidden is not empty. */
function isVacant({ position, size: [length, width], yaw }: Sighting, frame: Frame): boolean {
  const walls = [-1, 1].flatMap((side) => [
    new Vector3(side * (length / 2 - WITHIN_WALL), 0, 0),
    new Vector3(0, side * (width / 2 - WITHIN_WALL), 0),
  ]);
  const points = walls.map((wall) => wall.applyAxisAngle(UP, MathUtils.degToRad(yaw)).add(new Vector3(...position)));
  return points.filter((point) => seesPast(frame, point, SLACK)).length >= 2;
}

/** Whether fingers that have closed at a point have hold of it. In the middle of a tray they hold something else. */
function isGrippedAt(sighting: Sighting, tool: Vec3): boolean {
  const [length, width, height] = sighting.size;
  const middle: Sighting = { ...sighting, size: [length - 2 * RIM, width - 2 * RIM, height] };
  return contains(sighting, tool) && !(sighting.hollow && !sighting.round && contains(middle, tool));
}

function bodyOf(sighting: Sighting, scene: Snapshot, model: CellModel): Entry['body'] {
  const index = bodyAt(model, scene, sighting);
  return index === undefined ? undefined : { index, pose: scene.objects[index] as Pose };
}

const placed = (sighting: Sighting, position: Vec3, yaw: number): Sighting => ({
  ...sighting,
  position: position.map(rounded) as Vec3,
  yaw: rounded(yaw),
  top: rounded(position[2] + sighting.size[2] / 2),
});

/** The planner needs a height, even for what was only seen as an outline on the table. */
const raised = ({ position: [x, y, z], size: [length, width], ...sighting }: Sighting, height: number): Sighting => ({
  ...sighting,
  position: [x, y, z + height / 2],
  size: [length, width, height],
  top: z + height,
  guessed: true,
});

export class Sightings {
  private readonly entries = new Map<string, Entry>();
  /** A frame that is asked about again gets the same answer. */
  private readonly answers = new WeakMap<Frame, Seen[]>();
  /** How many ids each label has had. None is used for a second object. */
  private readonly counts = new Map<string, number>();
  private wasGripping = false;

  constructor(private readonly senses: Senses) {}

  get(id: string): Sighting {
    const entry = this.entry(id);
    if (this.hasMoved(entry))
      throw new Refusal('stale_state', `The ${id} may have moved since the camera saw it.`, LOOK_AGAIN);
    // What the gripper holds is checked by the gripper, however old its frame is.
    if (!entry.heldAt) this.senses.freshness.requireYoung(entry.stamp, `The last frame of the ${id}`);
    return this.current(entry);
  }

  /** Those that are not known to have moved, hidden ones too. */
  all(): Sighting[] {
    return [...this.entries.values()].filter((entry) => !this.hasMoved(entry)).map((entry) => this.current(entry));
  }

  /** What the planner must know to meet these goals. Refuses if one names a sighting that is unknown or stale. */
  neededFor(goals: Goal[]): Pick<Conditions, 'sightings' | 'heldId'> {
    for (const goal of goals) {
      if (goal.kind === 'place' && goal.on && fixtureNamed(this.senses.model(), goal.on)) continue;
      const ids =
        goal.kind === 'touch' ? goal.objects : [goal.kind === 'pick' && goal.object, goal.kind === 'place' && goal.on];
      for (const id of ids) if (id && id.toLowerCase() !== TABLE) this.get(id);
    }
    const held = [...this.entries.values()].find((entry) => entry.heldAt && !this.hasMoved(entry));
    return { sightings: this.all(), heldId: held?.sighting.id };
  }

  /** The arm has just put its middle at `position`. If it is in the gripper, it goes along with the tool from here. */
  moved(id: string, position: Vec3, yaw: number): void {
    const entry = this.entry(id);
    const now = this.senses.measure();
    const tool = this.senses.toolAt(now.joints);
    const sighting = placed(entry.sighting, position, yaw);
    const body = bodyOf(sighting, now, this.senses.model());
    const isHeld = body
      ? body.index === now.holding
      : isGripping(now) && isGrippedAt(sighting, positionOf(tool).toArray());
    Object.assign(entry, { sighting, body, knownAt: performance.now(), hasLeft: false });
    entry.heldAt = isHeld ? tool : undefined;
    sighting.on = isHeld ? undefined : this.supportOf(sighting);
  }

  /** What something stands on that the arm has set down. */
  private supportOf({ id, position: [x, y], top, size }: Sighting): string | undefined {
    const bottom = top - size[2];
    const [under] = this.all()
      .filter((one) => one.id !== id && contains(one, [x, y, bottom]))
      .sort((a, b) => b.position[2] - a.position[2]);
    const table = this.senses.model().fixtures[0]?.pose.position[2] ?? 0;
    return under?.id ?? (bottom < table + 2 * SLACK ? TABLE : undefined);
  }

  /** Gives ids to what was detected in a frame, and remembers it. */
  note(detections: Detection[], frame: Frame, stamp: SceneStamp): Seen[] {
    const answered = this.answers.get(frame);
    if (answered) return answered;
    const isNews = ({ knownAt }: Entry) => stamp.at.monotonic >= knownAt;
    const vacant = new Set([...this.entries.values()].filter((entry) => isVacant(this.current(entry), frame)));
    const matches = this.match(detections, (entry) => vacant.has(entry) || Boolean(entry.hasLeft) || !isNews(entry));
    for (const entry of vacant) if (isNews(entry) && !entry.heldAt) entry.hasLeft = true;

    const matched = new Set(matches.values());
    const unmatched = [...this.entries.values()].filter((entry) => !matched.has(entry) && isNews(entry));
    // Something in front can cut an object's picture into parts, now or when it was first seen.
    for (const entry of unmatched)
      if (detections.some((whole) => isPartOf({ ...entry, ...entry.sighting }, whole)))
        this.entries.delete(entry.sighting.id);
    const wholes = [...matched]
      .filter((entry) => !this.hasMoved(entry))
      .map((entry) => ({ ...entry, ...this.current(entry) }));
    const distinct = detections.filter((one) => matches.has(one) || !wholes.some((whole) => isPartOf(one, whole)));

    const ids = new Map(distinct.map((one) => [one, matches.get(one)?.sighting.id ?? this.newId(one.label)]));
    const seen = distinct.map((detection): Seen => {
      const { color, pixel, partial, likelyHeight, on: support, ...measured } = detection;
      const known = matches.get(detection);
      const on = typeof support === 'number' ? ids.get(detections[support] as Detection) : support;
      const sighting = { id: ids.get(detection) as string, ...measured, on };
      if (known && !isNews(known)) return { ...sighting, pixel, partial };
      // A glimpse of something that has stayed put must not replace a full view of it.
      const isGlimpse = known && (known.heldAt || (partial && !known.partial));
      if (isGlimpse && !this.hasMoved(known) && contains(this.current(known), measured.position)) {
        known.stamp = stamp;
        return { ...this.current(known), pixel, partial: known.partial };
      }
      const solid = likelyHeight ? raised(sighting, likelyHeight) : sighting;
      const body = bodyOf(solid, stamp.scene, this.senses.model());
      this.entries.delete(sighting.id);
      this.entries.set(sighting.id, { sighting: solid, color, partial, stamp, knownAt: stamp.at.monotonic, body });
      return { ...sighting, pixel, partial };
    });
    for (const id of [...this.entries.keys()].slice(0, -KEPT)) this.entries.delete(id);
    this.answers.set(frame, seen);
    return seen;
  }

  /** A real cell senses no objects, but knows what its gripper has closed on and let go of. */
  watch(now: Measurement): void {
    const gripping = isGripping(now);
    // A hold may seem to lapse for an instant during a move.
    if (gripping === this.wasGripping || (!gripping && now.moving)) return;
    this.wasGripping = gripping;
    const tool = positionOf(this.senses.toolAt(now.joints)).toArray();
    const away = ({ sighting }: Entry) => distance(sighting.position, tool);
    const all = [...this.entries.values()];
    const handled = gripping
      ? all
          .filter(({ sighting, hasLeft }) => !hasLeft && isGrippedAt(sighting, tool))
          .sort((a, b) => away(a) - away(b))
          .slice(0, 1)
      : all.filter(({ heldAt }) => heldAt);
    for (const entry of handled) Object.assign(entry, { hasLeft: true, heldAt: undefined, knownAt: performance.now() });
  }

  /** Notes which objects a frame shows beyond doubt to have left their place. */
  doubt(frame: Frame): void {
    for (const entry of this.entries.values()) {
      const {
        position: [x, y],
        size: [length, width, height],
        top,
        yaw,
      } = entry.sighting;
      // Whatever its shape, an object stops some of the lines of sight through its upper half.
      const probes = [-0.4, 0, 0.4].flatMap((u) =>
        [-0.4, 0, 0.4].map((v) => new Vector3(u * length, v * width, top - height / 4)),
      );
      const turned = probes.map((probe) => probe.applyAxisAngle(UP, MathUtils.degToRad(yaw)).add(new Vector3(x, y, 0)));
      const isTray = entry.sighting.hollow && !entry.sighting.round;
      if (
        !entry.heldAt &&
        !isTray &&
        turned.filter((point) => seesPast(frame, point, 2 * SLACK)).length >= probes.length - 1
      )
        entry.hasLeft = true;
    }
  }

  /** An edit of the scene may have moved anything. The ids stay, for the next frame. */
  outdate(): void {
    for (const entry of this.entries.values())
      Object.assign(entry, { hasLeft: true, body: undefined, heldAt: undefined, knownAt: performance.now() });
  }

  /** Pairs by the camera alone: first what is where it was, then what looks like something that has left its place. */
  private match(detections: Detection[], mayBeElsewhere: (entry: Entry) => boolean): Map<Detection, Entry> {
    const pairs = [...this.entries.values()].flatMap((entry) => {
      const was = this.current(entry);
      return detections.flatMap((detection) => {
        // Something of several colours may show mostly one of them, and noise may blur a shape.
        const isSameColor = detection.color === entry.color;
        if (!isSameColor && detection.color && entry.color) return [];
        const isSameKind =
          detection.label === was.label || [detection, was].some(({ label }) => label.endsWith('object'));
        const isUnsure = detection.partial || entry.partial;
        const isAlike =
          isSameKind && ((isUnsure && detection.label === was.label) || areAlike(detection.size, was.size));
        const stayed = contains(was, detection.position) && (isAlike || (isUnsure && isSameColor));
        if (!stayed && !(isAlike && mayBeElsewhere(entry))) return [];
        return { entry, detection, rank: stayed ? 0 : 1, away: distance(detection.position, was.position) };
      });
    });
    const [matches, taken] = [new Map<Detection, Entry>(), new Set<Entry>()];
    for (const { entry, detection } of pairs.sort((a, b) => a.rank - b.rank || a.away - b.away)) {
      if (matches.has(detection) || taken.has(entry)) continue;
      matches.set(detection, entry);
      taken.add(entry);
    }
    return matches;
  }

  private newId(label: string): string {
    const count = (this.counts.get(label) ?? 0) + 1;
    this.counts.set(label, count);
    return label.replaceAll(' ', '-') + (count > 1 ? `-${count}` : '');
  }

  private entry(id: string): Entry {
    // The picture shows ids in capitals.
    const entry = this.entries.get(id.toLowerCase());
    if (entry) return entry;
    const ids = [...this.entries.keys()].join(', ');
    throw ids
      ? new Refusal(
          'not_found',
          `The camera has seen no ${id}. It has seen ${ids}.`,
          'Give one of those, or call look.',
        )
      : new Refusal('not_found', 'The camera has seen no objects yet.', 'Call look, and give an id from it.');
  }

  private hasMoved({ hasLeft, heldAt, body }: Entry): boolean {
    if (hasLeft) return true;
    const now = this.senses.measure();
    if (heldAt) return !isGripping(now);
    const pose = body && now.objects[body.index];
    return body !== undefined && (!pose || hasShifted(body.pose, pose));
  }

  private current({ sighting, heldAt }: Entry): Sighting {
    if (!heldAt) return sighting;
    const carried = this.senses.toolAt(this.senses.measure().joints).multiply(heldAt.clone().invert());
    const along = new Vector3(1, 0, 0).applyAxisAngle(UP, MathUtils.degToRad(sighting.yaw)).transformDirection(carried);
    const position = new Vector3(...sighting.position).applyMatrix4(carried).toArray();
    return placed(sighting, position, MathUtils.radToDeg(Math.atan2(along.y, along.x)));
  }
}
