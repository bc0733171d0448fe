import { Box3, Vector3 } from 'three';
import type { Plan } from '../contract/console.ts';
import { linkFrames, matrixOf, positionOf } from '../contract/frames.ts';
import type { CellModel } from '../contract/model.ts';
import { toolPath } from '../contract/playback.ts';
import { cameraOf } from '../model/scene.ts';
import { Breath } from '../motion/breath.ts';
import { imageOf } from './images.ts';
import { project, Rasteriser } from './rasteriser.ts';

const AMBER = [240, 177, 60];
const GHOST_OPACITY = 0.6;
const VIEW_FROM = new Vector3(0.68, -0.63, 0.38);
const FIELD_OF_VIEW = 35;

/** A PNG of the arm as it is, the arm at the plan's end in amber, and the tool's path. */
export async function pictureOf(model: CellModel, plan: Plan): Promise<Uint8Array> {
  const { robot } = model;
  const end = plan.steps.at(-1)?.end ?? plan.start;
  const path = toolPath(robot, plan, 100);
  const arms = [plan.start, end].flatMap(({ joints }) => linkFrames(robot, joints).map(positionOf));
  const bounds = new Box3().setFromPoints([...arms, ...path]);
  const center = bounds.getCenter(new Vector3());
  const eye = center.clone().addScaledVector(VIEW_FROM, 1.7 * bounds.getSize(new Vector3()).length() + 0.2);
  const camera = cameraOf({ position: eye.toArray(), look_at: center.toArray(), fov: FIELD_OF_VIEW });

  const rasteriser = new Rasteriser(model);
  const [now, then] = [await rasteriser.render(plan.start, camera), await rasteriser.render(end, camera)];
  const breath = new Breath();
  for (let pixel = 0; pixel < then.depth.length; pixel++) {
    if (pixel % camera.width === 0 && breath.due) await breath.take();
    const [before, after] = [now.depth[pixel] as number, then.depth[pixel] as number];
    if (!after || (before && after > before - 0.002)) continue;
    const light = 0.5 + (then.rgb[3 * pixel] as number) / 510;
    for (const [channel, value] of AMBER.entries())
      now.rgb[3 * pixel + channel] =
        GHOST_OPACITY * value * light + (1 - GHOST_OPACITY) * (now.rgb[3 * pixel + channel] as number);
  }

  const view = matrixOf(camera.pose).invert();
  const points = path.map((point) => project(camera, point.applyMatrix4(view))).map(({ x, y }) => `${x},${y}`);
  const line = `<polyline points="${points.join(' ')}" fill="none" stroke="rgb(${AMBER})" stroke-width="3" stroke-linecap="round"/>`;
  const overlay = `<svg xmlns="http://www.w3.org/2000/svg" width="${camera.width}" height="${camera.height}">${line}</svg>`;
  return new Uint8Array(
    await (await imageOf(now))
      .composite([{ input: Buffer.from(overlay) }])
      .png()
      .toBuffer(),
  );
}
