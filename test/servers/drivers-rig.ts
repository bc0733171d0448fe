import { expect, vi } from 'vitest';
import { FeetechEmulator } from '../fixtures/robots/feetech.ts';
import { McpEmulator } from '../fixtures/robots/mcp.ts';
import { RosEmulator } from '../fixtures/robots/ros.ts';
import { UrEmulator } from '../fixtures/robots/ur.ts';
import { HOME, openRig } from './rig.ts';

export const EMULATORS = {
  ur: () => new UrEmulator().start(),
  'ros 1': () => new RosEmulator(1).start(),
  'ros 2': () => new RosEmulator(2).start(),
  mcp: () => new McpEmulator().start(),
  feetech: () => new FeetechEmulator().calibrated().start(),
};

/** `expect.poll` cannot tell concurrent tests apart. */
export const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 20 });

export const turned = (degrees) => HOME.with(0, degrees);
export const degreesOf = (joints) => joints.map((angle) => (angle * 180) / Math.PI);

/** A cell on an emulated robot, or without one on the simulation. Both end with the test. */
export async function openCell({ onTestFinished }, robot, more = {}) {
  onTestFinished(() => robot?.close());
  const rig = await openRig({ unattended: true, sim: {}, ...robot?.settings, ...more });
  // The last motion may still be writing its record into the folder.
  onTestFinished(() => eventually(rig.close));
  const base = () => degreesOf(robot?.joints ?? rig.cell.measure().joints)[0];
  const home = robot?.home ?? HOME;
  return {
    ...rig,
    home,
    /** Matches the angles that this arm may end at, if it is told these. */
    near: (angles) =>
      angles.map((angle) => expect.toSatisfy((value) => Math.abs(value - angle) < (robot?.within ?? 0.5))),
    /** The base's true angle in degrees. */
    base,
    stop: () => rig.station.latch.stop?.by,
    turn: (degrees) => rig.act('move_to_joint_pose', { joints: home.with(0, degrees) }),
    /** Starts a turn that would take a quarter of a minute, and returns once the arm is under way. */
    async setOff() {
      await rig.arm.call('get_current_pose');
      const task = await rig.arm.call('move_to_joint_pose', { joints: home.with(0, 85), speed: 0.05 });
      await eventually(() => expect(rig.station.latch.stop?.by ?? base() > 1).toBe(true));
      return task;
    },
    /** Resets once the fault has gone and the arm is still. */
    async reset() {
      await eventually(() => expect(rig.cell.driver.measure()).toSatisfy(({ fault, moving }) => !fault && !moving));
      rig.station.reset('tester');
    },
  };
}
