/** The cell's geometry as plain data: one description for the planner, the physics, the camera and the console. */

import type { SceneFile } from './settings/scene.ts';

export type Vec3 = [number, number, number];
/** x, y, z, w */
export type Quat = [number, number, number, number];

export interface Pose {
  position: Vec3;
  quaternion: Quat;
}

/** Round shapes stand along z. */
export type Geometry =
  | { kind: 'box'; size: Vec3 }
  | { kind: 'cylinder'; radius: number; length: number }
  | { kind: 'sphere'; radius: number }
  /** Three coordinates a vertex, three indices a triangle. It collides as its convex hull. */
  | { kind: 'mesh'; vertices: number[]; indices: number[] }
  /** A profile of (radius, z) turned about z. It can be seen, and cannot collide. */
  | { kind: 'lathe'; profile: [number, number][] };

export interface Shape extends Pose {
  geometry: Geometry;
  color: string;
}

export interface Body {
  name: string;
  visuals: Shape[];
  collisions: Shape[];
  mass?: number;
}

export interface Joint {
  name: string;
  kind: 'revolute' | 'prismatic';
  axis: Vec3;
  /** Radians or metres. */
  lower: number;
  upper: number;
  maxSpeed: number;
  /** How far off its target a turning joint may rest, if not the usual. */
  tolerance?: number;
  /** Which value drives it: an arm joint's index, or `finger` for the gripper's width. */
  drive: number | 'finger';
  /** A finger's: its value at each end, and the gripper's `widths`. Older replays lack it, and theirs move half the width. */
  travel?: { closed: number; open: number; widths: number[] };
  /** Set if it follows the joint that it is driven by, and is not that joint itself. */
  mimic?: { multiplier: number; offset: number };
}

export interface Link extends Body {
  /** The index of an earlier link, or -1 for the base. */
  parent: number;
  origin: Pose;
  joint?: Joint;
}

/** Its fingers close along the tool's x axis, and point along its z. */
export interface Gripper {
  /** Its width at even steps of its actuator, from closed to open. */
  widths: number[];
  /** The last of them. */
  stroke: number;
  /** The widest thing that it can hold. A hinged jaw opens further than that. */
  maxGrip: number;
  minForce: number;
  maxForce: number;
  /** Where the pads meet, in the tool's frame. */
  pad: Vec3;
  /** How far the fingertips reach past that. */
  tips: number;
  /** The links on the side of +x, and of -x. There are none if the model does not have its fingers. */
  sides: [number[], number[]];
  /** Whether the side of -x stands still. */
  fixedJaw: boolean;
  /** The joint that a controller commands, if the gripper is the URDF's own. */
  actuator?: string;
}

export interface Robot {
  links: Link[];
  /** The arm's joints, from the base out, without those that mimic them. */
  joints: Joint[];
  /** The index of the link at the tool centre point. */
  tcp: number;
  gripper: Gripper | null;
  /** Links, by name, that the maker's SRDF says need no check against each other. */
  uncheckedPairs?: [string, string][];
  /** Collision geometry that could not be found. While there is any, nothing moves. */
  missing: string[];
  /** What was worked out from the URDF, and what of it is not used, for a person to check. */
  facts?: Record<string, string>;
}

/** A box along the base's axes. */
export interface Region {
  min: Vec3;
  max: Vec3;
  /** In degrees, for a zone or the workspace: a turn about the vertical through its middle. */
  yaw?: number;
}

export interface SceneBody extends Body {
  /** Names the same body in each version of the scene. */
  id: string;
  /** Who put it in the scene. */
  source: 'file' | 'camera' | 'operator';
  pose: Pose;
  fragile?: boolean;
  /** Whether it is carried level, as a cup is. */
  spills?: boolean;
  /** Whether it is one of the scene file's obstacles, which the camera does not list as objects. */
  obstacle?: boolean;
}

export interface CameraModel {
  /** The camera looks along its z, with x to the right of the image and y down. */
  pose: Pose;
  width: number;
  height: number;
  fx: number;
  fy: number;
  cx: number;
  cy: number;
  /** Whether a simulated camera adds a real sensor's noise. */
  noise?: boolean;
}

export interface CellModel {
  robot: Robot;
  /** The joints of each named pose. */
  poses: { home: number[] } & Record<string, number[]>;
  /** What never moves, the table first. */
  fixtures: SceneBody[];
  objects: SceneBody[];
  /** Obstacles that are in the simulation and its pictures, and that the planner is not told of. */
  unlisted?: SceneBody[];
  /** Where no part of the arm, nor what it holds, may go. */
  zones: SceneBody[];
  /** Where the tool and what it holds must stay. */
  workspace: Region | null;
  /** How far any part of the arm, and any joint, may be from its planned path. Plans keep room for that. */
  stray?: { distance: number; angle: number };
  camera: CameraModel;
  /** What the scene was made from. Consoles and replays do without. */
  file?: SceneFile;
}
