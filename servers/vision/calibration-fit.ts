/** Fits a camera's pose, the marker's offset and the lens to the corners that were seen. */
import { Matrix4, Vector3 } from 'three';
import { positionOf } from '../contract/frames.ts';
import { quaternionOf } from '../contract/rotation.ts';
import {
  type CalibrationView,
  cornerAt,
  type Estimate,
  frameFrom,
  type Lens,
  markerInCamera,
  missesOf,
  pixelOf,
} from './calibration-model.ts';
import { dot, gramOf, minimise, slopesOf, solveLinear } from './least-squares.ts';

/** A corner that misses by more pixels than this counts for less, so that one that is half hidden bends nothing. */
const OUTLIER = 0.7;
/** How far from square pixels, a centred lens and no distortion real cameras are. It settles what the pictures leave open. */
const USUAL = { aspect: 0.01, centre: 0.05, k1: 0.5, k2: 0.2, tangential: 0.003 };
/** In pixels: no corner is taken to be found better than this. */
const CORNER_NOISE = 0.1;
const QUARTERS = [0, 1, 2, 3].map((quarter) => (quarter * Math.PI) / 2);
const OUTER_CORNERS = [0, 3, 12, 15];

export interface Unknowns {
  width: number;
  height: number;
  lens: boolean;
  square?: boolean;
}

/** The unknowns are changes to an estimate: six for each frame, and then those that may be known. */
function changed(from: Estimate, values: number[], unknowns: Unknowns): Estimate {
  const [zoom = 0, stretch = 0, x = 0, y = 0, k1 = 0, k2 = 0, p1 = 0, p2 = 0] = unknowns.lens ? values.slice(12) : [];
  const { lens } = from;
  return {
    toCamera: frameFrom(values, 0).multiply(from.toCamera),
    marker: from.marker.clone().multiply(frameFrom(values, 6)),
    square: from.square * Math.exp(unknowns.square ? (values.at(-1) as number) : 0),
    lens: {
      fx: lens.fx * Math.exp(zoom),
      fy: lens.fy * Math.exp(zoom + stretch),
      cx: lens.cx + x * unknowns.width,
      cy: lens.cy + y * unknowns.width,
      k1: lens.k1 + k1,
      k2: lens.k2 + k2,
      p1: lens.p1 + p1,
      p2: lens.p2 + p2,
    },
  };
}

const noChange = ({ lens, square }: Unknowns) => Array<number>(12 + (lens ? 8 : 0) + (square ? 1 : 0)).fill(0);

const oddnessOf = ({ fx, fy, cx, cy, k1, k2, p1, p2 }: Lens, { width, height }: Unknowns) => [
  (fy / fx - 1) / USUAL.aspect,
  (cx - (width - 1) / 2) / width / USUAL.centre,
  (cy - (height - 1) / 2) / width / USUAL.centre,
  k1 / USUAL.k1,
  k2 / USUAL.k2,
  p1 / USUAL.tangential,
  p2 / USUAL.tangential,
];

function residualsOf(estimate: Estimate, views: CalibrationView[], unknowns: Unknowns): number[] {
  const residuals = unknowns.lens ? oddnessOf(estimate.lens, unknowns).map((odd) => 2 * CORNER_NOISE * odd) : [];
  for (const view of views)
    for (const { x, y } of missesOf(estimate, view)) {
      const weight = (1 + (x * x + y * y) / OUTLIER ** 2) ** -0.25;
      residuals.push(x * weight, y * weight);
    }
  return residuals;
}

/** Minimises the error of reprojection. */
export function refine(from: Estimate, views: CalibrationView[], unknowns: Unknowns): Estimate {
  const residuals = (values: number[]) => residualsOf(changed(from, values, unknowns), views, unknowns);
  return changed(from, minimise(residuals, noChange(unknowns)).values, unknowns);
}

/**
 * A first estimate, from the marker's pose in each view as it would be through `lens`. A focal length that is wrong
 * stretches those along the camera's axis, which is how it is found. The camera is tried facing every way.
 */
export function firstEstimate(
  views: CalibrationView[],
  poses: Matrix4[],
  square: number,
  lens: Lens,
  isKnown: boolean,
): Estimate {
  const fixed = { width: 0, height: 0, lens: false };
  const fits = QUARTERS.flatMap((roll) => QUARTERS.map((yaw) => quaternionOf([roll + Math.PI / 4, 0, yaw]))).map(
    (turn) => {
      const toCamera = new Matrix4().makeRotationFromQuaternion(turn);
      const toFirst = toCamera.clone().multiply((views[0] as CalibrationView).between);
      const from = { toCamera, marker: toFirst.invert().multiply(poses[0] as Matrix4), square, lens };
      const zoomOf = (values: number[]) => (isKnown ? 1 : Math.exp(values[12] as number));
      const residuals = (values: number[]) => {
        const estimate = changed(from, values, fixed);
        return views.flatMap((view, i) => {
          const [frame, pose] = [markerInCamera(estimate, view), poses[i] as Matrix4];
          const deeper = positionOf(pose).z * (zoomOf(values) - 1);
          return OUTER_CORNERS.flatMap((id) => {
            const miss = cornerAt(id, square).applyMatrix4(frame).sub(cornerAt(id, square).applyMatrix4(pose));
            return [miss.x, miss.y, miss.z - deeper];
          });
        });
      };
      const { values, cost } = minimise(residuals, Array<number>(13).fill(0));
      const zoomed = { ...lens, fx: lens.fx * zoomOf(values), fy: lens.fy * zoomOf(values) };
      return { cost, estimate: { ...changed(from, values, fixed), lens: zoomed } };
    },
  );
  return fits.reduce((best, each) => (each.cost < best.cost ? each : best)).estimate;
}

/**
 * What the corners' noise leaves open, in metres: the deviation of where the camera looks for points over the middle of
 * its view, nearer and further than the marker. Held-out views miss this, since they are like the others.
 */
export function uncertaintyOf(estimate: Estimate, views: CalibrationView[], unknowns: Unknowns): number {
  const fitted = (values: number[]) => residualsOf(changed(estimate, values, unknowns), views, unknowns);
  const [none, here] = [noChange(unknowns), fitted(noChange(unknowns))];
  const variance = Math.max(dot(here, here) / (here.length - none.length), CORNER_NOISE ** 2);
  const gram = gramOf(slopesOf(fitted, none, here));
  const range = views.reduce((sum, view) => sum + positionOf(markerInCamera(estimate, view)).z, 0) / views.length;
  const { fx, fy } = estimate.lens;
  const toMount = estimate.toCamera.clone().invert();
  const across = [-0.3, 0, 0.3];
  const probes = [0.8 * range, 1.3 * range].flatMap((z) =>
    across.flatMap((x) =>
      across.map((y) => new Vector3((x * unknowns.width) / fx, (y * unknowns.height) / fy, 1).multiplyScalar(z)),
    ),
  );
  const columns = slopesOf((values) => {
    const { toCamera, lens } = changed(estimate, values, unknowns);
    const moved = toCamera.multiply(toMount);
    return probes.flatMap((point) => pixelOf(lens, point.clone().applyMatrix4(moved)).map((at) => (at * point.z) / fx));
  }, none);
  const rows = (columns[0] as number[]).map((_, row) => columns.map((column) => column[row] as number));
  const sum = rows.reduce((total, row) => total + dot(row, solveLinear(gram, row)), 0);
  return sum > 0 ? Math.sqrt((variance * sum) / probes.length) : Number.POSITIVE_INFINITY;
}
