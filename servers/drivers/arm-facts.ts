import { positionOf, tcpFrame } from '../contract/frames.ts';
import { jointProblem, jointsForUser } from '../contract/joints.ts';
import type { Robot } from '../contract/model.ts';
import { rounded } from '../contract/numbers.ts';
import type { Survey } from '../contract/setup.ts';
import type { ArmConnection } from './connection.ts';

/** How a connected arm stands. */
export function factsOf({ arm, controller, reading, fault }: ArmConnection, robot: Robot): Survey {
  const { joints, grip } = reading;
  // An arm that can go limp rests against its stops, which lie beyond its limits.
  const beyond = reading.limp === undefined && jointProblem(robot.joints, joints);
  return {
    facts: {
      arm: arm.name,
      ...controller?.facts,
      joints: jointsForUser(robot.joints, joints).map(rounded).join(', '),
      tool: `at ${positionOf(tcpFrame(robot, joints)).toArray().map(rounded).join(', ')} m`,
      gripper: grip ? `${Math.round(grip.opening * 100)}% open${grip.holds ? ', holding' : ''}` : 'none set up',
    },
    problems: [fault, ...(controller?.problems ?? []), beyond && `The arm is outside its limits. ${beyond}`].flatMap(
      (problem) => problem || [],
    ),
  };
}
