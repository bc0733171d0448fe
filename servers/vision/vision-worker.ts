/** The thread that makes frames and reads them. Control keeps the frames, so none is lost with it. */

import { writeFile } from 'node:fs/promises';
import { serve } from '../../common/worker.ts';
import type { PlacedMarker } from '../contract/calibration.ts';
import { blankFrame, type Frame } from '../contract/camera-frame.ts';
import { type Camera, poseAt } from '../contract/cameras.ts';
import type { Plan, Snapshot } from '../contract/console.ts';
import type { CameraModel, Region } from '../contract/model.ts';
import { isDistorted, undistort } from '../drivers/cameras/lens.ts';
import { frameOf, takeShot } from '../drivers/cameras/real-camera.ts';
import { type PackedScene, perScene } from '../model/scene.ts';
import { withUnlisted } from '../model/seen.ts';
import { detectByColor } from './by-color.ts';
import { changed, type Moment } from './change.ts';
import { detect } from './detect.ts';
import { renderThrough } from './distortion.ts';
import { pngOf, viewOf } from './images.ts';
import { depthOfKnown, fitsModel } from './known.ts';
import { drawMarker } from './marker-drawing.ts';
import { markedView } from './marks.ts';
import { addNoise } from './noise.ts';
import { type Look, ObstacleFinder } from './obstacles.ts';
import { boxesAround, Voxels } from './obstacles-voxels.ts';
import { pictureOf } from './picture.ts';
import { cloudOf, locate } from './points.ts';
import { Rasteriser } from './rasteriser.ts';

const rasteriserOf = perScene(({ model }) => new Rasteriser(withUnlisted(model)));
const finderOf = perScene(({ model }) => new ObstacleFinder(model));
/** Seeds each frame's noise. */
let noisyFrames = 0;

const api = {
  /** A frame from one camera, with the cell as in `now`. */
  async capture(scene: PackedScene, camera: Camera, now: Snapshot, marker?: PlacedMarker): Promise<Frame> {
    const rasteriser = rasteriserOf(scene);
    const placed = (lens: CameraModel) => ({ ...lens, pose: poseAt(camera, lens.pose, rasteriser.model.robot, now) });
    if ('simulated' in camera) {
      const [{ lens }, model] = [camera, placed(camera.simulated)];
      const render = (view: CameraModel) => {
        const rendered = rasteriser.render(now, view);
        if (marker) drawMarker(rendered, marker, poseAt(marker, marker.pose, rasteriser.model.robot, now));
        return rendered;
      };
      const seen = isDistorted(lens) ? renderThrough(lens, model, render) : render(model);
      if (model.noise) addNoise(seen, ++noisyFrames);
      if (!isDistorted(lens)) return seen;
      const frame = { ...blankFrame(model), raw: { rgb: seen.rgb, intrinsics: lens } };
      undistort({ ...model, ...seen }, lens, frame);
      return frame;
    }
    const frame = frameOf(await takeShot(camera.real), camera.real.pose);
    return { ...frame, camera: placed(frame.camera) };
  },
  /** What is occupied after these looks, given what was before. Control keeps the points. */
  sense(scene: PackedScene, looks: Look[], before: Float64Array) {
    const occupied = new Voxels(before);
    const emptied = looks.reduce((sum, look) => sum + finderOf(scene).update(occupied, look), 0);
    const points = occupied.points();
    return { points, boxes: boxesAround(points), emptied };
  },
  fits: (scene: PackedScene, frame: Frame, now: Snapshot) => fitsModel(rasteriserOf(scene), frame, now),
  picture: (scene: PackedScene, plan: Plan) => new Uint8Array(pictureOf(rasteriserOf(scene), plan)),
  view: viewOf,
  markedView,
  /** The objects in a frame, with the cell as in `then`. Without the camera's pose, only their sizes mean anything. */
  detect(scene: PackedScene, frame: Frame, then: Snapshot) {
    const rasteriser = rasteriserOf(scene);
    if (frame.uncalibrated) return detect(frame);
    if (frame.flat) return detectByColor(rasteriser, frame, then);
    return detect(frame, rasteriser.model.fixtures[0]?.pose.position[2], depthOfKnown(rasteriser, frame, then));
  },
  changed: (scene: PackedScene, before: Moment, after: Moment, ignore: Region[]) =>
    changed(rasteriserOf(scene), before, after, ignore),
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
