import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { MathUtils, type Matrix4, type Vector3 } from 'three';
import { linkFrames, positionOf } from '../contract/frames.ts';
import { jointsFromUser } from '../contract/joints.ts';
import type { CellModel, Robot, SceneBody } from '../contract/model.ts';
import { type CellSettings, type Limits, SCENES } from '../contract/settings/cell.ts';
import { isThere } from './files.ts';
import { coarsened } from './looks.ts';
import { withTool } from './robot.ts';
import { readSceneFile, type Scale } from './scene-file.ts';
import { type Placed, regionBody, shapesOf } from './solids.ts';
import { loadUrdf } from './urdf.ts';

const ROBOTS = { ur5e: 'robots/arm.urdf', so101: 'robots/so101.urdf' };
/** From the shoulder to the last joint, in metres. */
const BUILT_IN_LENGTH = 1.04;
/** How wide a gripper must open for the default scene's objects. */
const SCENE_GRIP = 0.08;
/** How much larger its objects may be, against the distances between them. */
const CROWDING = 1.5;

export const asset = (path: string) => createRequire(import.meta.url).resolve(`#assets/${path}`);

/** Says which key of the config, and which file, a problem is in. */
const reading = <Value>(key: string, path: string, read: (path: string) => Promise<Value>) =>
  read(path).catch((error) => Promise.reject(new Error(`cell.${key}: ${path}: ${error.message}`)));

function sceneFile(scene: string, configDir: string): string {
  const path = SCENES.includes(scene) ? asset(`scenes/${scene}.yaml`) : resolve(configDir, scene);
  if (isThere(path)) return path;
  throw new Error(`cell.scene: ${path}: there is no such file. The built-in scenes are ${SCENES.join(', ')}.`);
}

/** How the default scene is fitted to an arm's reach and grip. An arm like the built-in one gets it as it is. */
function scaleFor(robot: Robot): Scale {
  const frames = linkFrames(robot, []);
  const places = robot.joints.map((joint) =>
    positionOf(frames[robot.links.findIndex((link) => link.joint === joint)] as Matrix4),
  );
  const length = places.slice(2).reduce((sum, place, i) => sum + place.distanceTo(places[i + 1] as Vector3), 0);
  const ratio = length / BUILT_IN_LENGTH;
  const distances = ratio > 0.95 && ratio < 1.3 ? 1 : MathUtils.clamp(ratio, 0.2, 5);
  const grip = (robot.gripper?.maxGrip ?? SCENE_GRIP) / SCENE_GRIP;
  return { distances, sizes: Math.min(1, grip, CROWDING * distances) };
}

/** An MCP server says what tools it has only once it is reached. */
const drivesGripper = ({ driver, ur, ros }: CellSettings) =>
  driver === 'mcp' || Boolean(driver === 'ur' ? ur?.gripper : driver === 'ros' && ros?.gripper);

/** Bodies of one kind and name are numbered in the file's order. */
const fromFile = (kind: string, bodies: Placed[]): SceneBody[] =>
  bodies.map((body, index) => {
    const namesakes = bodies.slice(0, index).filter(({ name }) => name === body.name).length;
    return { ...body, id: [kind, body.name, namesakes].join(':'), source: 'file' };
  });

/** All of the model that files and settings say, which is all but the poses. */
export async function readModel(settings: CellSettings, configDir: string): Promise<Omit<CellModel, 'poses'>> {
  // The simulation's cup and tray are not on a real table.
  const { urdf, tool, limits, scene = settings.driver === 'sim' ? 'table' : 'empty' } = settings;
  const packages = Object.entries(settings.packages).map(([name, folder]) => [name, resolve(configDir, folder)]);
  const arm = await reading('urdf', urdf ? resolve(configDir, urdf) : asset(ROBOTS[settings.robot ?? 'ur5e']), (path) =>
    loadUrdf(path, { base: settings.base_link, tip: settings.tip_link }, Object.fromEntries(packages)),
  );
  const solids = await Promise.all(tool.shapes.map((solid) => shapesOf(solid, configDir, '#6f7680'))).catch((error) =>
    Promise.reject(new Error(`cell.tool.shapes: ${error.message}`)),
  );
  const robot = withTool(arm, {
    gripper: tool.gripper,
    tcp: settings.tcp,
    mass: settings.payload,
    visuals: solids.flatMap(({ visuals }) => visuals),
    collisions: solids.flatMap(({ collisions }) => collisions),
    driven: drivesGripper(settings),
  });
  narrowJoints(robot, limits.joints);
  const { fixtures, objects, zones, camera } = await reading('scene', sceneFile(scene, configDir), (path) =>
    readSceneFile(path, settings.scene ? undefined : scaleFor(robot)),
  );
  const keptOut = [...zones, ...limits.keep_out].map((zone) => regionBody(zone.name, zone));
  return {
    robot: { ...robot, links: robot.links.map(coarsened) },
    fixtures: fromFile('fixture', fixtures.map(coarsened)),
    objects: fromFile('object', objects),
    zones: fromFile('zone', keptOut),
    camera,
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
