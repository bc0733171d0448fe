import { Connection } from '../drivers/connection.ts';
import type { Devices, Driver } from '../drivers/driver.ts';
import { findArm } from '../drivers/lock.ts';
import { realDevices, simulatedDevices } from '../drivers/open.ts';
import { realArmOf } from '../drivers/real-arm.ts';
import { Engine } from '../model/engine.ts';
import { watchEdits } from '../model/files.ts';
import { loadModel, ownFiles } from '../model/load.ts';
import { CollisionChecker } from '../planning/collision.ts';
import { Cell, type Surroundings } from './cell.ts';
import { Chores } from './chores.ts';

/** Everything heavy in the cell loads from here. `reached` is given the driver as soon as it can take a stop. */
export async function assembleCell(station: Surroundings, reached: (driver: Driver) => void): Promise<Cell> {
  const { settings, configDir } = station.options;
  const files = ownFiles(settings, configDir);
  const edited = watchEdits(files);
  // Our own files load in less time than a thread takes to start.
  const chores = files.length || settings.tool.shapes.some(({ mesh }) => mesh) ? new Chores() : undefined;
  let connection: Connection | undefined;
  let collisions: CollisionChecker;
  let devices: Devices | undefined;
  try {
    const model = await (chores?.ask((them) => them.loadModel(settings, configDir)) ?? loadModel(settings, configDir));
    // The robot comes first: while it is away this is tried again and again, and physics is slow to load.
    if (settings.driver !== 'sim') {
      const arm = await realArmOf(settings, model.robot, configDir);
      station.shareStop(await findArm(arm));
      connection = await Connection.open(arm);
      devices = realDevices(settings, connection, model, (start) => collisions.pinch(start).end);
      reached(devices.driver);
    }
    const engine = await Engine.load(model, await chores?.ask((them) => them.compile()));
    collisions = new CollisionChecker(engine);
    return new Cell(model, devices ?? simulatedDevices(settings, engine), collisions, station, edited);
  } catch (error) {
    await devices?.driver.close();
    connection?.close();
    throw error;
  } finally {
    chores?.close();
  }
}
