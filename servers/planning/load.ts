import { jointProblem, jointsFromUser } from '../contract/joints.ts';
import type { CellModel } from '../contract/model.ts';
import { type CellSettings, SCENES } from '../contract/settings/cell.ts';
import { readRobot, readSurroundings } from '../model/load.ts';
import type { Fit } from '../model/scene-file.ts';
import { fitScene } from './fit-scene.ts';
import { findHome } from './home.ts';

const BUILT_IN_HOME = [0, -90, 90, -90, -90, 0];

/** The whole model. It is made here, since fitting a scene and finding a home take inverse kinematics. */
export async function loadModel(settings: CellSettings, configDir: string): Promise<CellModel> {
  const robot = await readRobot(settings, configDir);
  const read = (fit?: Fit) => readSurroundings(settings, configDir, fit);
  const model = { robot, ...(await read(isFitted(settings) ? await fitScene(robot, read) : undefined)) };
  return { ...model, poses: posesOf(model, settings) };
}

const isUr5e = ({ urdf, robot = 'ur5e' }: CellSettings) => !urdf && robot === 'ur5e';

/** A real table stays as it is, and so does a scene that was chosen for the user's own arm. */
function isFitted(settings: CellSettings): boolean {
  const { driver, urdf, scene } = settings;
  return driver === 'sim' && !isUr5e(settings) && (!scene || (!urdf && SCENES.includes(scene)));
}

function posesOf(model: Omit<CellModel, 'poses'>, settings: CellSettings): CellModel['poses'] {
  const [{ robot }, { poses }] = [model, settings];
  const named = Object.entries(poses).map(([name, given]): [string, number[]] => {
    const joints = jointsFromUser(robot.joints, given);
    const problem = jointProblem(robot.joints, joints);
    if (problem) throw new Error(`cell.poses.${name}: ${problem}`);
    return [name, joints];
  });
  const given = Object.fromEntries(named);
  const usual = jointsFromUser(robot.joints, BUILT_IN_HOME);
  const isUsual = isUr5e(settings) && !jointProblem(robot.joints, usual);
  return { home: given.home ?? (isUsual ? usual : findHome(model)), ...given };
}
