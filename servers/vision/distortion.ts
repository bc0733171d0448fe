/** Gives a simulated camera a real lens's distortion. */
import { blankFrame, type Frame } from '../contract/camera-frame.ts';
import type { CameraModel } from '../contract/model.ts';
import type { Intrinsics } from '../contract/settings/camera.ts';
import { bent, mapOf, reachOf, remap } from '../drivers/cameras/lens.ts';

/** The ray that the lens shows at a point, by Newton's method, if there is one. */
function straightened(distortion: number[], reach: number, u: number, v: number): [number, number] | undefined {
  const nudge = 1e-6;
  for (let round = 0, x = u, y = v; round < 20; round++) {
    const [atX, atY] = bent(distortion, x, y);
    const [offX, offY] = [u - atX, v - atY];
    if (offX * offX + offY * offY < 1e-11) return x * x + y * y < reach * reach ? [x, y] : undefined;
    const [[xx, yx], [xy, yy]] = [bent(distortion, x + nudge, y), bent(distortion, x, y + nudge)];
    const [a, b, c, d] = [xx - atX, xy - atX, yx - atY, yy - atY];
    const scale = nudge / (a * d - b * c);
    x += (d * offX - b * offY) * scale;
    y += (a * offY - c * offX) * scale;
  }
  return undefined;
}

/** What `camera` sees through `lens`. A barrel lens sees more than its pinhole, so a margin is rendered too. */
export function renderThrough(lens: Intrinsics, camera: CameraModel, render: (camera: CameraModel) => Frame): Frame {
  const { width, height, distortion = [] } = lens;
  const reach = reachOf(distortion);
  const map = mapOf('distort', lens, (x, y) => straightened(distortion, reach, x, y));
  let beyond = 0;
  for (let at = 0; at < map.length; at += 2) {
    const [x, y] = [map[at] as number, map[at + 1] as number];
    if (!Number.isNaN(x)) beyond = Math.max(beyond, -x, -y, x - width + 1, y - height + 1);
  }
  const margin = Math.ceil(Math.min(beyond, width / 2));
  const size = { width: width + 2 * margin, height: height + 2 * margin };
  const { rgb, depth } = render({ ...camera, ...size, cx: camera.cx + margin, cy: camera.cy + margin });
  const frame = blankFrame(camera);
  remap({ ...size, rgb, depth }, map, frame, margin);
  return frame;
}
