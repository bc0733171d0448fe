/** Everything heavy in the cell loads from here. */

import { isDeepStrictEqual } from 'node:util';
import type { MainModule } from '@mujoco/mujoco';
import { ArmConnection } from '../drivers/connection.ts';
import type { Ranges } from '../drivers/controller.ts';
import type { Driver } from '../drivers/driver.ts';
import { HardwareDriver } from '../drivers/hardware-driver.ts';
import { findArm } from '../drivers/lock.ts';
import { realArmOf } from '../drivers/real-arm.ts';
import { Engine, startMujoco } from '../drivers/sim/engine.ts';
import { SimDriver } from '../drivers/sim/sim.ts';
import { withUnlisted } from '../model/seen.ts';
import { Cell } from './cell.ts';
import { LoadedScene } from './loaded-scene.ts';
import type { CellServices, Design } from './options.ts';

async function simulate(stage: LoadedScene, starting: Promise<MainModule>) {
  const [engine] = await Promise.all([
    starting.then((mujoco) => new Engine(mujoco, withUnlisted(stage.scene.model))),
    stage.prepare(),
  ]);
  return (before?: SimDriver) => new SimDriver(engine, stage.design.settings.sim.time_scale, before);
}

/** The design, with its joints' limits narrowed to what the robot says that it can reach. */
function within(ranges: Ranges, { settings, ...design }: Design): Design {
  const joints = { ...settings.limits.joints };
  for (const [name, [lower, upper]] of Object.entries(ranges)) {
    const [least, most] = joints[name] ?? [lower, upper];
    joints[name] = [Math.max(lower, least), Math.min(upper, most)];
  }
  return { ...design, settings: { ...settings, limits: { ...settings.limits, joints } } };
}

/** `reached` is given a real arm's driver as soon as it can take a stop. */
export async function assembleCell(station: CellServices, reached: (driver: Driver) => void): Promise<Cell> {
  const { settings, configDir } = station.options;
  if (settings.driver === 'sim') {
    const mujoco = startMujoco();
    const [stage] = await Promise.all([LoadedScene.load(station.planning, station.options), mujoco]);
    stage.requireAccepted();
    return new Cell(stage, (await simulate(stage, mujoco))(), station);
  }
  const stage = await LoadedScene.load(station.planning, station.options);
  const { model } = stage.scene;
  // The robot comes first: while it is away this is tried again and again, and collision shapes are slow to load.
  const arm = await realArmOf(settings, model.robot, configDir);
  station.shareStop(await findArm(arm));
  const driver = new HardwareDriver(await ArmConnection.open(arm), model);
  try {
    reached(driver);
    const fitted = driver.ranges
      ? await LoadedScene.load(station.planning, within(driver.ranges, station.options))
      : stage;
    driver.adopt(fitted.scene.model, fitted.scene.limits);
    fitted.requireAccepted();
    await fitted.prepare();
    return new Cell(fitted, driver, station);
  } catch (error) {
    await driver.close();
    throw error;
  }
}

/** What a connection to a real arm is made from, and checked against. */
function wiringOf({ design: { settings, configDir }, scene }: LoadedScene) {
  const { driver, ur, ros, mcp, feetech } = settings;
  return [driver, ur, ros, mcp, feetech, scene.model.robot, ['mcp', 'feetech'].includes(driver) && configDir];
}

/** Puts the station's design in force, and leaves the arm and the objects where they are. False if that takes a new connection. */
export async function reviseCell(cell: Cell, why: string): Promise<boolean> {
  const { station, driver, stage: before } = cell;
  const ranges = driver instanceof HardwareDriver ? driver.ranges : undefined;
  const stage = await LoadedScene.load(station.planning, within(ranges ?? {}, station.options));
  stage.requireAccepted();
  if (driver instanceof SimDriver) {
    const carryOn = await simulate(stage, startMujoco());
    await cell.comeToRest(why);
    cell.adopt(stage, carryOn(driver));
    driver.close();
    return true;
  }
  if (!(driver instanceof HardwareDriver && isDeepStrictEqual(wiringOf(stage), wiringOf(before)))) return false;
  await stage.prepare();
  await cell.comeToRest(why);
  driver.adopt(stage.scene.model, stage.design.settings.limits);
  cell.adopt(stage, driver);
  return true;
}
