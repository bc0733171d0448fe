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

/** Whether a depth frame shows the arm and the table where they are rendered, as it does until its camera is moved. */
export function fitsModel(rasteriser: Rasteriser, { camera, depth }: Frame, now: Snapshot): boolean {
  const { robot, fixtures } = rasteriser.model;
  return [robot.links, fixtures.slice(0, 1)].every((bodies: Body[]) => {
    const rendered = rasteriser.render(now, camera, (body) => bodies.includes(body)).depth;
    let [shown, agreeing, behind] = [0, 0, 0];
    for (let pixel = 0; pixel < depth.length; pixel++) {
      const [expected, range] = [rendered[pixel] as number, depth[pixel] as number];
      if (!expected || !range) continue;
      shown++;
      if (range > expected + SLACK) behind++;
      else if (range > expected - SLACK) agreeing++;
    }
    // Something may stand in front of it, but nothing shows through it.
    return shown < depth.length / 200 || (agreeing > shown / 3 && behind < shown / 10);
  });
}
