/** Puts the marker into a simulated camera's picture. */
import { Box2, Vector2, Vector3 } from 'three';
import { type Marker, sideOf } from '../contract/calibration.ts';
import type { Frame } from '../contract/camera-frame.ts';
import { matrixOf } from '../contract/frames.ts';
import type { Pose } from '../contract/model.ts';
import { project } from './rasteriser.ts';

const [INK, PAPER] = [25, 225];
/** Each pixel is the mean of this many samples a side, as a sensor's is of the light on it. */
const SAMPLES = 4;

/** `place` is the marker's pose in the base's frame. What is nearer hides it, and its back is blank. */
export function drawMarker({ camera, rgb, depth }: Frame, { square, rows }: Marker, place: Pose): void {
  const { width, height, fx, fy, cx, cy } = camera;
  const toCamera = matrixOf(camera.pose).invert().multiply(matrixOf(place));
  const toMarker = toCamera.clone().invert();
  const [side, eye, ray] = [sideOf(square), new Vector3().applyMatrix4(toMarker), new Vector3()];
  const corners = [-0.5, 0.5].flatMap((x) =>
    [-0.5, 0.5].map((y) => new Vector3(x * side, y * side, 0).applyMatrix4(toCamera)),
  );
  const bounds = new Box2(new Vector2(), new Vector2(width, height));
  if (corners.every(({ z }) => z > 0))
    bounds.intersect(new Box2().setFromPoints(corners.map((corner) => new Vector2().copy(project(camera, corner)))));

  for (let y = Math.floor(bounds.min.y); y < bounds.max.y; y++)
    for (let x = Math.floor(bounds.min.x); x < bounds.max.x; x++) {
      const pixel = y * width + x;
      let [hits, light, range] = [0, 0, 0];
      for (let sample = 0; sample < SAMPLES ** 2; sample++) {
        // A sheared grid, so that an edge along a row or a column falls between as many samples as any other.
        const u = x + (sample + 0.5) / SAMPLES ** 2;
        const v = y + (((sample * SAMPLES) % SAMPLES ** 2) + Math.floor(sample / SAMPLES) + 0.5) / SAMPLES ** 2;
        ray
          .set((u - cx) / fx, (v - cy) / fy, 1)
          .applyMatrix4(toMarker)
          .sub(eye);
        const along = -eye.z / ray.z;
        if (!(along > 0 && along < (depth[pixel] || Number.POSITIVE_INFINITY))) continue;
        const row = rows[Math.floor(((eye.y + along * ray.y) / side + 0.5) * rows.length)];
        const cell = row?.[Math.floor(((eye.x + along * ray.x) / side + 0.5) * rows.length)];
        if (!cell) continue;
        hits++;
        light += cell === '#' && eye.z < 0 ? INK : PAPER;
        range = along;
      }
      for (let at = 3 * pixel; hits && at < 3 * pixel + 3; at++)
        rgb[at] = (light + (SAMPLES ** 2 - hits) * (rgb[at] as number)) / SAMPLES ** 2;
      if (2 * hits > SAMPLES ** 2) depth[pixel] = range;
    }
}
