import { Matrix4, Vector3 } from 'three';
import { expect, test } from 'vitest';
import { matrixOf } from '../../servers/contract/frames.ts';
import { poseFromUser } from '../../servers/contract/rotation.ts';
import { cornerAt, frameFrom, pixelOf } from '../../servers/vision/calibration-model.ts';
import { solve } from '../../servers/vision/calibration-solve.ts';
import { Markers } from '../../servers/vision/markers.ts';
import { seeded } from './rig.ts';

const markers = await Markers.load();
const LENS = { fx: 520, fy: 520, cx: 325, cy: 235, k1: -0.2, k2: 0.05, p1: 0, p2: 0 };
const CAMERA = matrixOf(poseFromUser([1.1, 0.1, 0.6], [-120, 3, 92]));
const OFFSET = frameFrom([0.3, -1, 2, 0.02, -0.03, 0.08], 0);

/** Solves from corners that are about 0.2 pixels off. */
function solved({ count = 16, turn = [0.4, 0.4, 0.4], shift = 0.15, square = 0.035, slip = 0 } = {}) {
  const random = seeded(4242);
  const about = (most) => most * (2 * random() - 1);
  const views = Array.from({ length: count }, (_, index) => {
    const seen = frameFrom([...turn.map(about), about(shift), about(shift), 0.65 + about(shift)], 0);
    const slipped = OFFSET.clone().multiply(new Matrix4().makeTranslation(index < count / 2 ? 0 : slip, 0, 0));
    const corners = Array.from({ length: 16 }, (_, id) => ({
      id,
      pixel: pixelOf(LENS, cornerAt(id, square).applyMatrix4(seen)).map((at) => at + about(0.35)),
    }));
    return { between: CAMERA.clone().multiply(seen).multiply(slipped.invert()), corners };
  });
  return solve({ width: 640, height: 480, square: 0.035, views }, markers.poseOf.bind(markers));
}

test('varied views give the pose and the lens', () => {
  const { found, error } = solved();
  expect(new Vector3(...found.pose.position).distanceTo(new Vector3(1.1, 0.1, 0.6))).toBeLessThan(0.003);
  expect(found.intrinsics.fx / LENS.fx).toBeCloseTo(1, 2);
  expect(error.rms).toBeGreaterThan(0.0002);
  expect(error.rms).toBeLessThan(0.0006);
});

test.each([
  ['too few pictures', { count: 7 }, 'found in 7 pictures'],
  ['a marker that was printed at 96%', { square: 0.0336 }, 'seem to be 33.6 mm'],
  ['a marker that slipped', { slip: 0.012 }, 'cannot slip'],
  ['a hand that never turned', { turn: [0, 0, 0] }, 'too much alike'],
  ['a hand that turned about one axis', { turn: [0, 0, 0.5] }, 'too much alike'],
  ['a hand that hardly moved', { turn: [0.05, 0.05, 0.05], shift: 0.01 }, 'too much alike'],
])('%s gives advice, and no result', (_, flaw, advice) => {
  const { found, problem } = solved(flaw);
  expect(problem).toContain(advice);
  expect(found).toBeUndefined();
});
