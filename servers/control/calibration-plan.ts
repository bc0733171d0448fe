/** The moves of a calibration: an operator's own plan, which keeps room for the marker. */
import type { Room } from '../contract/calibration.ts';
import type { Plan, Snapshot } from '../contract/console.ts';
import type { Goal } from '../contract/goals.ts';
import { jointsForUser } from '../contract/joints.ts';
import { factOf, Refusal } from '../contract/refusal.ts';
import { withRoom } from './calibration-marker.ts';
import type { Cell } from './cell.ts';
import { slowly } from './manual-moves.ts';
import type { SensingReport } from './sensing.ts';

const MIN_MOVES = 10;

const bare = ({ carried: _room, ...state }: Snapshot): Snapshot => state;

/** Goes to the first posture of each view that can be reached, and then back to where the arm is `now`, if it can. */
export async function planViews(
  cell: Cell,
  now: Snapshot,
  views: number[][][],
  room: Room,
  report: SensingReport,
): Promise<Plan> {
  const { stage, model } = cell;
  stage.requireAccepted();
  const goalAt = (joints: number[]): Goal => ({
    kind: 'joints',
    joints: jointsForUser(model.robot.joints, joints),
    route: true,
    upright: false,
    ...slowly(cell),
  });
  const start = withRoom(model, { ...now, seen: cell.sensing.seenIn(now) }, room);
  const conditions = { sensed: report.sensed?.boxes };
  // What keeps the arm from any move is no lack of room.
  await stage.plan(start, []);
  const goals: Goal[] = [];
  let [from, obstacle] = [start, 'The arm cannot reach far enough from here.'];
  for (const postures of [...views, [now.joints]])
    for (const goal of postures.map(goalAt)) {
      cell.requireIdle();
      const leg = await stage.plan(from, [goal], conditions).catch((error) => {
        if (!(error instanceof Refusal) || error.code === 'busy') throw error;
        obstacle = factOf(error).replace('held room', 'room');
      });
      if (!leg) continue;
      from = leg.steps.at(-1)?.end ?? from;
      goals.push(goal);
      break;
    }
  if (goals.length < MIN_MOVES)
    throw new Error(
      `There is too little room here. ${obstacle} Move the hand into the open under Teach, or clear the table.`,
    );
  const plan = await stage.plan(start, goals, conditions);
  cell.requireIdle();
  return {
    ...plan,
    // The gripper does not really hold the room, and each step checks what it holds.
    start: bare(plan.start),
    steps: plan.steps.map((step) => ({ ...step, end: bare(step.end) })),
    warnings: plan.warnings.map((warning) =>
      warning.replace('The arm starts', "The arm, or the marker's room, starts"),
    ),
    ...report,
    room,
    ...(cell.driver.estimates && { estimate: true }),
  };
}
