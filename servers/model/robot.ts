import { Vector3 } from 'three';
import { at, linkFrames } from '../contract/frames.ts';
import type { Link, Robot, Shape, Vec3 } from '../contract/model.ts';
import { box, cylinder } from './shapes.ts';
import type { Arm } from './urdf.ts';

/** After the Robotiq 2F-85. */
const GRIPPER = { stroke: 0.085, minForce: 20, maxForce: 235 };
export const GRIPPER_TCP: Vec3 = [0, 0, 0.145];
const DARK = '#24272c';
const STEEL = '#a9aeb5';

export interface Tool {
  gripper: boolean;
  /** Whatever else is on the flange, in the tip link's frame. */
  shapes: Shape[];
  mass: number;
  tcp: Vec3;
}

/** Puts a tool on the end of an arm. */
export function withTool(
  { links: arm, tip, joints, missing, facts }: Arm,
  { gripper, shapes, mass, tcp }: Tool,
): Robot {
  const tool: Link = { name: 'tool', parent: tip, origin: at([0, 0, 0]), visuals: shapes, collisions: shapes, mass };
  const point: Link = { name: 'tcp', parent: tip, origin: at(tcp), visuals: [], collisions: [] };
  const links = [...arm, ...(gripper ? gripperLinks(tip, arm.length) : []), tool, point];
  return { links, joints, tcp: links.length - 1, gripper: gripper ? GRIPPER : null, missing, facts };
}

/** The links whose height no joint changes. */
export function levelLinks(robot: Robot): number[] {
  const frames = linkFrames(robot, []);
  const level = new Set([-1]);
  for (const [index, frame] of frames.entries()) {
    const { parent, joint } = robot.links[index] as Link;
    const swivels =
      joint?.kind === 'revolute' && Math.abs(new Vector3(...joint.axis).transformDirection(frame).z) > 0.99999;
    if (level.has(parent) && (!joint || swivels)) level.add(index);
  }
  return [...level].slice(1);
}

function gripperLinks(tip: number, palmIndex: number): Link[] {
  const palmShapes = [cylinder(0.036, 0.001, 0.05, DARK), box([0.118, 0.044, 0.034], [0, 0, 0.065], DARK)];
  const palm: Link = {
    name: 'gripper',
    parent: tip,
    origin: at([0, 0, 0]),
    visuals: [...palmShapes, cylinder(0.0375, 0.012, 0.018, STEEL), box([0.112, 0.014, 0.006], [0, 0, 0.083], STEEL)],
    collisions: palmShapes,
    mass: 0.8,
  };
  const finger = (name: string, side: number): Link => ({
    name,
    parent: palmIndex,
    origin: at([0, 0, 0]),
    joint: {
      name,
      kind: 'prismatic',
      axis: [side, 0, 0],
      lower: 0,
      upper: GRIPPER.stroke / 2,
      maxSpeed: 0.05,
      drive: 'finger',
    },
    visuals: [
      box([0.009, 0.022, 0.078], [side * 0.0075, 0, 0.124], STEEL),
      box([0.003, 0.022, 0.038], [side * 0.0015, 0, 0.144], DARK),
    ],
    collisions: [box([0.012, 0.022, 0.078], [side * 0.006, 0, 0.124], STEEL)],
    mass: 0.06,
  });
  return [palm, finger('left finger', 1), finger('right finger', -1)];
}
