/** Looks at a cell's hardware, and commands nothing. */

import { camerasOf } from '../contract/cameras.ts';
import { positionOf, tcpFrame } from '../contract/frames.ts';
import { jointsForUser } from '../contract/joints.ts';
import type { CellModel } from '../contract/model.ts';
import { rounded } from '../contract/numbers.ts';
import { type CameraSettings, isReal, MAIN_CAMERA } from '../contract/settings/camera.ts';
import type { CellSettings } from '../contract/settings/cell.ts';
import type { Survey } from '../contract/setup.ts';
import { loadModel } from '../planning/load.ts';
import { factsOf } from './arm-facts.ts';
import { frameOf, takeShot } from './cameras/real-camera.ts';
import { ArmConnection } from './connection.ts';
import { realArmOf } from './real-arm.ts';

export async function watchArm(settings: CellSettings, { robot }: CellModel, configDir: string) {
  const connection = await ArmConnection.open(await realArmOf(settings, robot, configDir), true);
  return { connection, toolPosition: () => positionOf(tcpFrame(robot, connection.reading.joints)).toArray() };
}

export async function survey(settings: CellSettings, configDir: string): Promise<Survey> {
  const found: Survey = { facts: { driver: settings.driver }, problems: [] };
  const note = (error: Error) => void found.problems.push(error.message.replace(/^not_found: /, ''));
  const model = await loadModel(settings, configDir).catch(note);
  const cameras =
    model &&
    (await Promise.resolve()
      .then(() => camerasOf(settings, model))
      .catch(note));
  if (!model || !cameras) return found;
  const { robot, fixtures, objects } = model;
  found.facts.model = `${robot.joints.length} joints, among ${[...fixtures, ...objects].map(({ name }) => name).join(', ')}`;
  if (settings.urdf || settings.robot)
    Object.assign(found.facts, robot.facts, {
      home: jointsForUser(robot.joints, model.poses.home).map(rounded).join(', '),
    });
  if (robot.missing.length) found.problems.push(`Nothing can move without ${robot.missing.join(', ')}.`);
  if (settings.driver === 'sim') {
    const unused = (['ur', 'ros', 'mcp', 'camera'] as const).filter((key) =>
      key === 'camera' ? settings.camera.some(isReal) : settings[key],
    );
    if (unused.length) found.facts.unused = `cell.${unused.join(', cell.')}: set cell.driver to reach real hardware`;
    return found;
  }
  found.facts.approval = settings.unattended
    ? 'policy may allow moves that nobody approves'
    : 'a person approves every move';
  await lookAtArm(settings, model, configDir, found).catch(note);
  for (const camera of cameras) if ('real' in camera) await surveyCamera(camera.real, found).catch(note);
  return found;
}

/** The arm alone. */
export async function surveyArm(settings: CellSettings, configDir: string): Promise<Survey> {
  const found: Survey = { facts: {}, problems: [] };
  try {
    const model = await loadModel(settings, configDir);
    const { missing } = model.robot;
    if (missing.length) found.problems.push(`Nothing can move without ${missing.join(', ')}.`);
    await lookAtArm(settings, model, configDir, found);
  } catch (error) {
    found.problems.push((error as Error).message);
  }
  return found;
}

async function lookAtArm(settings: CellSettings, model: CellModel, configDir: string, found: Survey) {
  const { connection } = await watchArm(settings, model, configDir);
  const { facts, problems } = factsOf(connection, model.robot);
  connection.close();
  Object.assign(found.facts, facts);
  found.problems.push(...problems);
}

async function surveyCamera(settings: CameraSettings, { facts, problems }: Survey) {
  const { camera, flat, uncalibrated } = frameOf(await takeShot(settings), settings.pose);
  facts[settings.name === MAIN_CAMERA ? 'camera' : `camera ${settings.name}`] =
    `${camera.width} by ${camera.height} pixels, ${flat ? 'without' : 'with'} depth`;
  if (uncalibrated) problems.push(uncalibrated);
}
