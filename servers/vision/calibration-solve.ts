/** Solves a calibration by a marker, and judges whether it may be used. */
import type { Matrix4 } from 'three';
import type { Calibrated, CalibrationResult } from '../contract/calibration.ts';
import { rounded } from '../contract/numbers.ts';
import { poseForUser } from '../contract/rotation.ts';
import { firstEstimate, refine, type Unknowns, uncertaintyOf } from './calibration-fit.ts';
import { type CalibrationView, type Corner, type Estimate, type Lens, missesOf } from './calibration-model.ts';

const MIN_VIEWS = 8;
/** In metres. */
const MAX_ERROR = 0.003;
const MAX_UNCERTAINTY = 0.0015;
/** How far from its size the marker may seem, as a share. */
const MAX_MISPRINT = 0.01;
/** The views are dealt into this many hands, and each is held out in turn. */
const FOLDS = 4;

export interface Pictures {
  width: number;
  height: number;
  /** If it is known. The pictures then have no distortion. */
  lens?: Pick<Lens, 'fx' | 'fy' | 'cx' | 'cy'>;
  square: number;
  views: CalibrationView[];
}

type PoseFinder = (corners: Corner[], square: number, lens: Lens) => Matrix4;

const millimetres = (metres: number) => `${(metres * 1000).toFixed(1)} mm`;

export const guessedLens = ({ width, height, lens }: Pick<Pictures, 'width' | 'height' | 'lens'>): Lens => ({
  ...(lens ?? { fx: width, fy: width, cx: (width - 1) / 2, cy: (height - 1) / 2 }),
  k1: 0,
  k2: 0,
  p1: 0,
  p2: 0,
});

function heldOutError(estimate: Estimate, views: CalibrationView[], unknowns: Unknowns) {
  const errors = Array.from({ length: FOLDS }, (_, fold) => {
    const others = views.filter((_, i) => i % FOLDS !== fold);
    const without = refine(estimate, others, unknowns);
    return views
      .filter((view) => !others.includes(view))
      .flatMap((view) => missesOf(without, view))
      .map(({ x, y, range }) => Math.abs(range) * Math.hypot(x / without.lens.fx, y / without.lens.fy));
  }).flat();
  return { rms: Math.hypot(...errors) / Math.sqrt(errors.length), worst: Math.max(...errors) };
}

function calibrated({ toCamera, lens }: Estimate, { width, height, lens: isMeasured }: Unknowns): Calibrated {
  const pose = poseForUser(toCamera.clone().invert());
  const hundredths = (pixels: number) => Number(pixels.toFixed(2));
  const { fx, fy, cx, cy, k1, k2, p1, p2 } = lens;
  const pinhole = { width, height, fx: hundredths(fx), fy: hundredths(fy), cx: hundredths(cx), cy: hundredths(cy) };
  return isMeasured ? { pose, intrinsics: { ...pinhole, distortion: [k1, k2, p1, p2, 0].map(rounded) } } : { pose };
}

export function solve(pictures: Pictures, poseOf: PoseFinder): CalibrationResult {
  const { width, height, square } = pictures;
  const views = pictures.views.filter(({ corners }) => corners.length);
  const counts = { taken: pictures.views.length, used: views.length };
  if (views.length < MIN_VIEWS) {
    const problem = `The marker was found in ${views.length} pictures, and ${MIN_VIEWS} are needed. Start with it in the middle of the picture, facing the camera, well lit and with nothing in front of it.`;
    return { ...counts, problem };
  }
  const [unknowns, lens] = [{ width, height, lens: !pictures.lens }, guessedLens(pictures)];
  const poses = views.map(({ corners }) => poseOf(corners, square, lens));
  const estimate = refine(firstEstimate(views, poses, square, lens, !unknowns.lens), views, unknowns);
  const error = heldOutError(estimate, views, unknowns);
  const uncertainty = uncertaintyOf(estimate, views, unknowns);
  const resized = refine(estimate, views, { ...unknowns, square: true });

  const refused = (problem: string) => ({ ...counts, error, ...(uncertainty < 1 && { uncertainty }), problem });
  const isMisprinted = Math.abs(resized.square / square - 1) > MAX_MISPRINT;
  // Only if the other size explains the pictures far better: any misfit bends the size a little.
  if (isMisprinted && heldOutError(resized, views, unknowns).rms < 0.7 * Math.min(error.rms, MAX_ERROR))
    return refused(
      `The marker's squares seem to be ${millimetres(resized.square)} wide, and should be ${millimetres(square)}. Print it at 100%, and check its ruler.`,
    );
  if (!(error.rms <= MAX_ERROR))
    return refused(
      `The error is over ${millimetres(MAX_ERROR)}. See that the marker is flat and cannot slip, that the camera is firm and on the right link, and that the arm's model is right. Then calibrate again.`,
    );
  if (!(uncertainty <= MAX_UNCERTAINTY))
    return refused(
      'The pictures are too much alike to settle the camera. Start with the marker nearer to it, and with more free space around the hand.',
    );
  return { ...counts, error, uncertainty, found: calibrated(estimate, unknowns) };
}
