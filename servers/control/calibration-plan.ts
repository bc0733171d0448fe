/** The moves of a calibration: an operator's own plan, which keeps room for the marker. */
import type { Room } from '../contract/calibration.ts';
import type { Plan, Snapshot } from '../contract/console.ts';
import type { Goal } from '../contract/goals.ts';
import { jointsForUser } from '../contract/joints.ts';
import { factOf, Refusal } from '../contract/refusal.ts';
import { roomBody } from './calibration-marker.ts';
import type { Cell } from './cell.ts';
import { slowly } from './recovery.ts';

const MIN_MOVES = 9;
const UNSENSED =
  'No camera watches these moves: it would take the marker for an obstacle, or is not calibrated. Only the scene, and objects that were looked for, were checked.';

const bare = ({ carried: _room, ...state }: Snapshot): Snapshot => state;

/** Goes to the first posture of each view that can be reached, and then back to where the arm is `now`. */
export async function planViews(cell: Cell, now: Snapshot, views: number[][][], room: Room): Promise<Plan> {
  const { stage, model } = cell;
  stage.requireAccepted();
  const goalAt = (joints: number[]): Goal => ({
    kind: 'joints',
    joints: jointsForUser(model.robot.joints, joints),
    route: true,
    upright: false,
    ...slowly(cell),
  });
  const start: Snapshot = { ...now, seen: cell.sensing.seenIn(now), carried: roomBody(model, now, room) };
  const goals: Goal[] = [];
  let [from, obstacle] = [start, 'The arm cannot reach far enough from here.'];
  for (const postures of views)
    for (const goal of postures.map(goalAt)) {
      cell.requireIdle();
      const leg = await stage.plan(from, [goal]).catch((error) => {
        if (!(error instanceof Refusal) || error.code === 'busy') throw error;
        obstacle = factOf(error);
      });
      if (!leg) continue;
      from = leg.steps.at(-1)?.end ?? from;
      goals.push(goal);
      break;
    }
  const cramped = (why: string) =>
    new Error(`There is too little room here. ${why} Move the hand into the open under Recovery, or clear the table.`);
  if (goals.length < MIN_MOVES) throw cramped(obstacle);
  const plan = await stage.plan(start, [...goals, goalAt(now.joints)]).catch((error) => {
    throw error.code === 'collision' ? cramped(factOf(error)) : error;
  });
  cell.requireIdle();
  return {
    ...plan,
    // The gripper does not really hold the room, and each step checks what it holds.
    start: bare(plan.start),
    steps: plan.steps.map((step) => ({ ...step, end: bare(step.end) })),
    unsensed: UNSENSED,
    ...(cell.driver.estimates && { estimate: true }),
  };
}
