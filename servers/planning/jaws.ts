/** The gripper's two sides against the scene's objects: what they hold, and what closing them would do. */
import { Vector3 } from 'three';
import type { Snapshot } from '../contract/console.ts';
import type { Convex } from './convex.ts';
import { type Contact, contactOf, shifted } from './distance.ts';
import type { Part, Space } from './space.ts';

const TOUCHING = 0.0002;
/** A simulated grip is soft, and its contacts come and go. */
const HOLDING = 0.0005;
/** Closing by less than the gap keeps a finger that swings from passing through. */
const CAUTION = 0.7;
const MAX_STEPS = 60;
const NOWHERE = new Vector3();

export interface Pinch {
  /** The objects that closing would touch, the first one first. */
  touched: number[];
  end: Snapshot;
}

export class Jaws {
  private readonly sides: Part[][];
  private readonly objects: Convex[][];

  constructor(private readonly space: Space) {
    const { arm, surroundings, model } = space;
    this.sides = (model.robot.gripper?.sides ?? []).map((links) => arm.filter(({ index }) => links.includes(index)));
    this.objects = model.objects.map((_, object) =>
      surroundings.filter(({ kind, index }) => kind === 'object' && index === object).map(({ shape }) => shape),
    );
  }

  /** The object that is squeezed between the pads. */
  held(state: Snapshot): number | null {
    const held = this.near(state).find((object) => this.squeeze(object, NOWHERE, HOLDING));
    return held ?? null;
  }

  /** What closing to `width` would touch, and how it would end. */
  pinch(start: Snapshot, width: number): Pinch {
    // A gripper that reports only open or closed says nothing of how wide the thing is.
    if (start.holding !== null) return { touched: [start.holding], end: start };
    const touched = this.near(start)
      .map((object) => ({ object, at: this.widthAtTouch(start, object, width) }))
      .filter(({ at }) => at > width)
      .sort((a, b) => b.at - a.at);
    const [first] = touched;
    const end = first && this.closeOn({ ...start, width: first.at }, first.object, width);
    return { touched: touched.map(({ object }) => object), end: end ?? { ...start, width } };
  }

  /** Arranges the cell, and gives the objects that a finger could reach. */
  private near(state: Snapshot): number[] {
    const { space, sides } = this;
    space.arrange({ ...state, holding: null });
    const stroke = space.model.robot.gripper?.stroke ?? 0;
    const isNear = (shape: Convex) => sides[0]?.some((part) => space.shapeOf(part).sphereTo(shape) < stroke);
    return this.objects.flatMap((shapes, object) => (shapes.some(isNear) ? object : []));
  }

  /** Where each side comes nearest to an object that has been pushed aside. */
  private contactsWith(object: number, push: Vector3): Contact[] {
    return this.sides.map((parts) =>
      (this.objects[object] as Convex[])
        .flatMap((shape) => shifted(shape, push, () => parts.map((part) => contactOf(this.space.shapeOf(part), shape))))
        .reduce((nearest, contact) => (contact.distance < nearest.distance ? contact : nearest)),
    );
  }

  private get closingAxis(): Vector3 {
    return new Vector3().setFromMatrixColumn(this.space.chain.tool, 0);
  }

  /** Whether each side touches with its pad: the contact faces within 45° of the way that it closes. */
  private squeeze(object: number, push: Vector3, within: number): boolean {
    const axis = this.closingAxis;
    return this.contactsWith(object, push).every(
      ({ distance, normal }, side) => distance < within && (side ? -1 : 1) * normal.dot(axis) > Math.SQRT1_2,
    );
  }

  /** The width at which a closing finger meets an object, or `least` if it does not before that. */
  private widthAtTouch({ joints, width: from }: Snapshot, object: number, least: number): number {
    const moving = this.space.model.robot.gripper?.fixedJaw ? 1 : 2;
    for (let width = from; width > least; ) {
      this.space.pose(joints, width);
      const distance = Math.min(
        ...this.contactsWith(object, NOWHERE)
          .slice(0, moving)
          .map(({ distance }) => distance),
      );
      if (distance < TOUCHING) return width;
      width -= CAUTION * moving * distance;
    }
    return least;
  }

  /** The side that touches first pushes the object over to the other. Nothing, if they do not get hold of it. */
  private closeOn(start: Snapshot, object: number, least: number): Snapshot | undefined {
    const push = new Vector3();
    for (let step = 0, { width } = start; step < MAX_STEPS && width >= least; step++) {
      this.space.pose(start.joints, width);
      const [plus = 0, minus = 0] = this.contactsWith(object, push).map(({ distance }) => distance);
      if (Math.max(Math.abs(plus), Math.abs(minus)) < TOUCHING) {
        if (!this.squeeze(object, push, TOUCHING)) return undefined;
        const objects = start.objects.map((pose, index) =>
          index === object
            ? {
                ...pose,
                position: push
                  .clone()
                  .add(new Vector3(...pose.position))
                  .toArray(),
              }
            : pose,
        );
        return { ...start, objects, width, holding: object };
      }
      push.addScaledVector(this.closingAxis, (plus - minus) / 2);
      width -= CAUTION * (plus + minus);
    }
    return undefined;
  }
}
