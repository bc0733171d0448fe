import type { Vector3 } from 'three';
import type { Limits } from '../../cell/settings.ts';
import type { Trajectory } from '../../contract/console.ts';
import { positionOf, tcpFrame } from '../../contract/frames.ts';
import type { Robot } from '../../contract/model.ts';
import { RADIANS_PER_DEGREE, TOLERANCE } from '../../motion/joints.ts';

/** How old a pose may be when the server gives it, in seconds. */
const POSE_AGE = 0.1;
const READINGS_KEPT = 25;
const ADVICE = "Name the move tool's speed in cell.mcp.arguments.speed, or lower the speed in the arm's server.";

/** Holds a server that picks its own speed to the cell's limits, by the poses that it gives during one move. */
export class SpeedWatch {
  private readonly toolSpeed: number;
  private readonly jointSpeeds: number[];
  private readonly readings: { joints: number[]; tool: Vector3; askedAt: number }[];

  /** `start` is where the arm is at rest. Times are those of `performance.now`. */
  constructor(
    private readonly robot: Robot,
    { max_speed, max_joint_speed }: Limits,
    { points, step }: Trajectory,
    start: number[],
  ) {
    // A move that was approved in high speed mode has its own speed as its limit.
    const path = points.map((joints) => this.toolAt(joints));
    this.toolSpeed = Math.max(max_speed, ...path.map((point, i) => point.distanceTo(path[i - 1] ?? point) / step));
    this.jointSpeeds = robot.joints.map(({ kind, maxSpeed }) =>
      Math.min(maxSpeed, kind === 'revolute' ? max_joint_speed * RADIANS_PER_DEGREE : this.toolSpeed),
    );
    this.readings = [{ joints: start, tool: this.toolAt(start), askedAt: performance.now() }];
  }

  /** A pose was read between its question and its answer. Taking the longest time between two, no delay reads as speed. */
  problemWith(joints: number[], askedAt: number, answeredAt: number): string | undefined {
    const tool = this.toolAt(joints);
    for (const earlier of this.readings) {
      const seconds = (answeredAt - earlier.askedAt) / 1000 + POSE_AGE;
      if (tool.distanceTo(earlier.tool) > this.toolSpeed * seconds + TOLERANCE.prismatic)
        return `The tool went faster than ${Math.round(this.toolSpeed * 1000)} mm/s. ${ADVICE}`;
      const racing = this.robot.joints.find(
        ({ kind }, i) =>
          Math.abs((joints[i] as number) - (earlier.joints[i] as number)) >
          (this.jointSpeeds[i] as number) * seconds + TOLERANCE[kind],
      );
      if (racing) return `${racing.name} went faster than its limit. ${ADVICE}`;
    }
    if (this.readings.push({ joints, tool, askedAt }) > READINGS_KEPT) this.readings.shift();
    return undefined;
  }

  private toolAt(joints: number[]): Vector3 {
    return positionOf(tcpFrame(this.robot, joints));
  }
}
