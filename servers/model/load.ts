import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { jointsFromUser, RADIANS_PER_DEGREE } from '../contract/joints.ts';
import type { CellModel, Robot, SceneBody } from '../contract/model.ts';
import { type CellSettings, type Limits, SCENES } from '../contract/settings/cell.ts';
import { isThere } from './files.ts';
import { withTool } from './robot.ts';
import { type Fit, readSceneFile } from './scene-file.ts';
import { type Placed, regionBody, shapesOf } from './solids.ts';
import { loadUrdf } from './urdf.ts';
import { coarsened } from './visual-meshes.ts';

const ROBOTS = { ur5e: 'robots/arm.urdf', so101: 'robots/so101.urdf' };

export const asset = (path: string) => createRequire(import.meta.url).resolve(`#assets/${path}`);

/** Says which key of the config, and which file, a problem is in. */
const reading = <Value>(key: string, path: string, read: (path: string) => Promise<Value>) =>
  read(path).catch((error) => Promise.reject(new Error(`cell.${key}: ${path}: ${error.message}`)));

function sceneFile(scene: string, configDir: string): string {
  const path = SCENES.includes(scene) ? asset(`scenes/${scene}.yaml`) : resolve(configDir, scene);
  if (isThere(path)) return path;
  throw new Error(`cell.scene: ${path}: there is no such file. The built-in scenes are ${SCENES.join(', ')}.`);
}

/** An MCP server says what tools it has only once it is reached. */
const drivesGripper = ({ driver, ur, ros }: CellSettings) =>
  driver === 'mcp' || driver === 'feetech' || Boolean(driver === 'ur' ? ur?.gripper : driver === 'ros' && ros?.gripper);

/** Bodies of one kind and name are numbered in the file's order. */
const fromFile = (kind: string, bodies: Placed[]): SceneBody[] =>
  bodies.map((body, index) => {
    const namesakes = bodies.slice(0, index).filter(({ name }) => name === body.name).length;
    return { ...body, id: [kind, body.name, namesakes].join(':'), source: 'file' };
  });

export async function readRobot(settings: CellSettings, configDir: string): Promise<Robot> {
  const { urdf, tool, limits } = settings;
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
  for (const joint of robot.joints)
    if (joint.kind === 'revolute') joint.tolerance = limits.max_rest_error * RADIANS_PER_DEGREE;
  return { ...robot, links: robot.links.map(coarsened) };
}

export type Surroundings = Omit<CellModel, 'robot' | 'poses'>;

export async function readSurroundings(settings: CellSettings, configDir: string, fit?: Fit): Promise<Surroundings> {
  // The simulation's cup and tray are not on a real table.
  const { limits, scene = settings.driver === 'sim' ? 'table' : 'empty' } = settings;
  const { fixtures, unlisted, objects, zones, camera, file } = await reading(
    'scene',
    sceneFile(scene, configDir),
    (path) => readSceneFile(path, fit),
  );
  const keptOut = [...zones, ...limits.keep_out].map((zone) => regionBody(zone.name, zone));
  return {
    fixtures: fromFile('fixture', fixtures.map(coarsened)),
    objects: fromFile('object', objects),
    ...(unlisted.length > 0 && { unlisted: fromFile('unlisted', unlisted.map(coarsened)) }),
    zones: fromFile('zone', keptOut),
    camera,
    file,
    workspace: limits.workspace ?? null,
    ...(limits.max_stray > 0 && {
      stray: { distance: limits.max_stray, angle: limits.max_tracking_error * RADIANS_PER_DEGREE },
    }),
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
