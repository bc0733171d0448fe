/** What the cell and the console say to each other. Radians, metres and seconds. */

import { z } from 'zod';
import type { Stop } from '../../common/stop.ts';
import type { CalibrationRun, Glimpse, Marker, Room } from './calibration.ts';
import type { CameraModel, CellModel, Pose, Region, SceneBody, Shape, Vec3 } from './model.ts';
import type { Limits } from './settings/cell.ts';
import type { SceneFile } from './settings/scene.ts';
import type { Sighting } from './sighting.ts';

/** The arm and everything loose, at one moment. */
export interface Snapshot {
  joints: number[];
  /** The gripper's opening. */
  width: number;
  /** In the order of the model's objects. */
  objects: Pose[];
  /** The index of the object in the gripper. */
  holding: number | null;
  /** What a real gripper holds that only a camera knows of. */
  carried?: SceneBody;
  /** In a plan for a real arm: the other objects that only a camera knows of. */
  seen?: SceneBody[];
}

/** What the depth cameras saw that the scene does not explain. */
export interface Sensed {
  /** In milliseconds since the epoch. */
  at: number;
  cameras: string[];
  /** Boxes around it, with no padding. */
  boxes: Shape[];
  /** Three coordinates a point, for drawing. */
  points: number[];
}

export type SpeedMode = 'normal' | 'high';

export interface Telemetry extends Snapshot {
  /** When it was measured, in milliseconds since the epoch. */
  at: number;
  tcp: Vec3;
  /** From outside, on the arm, in newtons. */
  force: number;
  /** Whether that is more than the weight of what it holds. */
  pressing: boolean;
  moving: boolean;
  /** Whether a plan is running, even if the arm stands still just now. */
  busy: boolean;
  /** Whether a real gripper has hold of something. `holding` is then only what the scene has there. */
  gripping?: boolean;
  /** Whether `gripping` only means closed, because nothing senses a hold. */
  gripAssumed?: boolean;
  /** Whether its motors are off. Absent for an arm that cannot go limp. */
  limp?: boolean;
  stop: Stop | null;
  speedMode: SpeedMode;
  simulated: boolean;
  /** Why the driver does not trust the arm, in words that say what to do. */
  fault?: string;
  /** The digests of the previews that can still run. One that leaves never returns. */
  livePlans: string[];
}

export interface Trajectory {
  /** Seconds between points. The arm moves linearly in joint space from each to the next. */
  step: number;
  points: number[][];
}

/** Indices among the model's bodies. */
export interface Touched {
  objects: number[];
  fixtures?: number[];
}

export type PlanStep = {
  label: string;
  duration: number;
  /** What the cell is expected to look like afterwards, with what the gripper then holds. */
  end: Snapshot;
  /** A sighting that the arm will have put somewhere else by then. */
  moved?: Pick<Sighting, 'id' | 'position' | 'yaw'>;
} & (
  | {
      kind: 'move';
      trajectory: Trajectory;
      /** How far the part that goes furthest travels. Older replays lack it. */
      travel?: number;
      /** What the hand may touch, and any force at which it ends early. The hand then keeps no room for straying. */
      touch?: Touched & { force?: number };
    }
  | {
      kind: 'grip';
      /** What the fingers are told. They stop short of it on an object. */
      width: number;
      force: number;
      /** Whether they squeeze what they meet. Older replays lack it. */
      closes?: boolean;
    }
);

/** The closest that the arm, or what it holds, comes to anything around it, to within a few millimetres. */
export interface Clearance {
  distance: number;
  /** The part of the arm, and what it passes. */
  of: string;
  to: string;
  /** The nearest point on each. */
  points: [Vec3, Vec3];
  /** Seconds into the plan. */
  time: number;
}

/** A preview's payload, and exactly what the driver is given once it is approved. */
export interface Plan {
  /** The version of the scene that it was planned in, and alone can run in. Older replays lack it. */
  scene?: number;
  start: Snapshot;
  steps: PlanStep[];
  /** What each goal comes to, in a person's words, and how many of the steps it takes. Older replays lack it. */
  parts?: { label: string; steps: number }[];
  /** The same in one line, with each pick and its place told as one. */
  summary?: string;
  /** Only what it does to things, if that is short and nothing else grips or touches. */
  title?: string;
  duration: number;
  /** Of the fastest part of the arm or what it holds, in m/s. */
  peakSpeed: number;
  /** That part, unless it is the tool. */
  fastest?: string;
  /** The part whose path is longest, if the arm moves. */
  furthest?: { part: string; distance: number };
  /** The box that the tool's path stays in. */
  region: Region;
  clearance: Clearance | null;
  /** How far the arm may be from this path, if that is allowed for. The clearance is less by as much, down to 0. */
  stray?: number;
  /** Why it is high-risk, in plain words. Empty if it is not. */
  warnings: string[];
  /** What it was checked against besides the scene, and what was not. Older replays have neither. */
  sensed?: Sensed;
  unsensed?: string;
  /** Of a calibration: the room that its moves keep for the marker. */
  room?: { ahead: number; radius: number };
  /** Whether the robot's controller picks the path, so that this one is only what is expected. */
  estimate?: boolean;
  /** The camera frame that the agent named, or else the last that it was given. */
  frame?: { takenAt: number; aimedBy: boolean };
}

/** A plan that can run once, by its digest. */
export interface Offered {
  digest: string;
  plan: Plan;
}

/** What was measured, `time` seconds into a move. */
export interface Sample extends Snapshot {
  time: number;
}

export interface Replay extends Offered {
  startedAt: number;
  measured: Sample[];
  status: string;
  reason?: string;
  simulated: boolean;
  /** The plan's frame, as a data URL. */
  image?: string;
  /** The cell as it was, if it has changed since. */
  model?: CellModel;
}

const point = z.tuple([z.number(), z.number(), z.number()]);

export const grantScope = z.strictObject({
  /** The top speed of any part of the arm, in m/s. */
  speed: z.number().positive(),
  /** The box that the tool's point must stay in. Its size also bounds the rest of the arm: see `maxTravelIn`. */
  region: z
    .strictObject({ min: point, max: point })
    .refine(({ min, max }) => min.every((low, i) => low < (max[i] as number)), 'must end after it starts on each axis'),
  gripper: z.boolean(),
});
export type GrantScope = z.output<typeof grantScope>;

/** The elbow is rarely inside a grant's box. So that it cannot swing freely, one move takes no part further than this. */
export const maxTravelIn = ({ min, max }: Region): number =>
  Math.hypot(...max.map((high, axis) => high - (min[axis] as number)));

/** The top speed of any part in an operator's own moves, in m/s. */
export const RECOVERY_SPEED = 0.05;

const recovery = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('home') }),
  z.object({ kind: z.literal('named'), name: z.string() }),
  z.object({ kind: z.literal('target'), position: point }),
  z.object({ kind: z.literal('open') }),
  z.object({ kind: z.literal('shift'), axis: z.enum(['x', 'y', 'z']), millimetres: z.number().min(-50).max(50) }),
  /** Degrees, or millimetres for a joint that slides. */
  z.object({ kind: z.literal('turn'), joint: z.int().min(0), by: z.number().min(-5).max(5) }),
]);
export type ManualMove = z.output<typeof recovery>;

/** A camera as the console lists it, without its address. */
export interface CameraView {
  name: string;
  /** The name of the link that carries it. */
  link?: string;
  simulated: boolean;
  /** Whether it has a pose. */
  placed: boolean;
  /** Who gives its intrinsics, if anyone. */
  lens?: 'camera' | 'config';
}

/** What the cell was made from, for an operator to edit. */
export interface Layout {
  scene: SceneFile;
  limits: Limits;
}

export interface LivePicture {
  /** A data URL. */
  image: string;
  /** As the picture was taken, and at its full size. */
  camera: CameraModel;
  measured: Snapshot;
  /** Why nothing can be drawn onto it. */
  uncalibrated?: string;
}

export const cellCommand = z.discriminatedUnion('command', [
  z.object({ command: z.literal('model') }),
  /** A PNG of a pending plan. */
  z.object({ command: z.literal('picture'), digest: z.string() }),
  z.object({ command: z.literal('limits') }),
  z.object({ command: z.literal('layout') }),
  z.object({ command: z.literal('sceneSource') }),
  /** What a camera sees that the scene lacks. */
  z.object({ command: z.literal('see') }),
  /** Puts a simulation back as it began. */
  z.object({ command: z.literal('resetScene') }),
  z.object({ command: z.literal('cameras') }),
  /** A new picture, of at most `size` pixels a side. */
  z.object({ command: z.literal('live'), camera: z.string(), size: z.int().min(16).max(1280) }),
  /** A pending plan's frame, as a data URL. */
  z.object({ command: z.literal('frame'), digest: z.string() }),
  z.object({ command: z.literal('planRecovery'), recovery }),
  /** A digest that switches the motors off when it is run, as a recovery move is. */
  z.object({ command: z.literal('planLimp') }),
  z.object({ command: z.literal('hold') }),
  /** The marker to print, and the room that is kept for it. */
  z.object({ command: z.literal('marker'), camera: z.string() }),
  z.object({ command: z.literal('planCalibration'), camera: z.string(), keepsLens: z.boolean() }),
  z.object({ command: z.literal('calibration') }),
  z.object({ command: z.literal('calibrationEdit') }),
  z.object({ command: z.literal('replay'), sha256: z.string().regex(/^[0-9a-f]{64}$/) }),
  z.object({ command: z.literal('prepareDemo') }),
  z.object({ command: z.literal('endHighSpeed') }),
  /** Stops the arm if it is running a move of this client. */
  z.object({ command: z.literal('stopClient'), client: z.string() }),
  z.object({
    command: z.literal('placeObject'),
    name: z.string(),
    position: point.refine((at) => Math.hypot(...at) < 10, 'is over 10 m away'),
  }),
  /** Turns one joint of the simulated arm, as a bump would. */
  z.object({ command: z.literal('nudgeArm'), joint: z.int().min(0), by: z.number().min(-0.2).max(0.2) }),
]);

export type CellCommand = z.input<typeof cellCommand>;

interface Results {
  model: CellModel;
  limits: { speed: number };
  layout: Layout;
  see: Pick<Sighting, 'label' | 'position' | 'size' | 'yaw'>[];
  cameras: CameraView[];
  live: LivePicture;
  frame: string | undefined;
  planRecovery: Offered;
  planLimp: string;
  marker: Marker & { room: Room };
  /** Without moves if the picture does not show the marker. */
  planCalibration: { glimpse: Glimpse; offered?: Offered };
  calibration: CalibrationRun | null;
  replay: Replay;
}
export type CellCommandResult<Command extends CellCommand> = Command['command'] extends keyof Results
  ? Results[Command['command']]
  : unknown;
