/** What picking and placing have in common: the objects as seen, and short straight moves. */
import { MathUtils, type Matrix4, Vector3 } from 'three';
import type { Snapshot } from '../contract/console.ts';
import { positionOf } from '../contract/frames.ts';
import type { GripGoal } from '../contract/goals.ts';
import { Refusal } from '../contract/refusal.ts';
import type { Sighting } from '../contract/sighting.ts';
import { bodyAt, type Scene } from '../model/scene.ts';
import type { CollisionChecker } from './collision.ts';
import { Obstruction, refusalFor } from './collision-words.ts';
import { curveThrough } from './curve.ts';
import type { GripPlanner } from './grip.ts';
import { straightPath } from './line.ts';
import type { MovePlanner, Occasion } from './moves.ts';
import type { Planned, Situation } from './planned.ts';
import type { Pace } from './timing.ts';

/** In m/s, on the way to an object or its support. */
const CLOSING_IN_SPEED = 0.12;
const POSTURES_TRIED = 4;
const IK_ATTEMPTS = 10;
/** The sine of a tilt that counts as none. */
const PLUMB = 0.01;
const AIMING_ROUNDS = 3;

export function sightingOf({ sightings }: Situation, id: string): Sighting {
  const found = sightings.find((one) => one.id === id.toLowerCase());
  if (found) return found;
  throw new Refusal(
    'stale_state',
    `An earlier step moves the ${id} to where the camera has not seen it.`,
    'End the sequence there, and call look.',
  );
}

export const notInScene = ({ label }: Sighting) =>
  new Refusal(
    'not_found',
    `The camera sees a ${label} where the scene has none, so a path that touches it cannot be checked.`,
    "Ask the user to put it in the scene's file.",
  );

export const movedBy = (frame: Matrix4, by: Vector3): Matrix4 => frame.clone().setPosition(positionOf(frame).add(by));

export const gently = (pace: Pace): Pace => ({ ...pace, speed: Math.min(pace.speed, CLOSING_IN_SPEED) });

export const told = (planned: Planned, label: string): Planned => ({ ...planned, step: { ...planned.step, label } });

/** The planners, as one request may use them. */
export class Handling {
  constructor(
    readonly scene: Scene,
    readonly collisions: CollisionChecker,
    readonly moves: MovePlanner,
    readonly grips: GripPlanner,
    readonly occasion: Occasion,
    /** Whether the arm must keep its posture: elbow, wrist and shoulder stay on their sides, clear of singularities. */
    private readonly keepsPosture: boolean,
  ) {}

  /** How much further from things the arm must be before it goes on by a route. */
  get stray(): number {
    return this.scene.model.stray?.distance ?? 0;
  }

  toolAt(joints: number[]): Matrix4 {
    return this.moves.chain.forward(joints).clone();
  }

  /** The id of the loose object that a refusal is due to, which the caller could move. */
  culpritOf(refusal: Refusal | undefined, { state, sightings }: Situation): string | undefined {
    const { model } = this.scene;
    if (!(refusal instanceof Obstruction)) return undefined;
    return sightings.find((one) => model.objects[bodyAt(model, state, one) ?? -1]?.name === refusal.obstacle)?.id;
  }

  /** The index of the fixture that stands where something was seen. */
  fixtureAt({ position, size }: Sighting): number | undefined {
    return this.collisions.space.surroundings.find(
      ({ kind, shape }) =>
        kind === 'fixture' && positionOf(shape.frame).distanceTo(new Vector3(...position)) < Math.hypot(...size) / 2,
    )?.index;
  }

  /** Whether the arm can slant its tool only within its own plane, which turns with its first joint. */
  get isPlanar(): boolean {
    return this.moves.chain.joints.length < 6;
  }

  /**
   * The turn about the vertical, in degrees, at which a planar arm can take the frame that `frameAt` gives.
   * There is none if the frame points straight down, or is out of reach.
   */
  turnIntoPlane(frameAt: (turn: number) => Matrix4): number | undefined {
    const leanOf = (frame: Matrix4) => new Vector3().setFromMatrixColumn(frame, 2).setZ(0);
    const headingOf = ({ x, y }: Vector3) => MathUtils.radToDeg(Math.atan2(y, x));
    const unturned = frameAt(0);
    if (leanOf(unturned).length() < PLUMB) return undefined;
    let turn = headingOf(positionOf(unturned)) - headingOf(leanOf(unturned));
    let joints: number[] | undefined = this.scene.model.poses.home;
    // The first joint and the tool's point lie off the plane through the base, so the arm is asked where it would point.
    for (let round = 0; round < AIMING_ROUNDS; round++) {
      joints = this.moves.ik.follow(frameAt(turn), joints);
      if (!joints) return undefined;
      turn = headingOf(leanOf(this.toolAt(joints))) - headingOf(leanOf(unturned));
    }
    return turn;
  }

  /** The postures that put the tool at `frame`, clear of everything. */
  postures(state: Snapshot, frame: Matrix4): number[][] {
    const blocked = this.collisions.handAt(state, frame);
    if (blocked) throw refusalFor(blocked);
    const all = this.moves
      .posturesAt(frame, state.joints, IK_ATTEMPTS, 3 * IK_ATTEMPTS)
      .filter((joints) => !this.keepsPosture || !this.moves.nearSingularity([state.joints, joints]));
    if (!all.length) throw new Refusal('unreachable', 'The arm cannot reach it.');
    const hits = all.map((joints) => this.collisions.arrive(state, joints, true));
    const clear = all.filter((_, i) => !hits[i]);
    if (!clear.length) throw refusalFor(hits[0] as NonNullable<(typeof hits)[number]>);
    return clear.slice(0, POSTURES_TRIED);
  }

  /** The waypoints of a straight line from `joints`. */
  lineTo(joints: number[], frame: Matrix4): number[][] {
    const path = straightPath(this.moves.chain, this.moves.ik, joints, frame);
    if (!path || (this.keepsPosture && this.moves.nearSingularity(path)))
      throw new Refusal('unreachable', 'The arm cannot go straight to it, or straight away from it.');
    return path;
  }

  /** A straight step of the hand among things, which may touch the objects in `touched`. */
  along(state: Snapshot, path: number[][], pace: Pace, label: string, touched: number[] = []): Planned {
    const touch = touched.length || this.stray ? { objects: touched } : undefined;
    const planned = this.moves.follow(state, curveThrough(path), pace, '', touch);
    if (touch && planned.step.kind === 'move') planned.step.touch = touch;
    return told(planned, label);
  }

  grip(state: Snapshot, goal: GripGoal): Planned {
    return this.grips.plan(state, goal, this.occasion);
  }

  /** The widths to try that leave each finger some room beside an object. */
  widthsAround(width: number, rooms: number[]): number[] {
    const { stroke } = this.grips.gripper;
    return this.occasion.gripControl?.widths === false
      ? [stroke]
      : [...new Set(rooms.map((room) => Math.min(width + 2 * room, stroke)))];
  }
}
