import type { CellModel } from '../contract/model.ts';
import type { CellSettings } from '../contract/settings/cell.ts';
import { Chores } from '../control/chores.ts';
import type { Engine } from '../model/engine.ts';
import { Rasteriser } from '../vision/rasteriser.ts';
import type { Connection } from './connection.ts';
import type { Camera, Devices, Frame } from './driver.ts';
import { HardwareDriver, type Pinch } from './hardware-driver.ts';
import { SimDriver } from './sim/sim.ts';

export function simulatedDevices(settings: CellSettings, engine: Engine): Devices {
  const driver = new SimDriver(engine, settings.sim.time_scale);
  const rasteriser = new Rasteriser(engine.cell);
  return { driver, simulation: driver, camera: { capture: () => rasteriser.render(driver.measure()) } };
}

/** One picture is fetched at a time, and all who ask meanwhile share the next, so that none gets an old one. */
function realCamera(settings: CellSettings): Camera {
  const chores = new Chores();
  let busy: Promise<unknown> = Promise.resolve();
  let next: Promise<Frame> | undefined;
  return {
    capture() {
      next ??= busy.then(() => {
        next = undefined;
        return chores.ask((them) => them.capture(settings));
      });
      busy = next.catch(() => {});
      return next;
    },
    close: () => void busy.then(() => chores.close()),
  };
}

export function realDevices(settings: CellSettings, connection: Connection, model: CellModel, pinch: Pinch): Devices {
  return { driver: new HardwareDriver(connection, model, pinch), camera: realCamera(settings) };
}
