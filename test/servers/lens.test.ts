import { expect, test } from 'vitest';
import { blankFrame } from '../../servers/contract/camera-frame.ts';
import { cameraModelOf } from '../../servers/contract/cameras.ts';
import { bent, undistort } from '../../servers/drivers/cameras/lens.ts';
import { renderThrough } from '../../servers/vision/distortion.ts';

const PINHOLE = { width: 160, height: 120, fx: 140, fy: 141, cx: 81, cy: 58 };

/** A world in which red and depth tell a ray's x, and green its y. */
function render(camera) {
  const frame = blankFrame(camera);
  for (let pixel = 0; pixel < frame.depth.length; pixel++) {
    const x = ((pixel % camera.width) + 0.5 - camera.cx) / camera.fx;
    const y = (Math.floor(pixel / camera.width) + 0.5 - camera.cy) / camera.fy;
    frame.rgb.set([128.5 + 140 * x, 128.5 + 140 * y, 255], 3 * pixel);
    frame.depth[pixel] = 2 + x;
  }
  return frame;
}

function through(distortion) {
  const [lens, camera] = [{ ...PINHOLE, distortion }, cameraModelOf(PINHOLE, undefined)];
  const [raw, frame] = [renderThrough(lens, camera, render), blankFrame(camera)];
  undistort({ ...camera, ...raw }, lens, frame);
  return { raw, frame, ideal: render(camera) };
}

const worst = (a, b) => a.reduce((most, value, at) => Math.max(most, Math.abs(value - b[at])), 0);

test("the coefficients are in OpenCV's order", () => {
  // Worked out from OpenCV's formula, with r² = 0.25.
  const [x, y] = bent([0.1, 0.2, 0.01, 0.02, 0.4, 0.4, 0, 0], 0.3, 0.4);
  expect(x).toBeCloseTo((0.3 * 1.04375) / 1.1 + 0.0024 + 0.0086, 9);
  expect(y).toBeCloseTo((0.4 * 1.04375) / 1.1 + 0.0057 + 0.0048, 9);
});

test.for([[[-0.25, 0.08, 0.004, -0.003, 0]], [[0.3, 0.1, 0, 0, 0, 0.55, 0.1, 0]]])(
  'a barrel lens of %j moves pixels far, and correction puts colour and depth back',
  ([distortion]) => {
    const { raw, frame, ideal } = through(distortion);
    expect(raw.depth.includes(0)).toBe(false);
    expect(worst(raw.rgb, ideal.rgb)).toBeGreaterThan(8);
    expect(worst(frame.rgb, ideal.rgb)).toBeLessThanOrEqual(1);
    expect(worst(frame.depth, ideal.depth) * PINHOLE.fx).toBeLessThan(1.01);
  },
);

test.for([0.4, -1.5])('with a k1 of %f, corners that the lens did not see have no colour and no depth', (k1) => {
  const { frame, ideal } = through([k1, 0, 0, 0, 0]);
  expect([frame.depth[0], frame.rgb[2]]).toEqual([0, 0]);
  expect(frame.rgb[3 * (58 * 160 + 100)]).toBe(ideal.rgb[3 * (58 * 160 + 100)]);
});
