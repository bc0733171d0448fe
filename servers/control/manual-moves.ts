/** What an operator does by hand. It is planned and checked as an agent's move is, and runs slowly. */
import { type ManualMove, type Offered, RECOVERY_SPEED } from '../contract/console.ts';
import { positionOf } from '../contract/frames.ts';
import type { Goal } from '../contract/goals.ts';
import { jointAt, jointsForUser } from '../contract/joints.ts';
import { mm } from '../contract/numbers.ts';
import type { Cell } from './cell.ts';
import { OPERATOR } from './plan-store.ts';

const JOINT_DEGREES_PER_SECOND = 15;

export const slowly = ({ limits }: Cell) => ({
  speed: Math.min(RECOVERY_SPEED, limits.max_speed),
  jointSpeed: JOINT_DEGREES_PER_SECOND,
});

const signed = (value: number) => (value < 0 ? `−${-value}` : `+${value}`);

function goalFor(cell: Cell, recovery: ManualMove): [goal: Goal, purpose: string] {
  const { joints } = cell.measure();
  switch (recovery.kind) {
    case 'home':
      return [{ kind: 'named', name: 'home', route: true, ...slowly(cell) }, 'Go home'];
    case 'named':
      return [{ ...recovery, route: true, ...slowly(cell) }, `Go to the pose "${recovery.name}"`];
    case 'target': {
      const { position } = recovery;
      return [
        { kind: 'pose', position, route: true, ...slowly(cell) },
        `Take the tool to ${position.map(mm).join(', ')} mm`,
      ];
    }
    case 'open':
      return [{ kind: 'release' }, 'Open the gripper'];
    case 'shift': {
      const { axis, millimetres } = recovery;
      const target = positionOf(cell.stage.chain.forward(joints));
      target[axis] += millimetres / 1000;
      return [
        { kind: 'pose', position: target.toArray(), ...slowly(cell) },
        `Jog ${signed(millimetres)} mm along ${axis.toUpperCase()}`,
      ];
    }
    case 'turn': {
      const { joint, by } = recovery;
      const turns = jointAt(cell.model.robot.joints, joint).kind === 'revolute';
      const now = jointsForUser(cell.model.robot.joints, joints);
      const target = now.with(joint, (now[joint] as number) + (turns ? by : by / 1000));
      return [
        { kind: 'joints', joints: target, ...slowly(cell) },
        `Jog J${joint + 1} by ${signed(by)}${turns ? '°' : ' mm'}`,
      ];
    }
  }
}

export async function planRecovery(cell: Cell, recovery: ManualMove): Promise<Offered> {
  const [goal, purpose] = goalFor(cell, recovery);
  const plan = await cell.plan([goal], OPERATOR);
  return { plan, digest: cell.offer({ plan, purpose }, OPERATOR) };
}

/** It works during a stop too, which is when a jammed arm must be freed. */
export function planLimp(cell: Cell): string {
  if (cell.driver.measure().limp === undefined) throw new Error('This arm cannot go limp.');
  return cell.offer({ limp: true }, OPERATOR);
}

export function hold(cell: Cell, by: string): void {
  if (!cell.driver.measure().limp) return;
  cell.driver.stop();
  cell.station.events.happened({ event: 'recovery', by, detail: 'Hold the arm where it is' });
}

export async function recover(cell: Cell, digest: string): Promise<void> {
  if (!cell.plans.isLimp(digest)) return void cell.execute(digest);
  cell.plans.take(digest);
  cell.requireAtRest();
  cell.plans.withdraw(() => 'The arm went limp.');
  await cell.driver.goLimp?.();
}

/** Only a plan that an operator asked for has a purpose, so an agent's cannot be run this way. */
export function describeRecovery(cell: Cell, digest: string): string {
  if (cell.plans.isLimp(digest)) return 'Let the arm go limp';
  cell.requireRunnable();
  const purpose = cell.plans.planned(digest)?.purpose;
  if (!purpose) throw new Error('Something has moved since that was planned. Plan it again.');
  return purpose;
}
