/** The thread that holds OpenCV. It is apart from vision's, so that its memory goes when a calibration is over. */
import { Matrix4 } from 'three';
import { serve } from '../../common/worker.ts';
import type { Room } from '../contract/calibration.ts';
import { positionOf } from '../contract/frames.ts';
import { type PackedScene, unpack } from '../model/scene.ts';
import type { Corner } from './calibration-model.ts';
import { guessedLens, type Pictures, solve } from './calibration-solve.ts';
import { proposeViews } from './calibration-views.ts';
import { type MarkerPicture, Markers } from './markers.ts';

let loading: Promise<Markers> | undefined;
const markers = () => {
  loading ??= Markers.load();
  return loading;
};

const api = {
  rows: async () => (await markers()).rows(),
  find: async (picture: MarkerPicture) => (await markers()).find(picture),
  /** From the corners that are seen at `start`. */
  async views(scene: PackedScene, start: number[], pictures: Omit<Pictures, 'views'>, corners: Corner[], room?: Room) {
    const lens = guessedLens(pictures);
    const range = positionOf((await markers()).poseOf(corners, pictures.square, lens)).z;
    return proposeViews(unpack(scene).model, start, { span: (range * pictures.width) / lens.fx, room });
  },
  async solve(pictures: Omit<Pictures, 'views'>, seen: { between: number[]; corners: Corner[] }[]) {
    const loaded = await markers();
    const views = seen.map(({ between, corners }) => ({ between: new Matrix4().fromArray(between), corners }));
    return solve({ ...pictures, views }, loaded.poseOf.bind(loaded));
  },
};

export type CalibrationWorker = typeof api;
serve(api);
