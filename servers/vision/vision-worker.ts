/** The thread that makes frames and reads them. Control keeps the frames, so none is lost with it. */
import { writeFile } from 'node:fs/promises';
import { serve } from '../../common/worker.ts';
import type { Frame } from '../contract/camera-frame.ts';
import type { Plan, Snapshot } from '../contract/console.ts';
import type { CellSettings } from '../contract/settings/cell.ts';
import { frameOf, takeShot } from '../drivers/cameras/real-camera.ts';
import { type PackedScene, perScene } from '../model/scene.ts';
import { detect } from './detect.ts';
import { pngOf, viewOf } from './images.ts';
import { markedView } from './marks.ts';
import { pictureOf } from './picture.ts';
import { cloudOf, locate } from './points.ts';
import { Rasteriser } from './rasteriser.ts';

const rasteriserOf = perScene(({ model }) => new Rasteriser(model));

const api = {
  render: (scene: PackedScene, snapshot: Snapshot) => rasteriserOf(scene).render(snapshot),
  shoot: async (settings: CellSettings) => frameOf(await takeShot(settings), settings.camera?.pose),
  picture: (scene: PackedScene, plan: Plan) => new Uint8Array(pictureOf(rasteriserOf(scene), plan)),
  view: viewOf,
  markedView,
  detect,
  locate,
  savePng: (frame: Frame, path: string) => writeFile(path, pngOf(frame)),
  /** Returns how many points it holds. */
  async saveCloud(frame: Frame, path: string) {
    const { ply, points } = cloudOf(frame);
    await writeFile(path, ply);
    return points;
  },
};

export type VisionWorker = typeof api;
serve(api);
