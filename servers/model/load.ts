import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { jointProblem, jointsFromUser } from '../contract/joints.ts';
import type { CellModel, Robot } from '../contract/model.ts';
import type { CellSettings, Limits } from '../contract/settings/cell.ts';
import { findHome } from '../planning/home.ts';
import { coarsened } from './looks.ts';
import { withTool } from './robot.ts';
import { loadScene } from './scene.ts';
import { regionBody, shapesOf } from './solids.ts';
import { loadUrdf } from './urdf.ts';

const SCENES = ['table', 'sorting', 'obstacles', 'empty'];
const BUILT_IN_HOME = [0, -90, 90, -90, -90, 0];

const asset = (path: string) => createRequire(import.meta.url).resolve(`#assets/${path}`);

/** Says which key of the config, and which file, a problem is in. */
const reading = <Value>(key: string, path: string, read: (path: string) => Promise<Value>) =>
  read(path).catch((error) => Promise.reject(new Error(`cell.${key}: ${path}: ${error.message}`)));

function sceneFile(scene: string, configDir: string): string {
  const path = SCENES.includes(scene) ? asset(`scenes/${scene}.yaml`) : resolve(configDir, scene);
  if (existsSync(path)) return path;
  throw new Error(`cell.scene: ${path}: there is no such file. The built-in scenes are ${SCENES.join(', ')}.`);
}

/** The user's own URDF and scene. */
export const ownFiles = ({ urdf, scene }: CellSettings, configDir: string): string[] =>
  [urdf, scene && !SCENES.includes(scene) ? scene : undefined].flatMap((path) =>
    path ? resolve(configDir, path) : [],
  );

export async function loadModel(settings: CellSettings, configDir: string): Promise<CellModel> {
  // The simulation's cup and tray are not on a real table.
  const { urdf, tool, limits, scene = settings.driver === 'sim' ? 'table' : 'empty' } = settings;
  const packages = Object.entries(settings.packages).map(([name, folder]) => [name, resolve(configDir, folder)]);
  const arm = await reading('urdf', urdf ? resolve(configDir, urdf) : asset('robots/arm.urdf'), (path) =>
    loadUrdf(path, settings.base_link, settings.tip_link, Object.fromEntries(packages)),
  );
  const shapes = (
    await Promise.all(tool.shapes.map((solid) => shapesOf(solid, configDir, '#6f7680'))).catch((error) =>
      Promise.reject(new Error(`cell.tool.shapes: ${error.message}`)),
    )
  ).flat();
  const robot = withTool(arm, { gripper: tool.gripper, shapes, mass: settings.payload, tcp: settings.tcp });
  narrowJoints(robot, limits.joints);
  const { zones, ...surroundings } = await reading('scene', sceneFile(scene, configDir), loadScene);
  return {
    robot: { ...robot, links: robot.links.map(coarsened) },
    poses: posesOf(robot, settings),
    ...surroundings,
    fixtures: surroundings.fixtures.map(coarsened),
    zones: [...zones, ...limits.keep_out].map((zone) => regionBody(zone.name, zone)),
    workspace: limits.workspace ?? null,
  };
}

function narrowJoints(robot: Robot, ranges: Limits['joints']): void {
  for (const [name, range] of Object.entries(ranges)) {
    const joint = robot.joints.find((joint) => joint.name === name);
    if (!joint)
      throw new Error(`cell.limits.joints: ${name} is not one of ${robot.joints.map(({ name }) => name).join(', ')}.`);
    const [lower = 0, upper = 0] = jointsFromUser([joint, joint], range);
    Object.assign(joint, { lower: Math.max(joint.lower, lower), upper: Math.min(joint.upper, upper) });
    if (joint.lower >= joint.upper) throw new Error(`cell.limits.joints: ${name} has no room left to move.`);
  }
}

function posesOf(robot: Robot, { poses, urdf }: CellSettings): CellModel['poses'] {
  const named = Object.entries(poses).map(([name, given]): [string, number[]] => {
    const joints = jointsFromUser(robot.joints, given);
    const problem = jointProblem(robot.joints, joints);
    if (problem) throw new Error(`cell.poses.${name}: ${problem}`);
    return [name, joints];
  });
  const given = Object.fromEntries(named);
  const usual = jointsFromUser(robot.joints, BUILT_IN_HOME);
  return { home: given.home ?? (urdf || jointProblem(robot.joints, usual) ? findHome(robot) : usual), ...given };
}
