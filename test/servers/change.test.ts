/** Noticing by colour alone that the table has changed. */
import { afterAll, beforeAll, expect, test } from 'vitest';
import { changed } from '../../servers/vision/change.ts';
import { addNoise } from '../../servers/vision/noise.ts';
import { Rasteriser } from '../../servers/vision/rasteriser.ts';
import { openRig } from './rig.ts';

let rig;
let rasteriser;
let home;
let reaching;
let seed = 0;
beforeAll(async () => {
  rig = await openRig();
  rasteriser = new Rasteriser(rig.cell.model);
  home = rig.cell.measure();
  await rig.goTo([0.6, -0.02, 0.12]);
  reaching = rig.cell.measure();
});
afterAll(() => rig.close());

/** `dim` darkens a square of the table in front of the arm. */
function momentOf(snapshot, dim = 1) {
  const frame = rasteriser.render(snapshot);
  for (let y = 330; y < 400; y++)
    for (let at = 3 * (640 * y + 380); at < 3 * (640 * y + 460); at++) frame.rgb[at] *= dim;
  addNoise(frame, ++seed);
  return { frame: { ...frame, depth: frame.depth.fill(0), flat: true }, snapshot };
}

const withCupAt = (snapshot, position) => ({
  ...snapshot,
  objects: snapshot.objects.with(0, { ...snapshot.objects[0], position }),
});

test("flicker, noise, the arm's move and its shadow are no change", () => {
  for (let i = 0; i < 10; i++) {
    expect(changed(rasteriser, momentOf(home), momentOf(home), [])).toBeUndefined();
    expect(changed(rasteriser, momentOf(home), momentOf(reaching, 0.55), [])).toBeUndefined();
  }
});

test('a dark patch is a change if the arm has not moved, and so is the light going out', () => {
  const [x, y] = changed(rasteriser, momentOf(home), momentOf(home, 0.55), []);
  expect(Math.hypot(x - 420, y - 365)).toBeLessThan(6);
  const dark = momentOf(home);
  dark.frame.rgb.fill(3);
  expect(changed(rasteriser, momentOf(home), dark, [])).toBeDefined();
});

test('a cup that has moved by 2 cm is a change, unless the arm moved it there', async () => {
  const [before, after] = [momentOf(home), momentOf(withCupAt(reaching, [0.55, 0.2, 0]))];
  const [x, y] = await rig.station.vision.ask((them) => them.changed(rig.cell.stage.packed, before, after, []));
  const { pixel } = (await rig.camera.call('look')).objects.find(({ label }) => label === 'red cup');
  expect(Math.hypot(x - pixel[0], y - pixel[1])).toBeLessThan(45);
  expect(changed(rasteriser, before, after, [{ min: [0.52, 0.15, 0], max: [0.58, 0.23, 0.09] }])).toBeUndefined();
});

test('what the arm holds is masked with it', () => {
  const [before, after] = [0.18, 0.05].map((y) => withCupAt(home, [0.55, y, 0.1]));
  expect(changed(rasteriser, momentOf(before), momentOf(after), [])).toBeDefined();
  const [first, second] = [before, after].map((snapshot) => momentOf({ ...snapshot, holding: 0 }));
  expect(changed(rasteriser, first, second, [])).toBeUndefined();
});
