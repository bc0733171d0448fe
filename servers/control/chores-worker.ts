/** Work that comes in pieces too large to share a thread with Stop: reading meshes, and coding pictures. */
import { Console } from 'node:console';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { expose, transfer } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import type { CellModel } from '../contract/model.ts';
import type { CellSettings } from '../contract/settings/cell.ts';
import type { Pixels, Region } from '../drivers/cameras/codec.ts';

// Libraries chat on the console, and stdout may be carrying MCP.
globalThis.console = new Console(process.stderr);

let model: CellModel;

const chores = {
  async loadModel(settings: CellSettings, configDir: string) {
    model = await (await import('../model/load.ts')).loadModel(settings, configDir);
    return model;
  },
  async inspect(settings: CellSettings, configDir: string): Promise<string[]> {
    return (await chores.loadModel(settings, configDir)).robot.missing;
  },
  /** Takes each step of a cell's start that needs no robot, and throws if the cell could not move. */
  async rehearse(settings: CellSettings, configDir: string): Promise<void> {
    const { robot } = await chores.loadModel(settings, configDir);
    if (robot.missing.length) throw new Error(`cell.urdf: nothing can move without ${robot.missing.join(', ')}.`);
    if (settings.driver !== 'sim') await (await import('../drivers/real-arm.ts')).realArmOf(settings, robot, configDir);
    await chores.compile();
  },
  /** The physics of the model that it loaded last. */
  async compile() {
    const compiled = (await (await import('../model/engine.ts')).Engine.load(model)).compiled();
    return transfer(compiled, [compiled.buffer]);
  },
  async capture(settings: CellSettings) {
    const { frameOf, takeShot } = await import('../drivers/cameras/real-camera.ts');
    const frame = frameOf(await takeShot(settings), settings.camera?.pose);
    // Shared, so that the cell's thread copies nothing when it has the picture encoded.
    const rgb = new Uint8Array(new SharedArrayBuffer(frame.rgb.length));
    rgb.set(frame.rgb);
    return transfer({ ...frame, rgb }, [frame.depth.buffer as ArrayBuffer]);
  },
  async png(pixels: Pixels) {
    const file = new Uint8Array((await import('../drivers/cameras/codec.ts')).encodePng(pixels));
    return transfer(file, [file.buffer]);
  },
  async jpeg(pixels: Pixels, region: Region, maxSize: number, maxBytes: number) {
    return (await import('../drivers/cameras/codec.ts')).encodeJpeg(pixels, region, maxSize, maxBytes);
  },
};

export type ChoresWorker = typeof chores;
expose(chores, nodeEndpoint(parentPort as MessagePort));
