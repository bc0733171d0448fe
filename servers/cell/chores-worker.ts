/** Work that comes in pieces too large to share a thread with Stop: reading meshes, and a real camera's pictures. */
import { Console } from 'node:console';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { expose, transfer } from 'comlink';
import nodeEndpoint from 'comlink/dist/esm/node-adapter.mjs';
import type { CellModel } from '../contract/model.ts';
import type { CellSettings } from './settings.ts';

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
  /** The physics of the model that it loaded last. */
  async compile() {
    const compiled = (await (await import('../simulation/engine.ts')).Engine.load(model)).compiled();
    return transfer(compiled, [compiled.buffer]);
  },
  async capture(settings: CellSettings) {
    const { frameOf, takeShot } = await import('../camera/real-camera.ts');
    const frame = frameOf(await takeShot(settings), settings.camera?.pose);
    // sharp's buffers cannot change threads.
    const rgb = new Uint8Array(frame.rgb);
    return transfer({ ...frame, rgb }, [rgb.buffer, frame.depth.buffer as ArrayBuffer]);
  },
};

export type ChoresWorker = typeof chores;
expose(chores, nodeEndpoint(parentPort as MessagePort));
