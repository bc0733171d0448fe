import type { Trajectory } from '../../contract/console.ts';
import { RADIANS_PER_DEGREE, TOLERANCE } from '../../contract/joints.ts';
import type { Robot } from '../../contract/model.ts';
import type { Limits } from '../../contract/settings/cell.ts';
import { ArmPoints } from '../../planning/arm-points.ts';
import { gap } from '../path.ts';

/** How far ahead of its limit an arm may be within a hop, which a smooth profile needs. */
const LEAD_MS = 100;
/** How old a pose may be when the server first gives it. */
const POSE_AGE_MS = 200;
const MARKS_KEPT = 25;
const ADVICE = "Name the move tool's speed in cell.mcp.arguments.speed, or lower the speed in the arm's server.";

/** The arm was here, to within `slack` metres at any part, no earlier than `since`. */
interface Mark {
  joints: number[];
  points: Float64Array;
  slack: number;
  since: number;
}

/** Holds a server that picks its own speed to the cell's limits during one move. Times are those of `performance.now`. */
export class SpeedWatch {
  private readonly arm: ArmPoints;
  private readonly topSpeed: number;
  private readonly jointSpeeds: number[];
  private readonly marks: Mark[] = [];

  /** `latest` is the last pose that the server gave. */
  constructor(
    private readonly robot: Robot,
    { max_speed, max_joint_speed }: Limits,
    { points, step }: Trajectory,
    private latest: number[],
  ) {
    this.arm = new ArmPoints(robot, { joints: latest, width: robot.gripper?.stroke ?? 0, objects: [], holding: null });
    // A move that was approved in high speed mode has its own speed as its limit.
    const path = points.map((joints) => this.arm.at(joints));
    this.topSpeed = Math.max(max_speed, ...path.map((pose, i) => this.arm.shift(path[i - 1] ?? pose, pose) / step));
    this.jointSpeeds = robot.joints.map(({ kind, maxSpeed }) =>
      Math.min(maxSpeed, kind === 'revolute' ? max_joint_speed * RADIANS_PER_DEGREE : this.topSpeed),
    );
  }

  /** However old its poses are, the arm is not past the last hop's end before it is given the next. */
  setOff(from: number[], at: number): void {
    const points = this.arm.at(from);
    this.note({ joints: from, points, slack: this.arm.shift(this.arm.at(this.latest), points), since: at - LEAD_MS });
  }

  /** A pose was read between its question and its answer. Taking the longest time between two, no delay reads as speed. */
  problemWith(joints: number[], askedAt: number, answeredAt: number): string | undefined {
    // A server that repeats itself may only be late with the next pose.
    if (!gap(joints, this.latest)) return undefined;
    this.latest = joints;
    const points = this.arm.at(joints);
    for (const mark of this.marks) {
      const seconds = (answeredAt - mark.since) / 1000;
      if (this.arm.shift(mark.points, points) > this.topSpeed * seconds + mark.slack + TOLERANCE.prismatic)
        return `The arm went faster than ${Math.round(this.topSpeed * 1000)} mm/s. ${ADVICE}`;
      const racing = this.robot.joints.find(
        ({ kind }, i) =>
          Math.abs((joints[i] as number) - (mark.joints[i] as number)) >
          (this.jointSpeeds[i] as number) * seconds + TOLERANCE[kind],
      );
      if (racing) return `${racing.name} went faster than its limit. ${ADVICE}`;
    }
    this.note({ joints, points, slack: 0, since: askedAt - POSE_AGE_MS });
    return undefined;
  }

  private note(mark: Mark): void {
    if (this.marks.push(mark) > MARKS_KEPT) this.marks.shift();
  }
}
