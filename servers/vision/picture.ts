import { Box3, Vector3 } from 'three';
import type { Frame } from '../contract/camera-frame.ts';
import type { Plan } from '../contract/console.ts';
import { linkFrames, matrixOf, positionOf } from '../contract/frames.ts';
import { toolPath } from '../contract/playback.ts';
import { cameraOf } from '../model/scene-file.ts';
import { pngOf } from './images.ts';
import { project, type Rasteriser } from './rasteriser.ts';

const AMBER = [240, 177, 60];
const GHOST_OPACITY = 0.6;
const VIEW_FROM = new Vector3(0.68, -0.63, 0.38);
const FIELD_OF_VIEW = 35;

/** A PNG of the arm as it is, the arm at the plan's end in amber, and the tool's path. */
export function pictureOf(rasteriser: Rasteriser, plan: Plan): Uint8Array {
  const { robot } = rasteriser.model;
  const end = plan.steps.at(-1)?.end ?? plan.start;
  const path = toolPath(robot, plan, 100);
  const arms = [plan.start, end].flatMap(({ joints }) => linkFrames(robot, joints).map(positionOf));
  const bounds = new Box3().setFromPoints([...arms, ...path]);
  const center = bounds.getCenter(new Vector3());
  const eye = center.clone().addScaledVector(VIEW_FROM, 1.7 * bounds.getSize(new Vector3()).length() + 0.2);
  const camera = cameraOf({ position: eye.toArray(), look_at: center.toArray(), fov: FIELD_OF_VIEW });

  const [now, then] = [rasteriser.render(plan.start, camera), rasteriser.render(end, camera)];
  for (let pixel = 0; pixel < then.depth.length; pixel++) {
    const [before, after] = [now.depth[pixel] as number, then.depth[pixel] as number];
    if (!after || (before && after > before - 0.002)) continue;
    const light = 0.5 + (then.rgb[3 * pixel] as number) / 510;
    for (const [channel, value] of AMBER.entries())
      now.rgb[3 * pixel + channel] =
        GHOST_OPACITY * value * light + (1 - GHOST_OPACITY) * (now.rgb[3 * pixel + channel] as number);
  }

  const view = matrixOf(camera.pose).invert();
  const points = path.map((point) => project(camera, point.applyMatrix4(view)));
  for (const [index, to] of points.entries()) drawLine(now, points[index - 1] ?? to, to);
  return pngOf(now);
}

type Point = { x: number; y: number };

/** In amber, three pixels wide. */
function drawLine({ rgb, camera: { width, height } }: Frame, from: Point, to: Point): void {
  const steps = Math.min(Math.ceil(Math.hypot(to.x - from.x, to.y - from.y)) || 1, width + height);
  for (let step = 0; step <= steps; step++) {
    const x = Math.floor(from.x + ((to.x - from.x) * step) / steps);
    const y = Math.floor(from.y + ((to.y - from.y) * step) / steps);
    for (let row = Math.max(y - 1, 0); row <= Math.min(y + 1, height - 1); row++)
      for (let column = Math.max(x - 1, 0); column <= Math.min(x + 1, width - 1); column++)
        rgb.set(AMBER, 3 * (row * width + column));
  }
}
