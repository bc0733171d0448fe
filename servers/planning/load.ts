import { jointProblem, jointsFromUser } from '../contract/joints.ts';
import type { CellModel } from '../contract/model.ts';
import type { CellSettings } from '../contract/settings/cell.ts';
import { readModel } from '../model/load.ts';
import { findHome } from './home.ts';

const BUILT_IN_HOME = [0, -90, 90, -90, -90, 0];

/** The whole model. It is made here, since finding a home takes inverse kinematics. */
export async function loadModel(settings: CellSettings, configDir: string): Promise<CellModel> {
  const model = await readModel(settings, configDir);
  return { ...model, poses: posesOf(model, settings) };
}

function posesOf(
  { robot, fixtures: [table] }: Omit<CellModel, 'poses'>,
  { poses, urdf, robot: builtIn = 'ur5e' }: CellSettings,
): CellModel['poses'] {
  const named = Object.entries(poses).map(([name, given]): [string, number[]] => {
    const joints = jointsFromUser(robot.joints, given);
    const problem = jointProblem(robot.joints, joints);
    if (problem) throw new Error(`cell.poses.${name}: ${problem}`);
    return [name, joints];
  });
  const given = Object.fromEntries(named);
  const usual = jointsFromUser(robot.joints, BUILT_IN_HOME);
  return {
    home:
      given.home ?? (urdf || builtIn !== 'ur5e' || jointProblem(robot.joints, usual) ? findHome(robot, table?.pose.position[2] ?? 0) : usual),
    ...given,
  };
}
