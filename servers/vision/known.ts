/** What a camera should see of the arm and of the scene file's obstacles, so that they are not taken for something else. */
import type { Frame } from '../contract/camera-frame.ts';
import type { Snapshot } from '../contract/console.ts';
import type { Body } from '../contract/model.ts';
import type { Rasteriser } from './rasteriser.ts';

/** How far from where it is rendered a thing may show, in metres: no calibration is exact. */
export const SLACK = 0.02;
const AROUND = [-1, -0.5, 0, 0.5, 1].flatMap((x) => [-1, -0.5, 0, 0.5, 1].map((y) => [x, y] as const));

/** From where the frame was taken. */
export function depthOfKnown(rasteriser: Rasteriser, { camera }: Frame, now: Snapshot): Float32Array {
  const { robot, fixtures } = rasteriser.model;
  const shown = new Set<Body>([...robot.links, ...fixtures.filter(({ obstacle }) => obstacle)]);
  return rasteriser.render(now, camera, (body) => shown.has(body)).depth;
}

/** Whether what a pixel shows lies within the slack of something that was rendered. */
export function isNearKnown({ depth, camera: { width, fx } }: Frame, known: Float32Array, pixel: number): boolean {
  const range = depth[pixel] as number;
  const reach = (SLACK * fx) / range;
  return AROUND.some(([x, y]) => {
    const column = (pixel % width) + Math.round(x * reach);
    const rendered =
      column >= 0 && column < width && known[pixel + Math.round(y * reach) * width + Math.round(x * reach)];
    return rendered && Math.abs(rendered - range) < SLACK;
  });
}
