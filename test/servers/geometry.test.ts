import fc from 'fast-check';
import { BoxGeometry, CylinderGeometry, LatheGeometry, Matrix4, Quaternion, Vector2, Vector3 } from 'three';
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js';
import { expect, test } from 'vitest';
import { at } from '../../servers/contract/frames.ts';
import { startMujoco } from '../../servers/drivers/sim/engine.ts';
import { convexPieces } from '../../servers/model/concave.ts';
import { hullOf, pointsOf } from '../../servers/model/hull.ts';
import { weld } from '../../servers/model/weld.ts';
import { Convex } from '../../servers/planning/convex.ts';
import { contactOf, gap } from '../../servers/planning/distance.ts';
import { seeded } from './rig.ts';

const placed = (geometry, pose = at([0, 0, 0])) => new Convex({ ...pose, geometry }).place(new Matrix4());
const pointAt = (point) => placed({ kind: 'sphere', radius: 1e-6 }, at([...point]));

function randomShape(random) {
  const size = () => 0.005 + 0.3 * random() ** 2;
  const cloud = () => Array.from({ length: 3 * (4 + Math.floor(200 * random() ** 2)) }, () => 0.2 * (random() - 0.5));
  const geometry = [
    () => ({ kind: 'box', size: [size(), size(), size()] }),
    () => ({ kind: 'cylinder', radius: size() / 2, length: size() }),
    () => ({ kind: 'sphere', radius: size() / 2 }),
    () => hullOf(cloud()),
  ][Math.floor(4 * random())]();
  // Shapes on a table are mostly square to each other, which is the hard case.
  const turn =
    random() < 0.4 ? new Quaternion() : new Quaternion(...[0, 0, 0, 0].map(() => random() - 0.5)).normalize();
  return {
    geometry,
    ...at(
      [0, 0, 0].map(() => 0.3 * (random() - 0.5)),
      turn.toArray(),
    ),
  };
}

test("distances and shallow overlaps agree with MuJoCo's, and a bound is never above them", async () => {
  const [mujoco, random] = [await startMujoco(), seeded(5)];
  const shapes = Array.from({ length: 70 }, () => randomShape(random));
  const sized = ({ kind, size, radius, length }, i) =>
    kind === 'mesh'
      ? `mesh="m${i}"`
      : `size="${size?.map((side) => side / 2).join(' ') ?? `${radius} ${(length ?? 0) / 2}`}"`;
  const model = mujoco.MjModel.from_xml_string(`<mujoco><option ccd_tolerance="1e-9" ccd_iterations="500"/>
    <asset>${shapes.map(({ geometry: { vertices } }, i) => (vertices ? `<mesh name="m${i}" vertex="${vertices.join(' ')}"/>` : '')).join('')}</asset>
    <worldbody>${shapes.map(({ geometry, position, quaternion: [x, y, z, w] }, i) => `<geom type="${geometry.kind}" ${sized(geometry, i)} pos="${position.join(' ')}" quat="${w} ${x} ${y} ${z}"/>`).join('')}</worldbody></mujoco>`);
  const data = new mujoco.MjData(model);
  mujoco.mj_kinematics(model, data);
  const convex = shapes.map(({ geometry, ...pose }) => placed(geometry, pose));
  const counts = { apart: 0, shallow: 0 };
  for (const [i, a] of convex.entries())
    for (const [j, b] of convex.slice(0, i).entries()) {
      const [theirs, { distance, points }] = [mujoco.mj_geomDistance(model, data, i, j, 2, null), contactOf(a, b)];
      if (theirs > 1e-5) {
        counts.apart++;
        expect(distance).toBeCloseTo(theirs, 5);
        expect(points[0].distanceTo(points[1])).toBeCloseTo(theirs, 5);
        expect(Math.max(a.sphereTo(b), gap(a, b, Float64Array.of(1, 0, 0), 0, 0.01))).toBeLessThan(theirs + 1e-6);
      } else if (theirs > -0.005) {
        counts.shallow++;
        expect(distance).toBeCloseTo(theirs, 4);
      } else expect(distance).toBeLessThan(-0.0049);
    }
  expect([counts.apart > 1000, counts.shallow > 20]).toEqual([true, true]);
});

test('a hull holds every vertex, even of a flat or a very regular mesh', () => {
  const coordinate = fc.integer({ min: -5, max: 5 }).map((step) => step / 50);
  fc.assert(
    fc.property(
      fc.array(fc.tuple(coordinate, coordinate, coordinate), { minLength: 3, maxLength: 120 }),
      fc.boolean(),
      (all, flat) => {
        const points = all.map(([x, y, z]) => [x, y, flat ? x - y : z]);
        const hull = placed(hullOf(points.flat()));
        for (const point of points) expect(contactOf(hull, pointAt(point)).distance).toBeLessThan(1e-6);
      },
    ),
    { seed: 2, numRuns: 150 },
  );
});

const board = (size, centre) => new BoxGeometry(...size).translate(...centre);
const walls = [-1, 1].flatMap((side) => [
  board([0.01, 0.3, 0.2], [side * 0.195, 0, 0.1]),
  board([0.4, 0.01, 0.2], [0, side * 0.145, 0.1]),
]);
const turned = (profile) =>
  new LatheGeometry(
    profile.map((point) => new Vector2(...point)),
    48,
  ).rotateX(Math.PI / 2);

test.each([
  ['a bin of boards', mergeGeometries([...walls, board([0.4, 0.3, 0.01], [0, 0, 0.005])]), [0, 0, 0.1], 0.09],
  [
    'a shelf',
    mergeGeometries([...walls.slice(0, 3), ...[0, 0.1, 0.2].map((z) => board([0.4, 0.3, 0.01], [0, 0, z]))]),
    [0, 0, 0.05],
    0.045,
  ],
  [
    'a bucket',
    turned([
      [0, 0],
      [0.1, 0],
      [0.15, 0.3],
      [0.145, 0.3],
      [0.095, 0.005],
      [0, 0.005],
    ]),
    [0, 0, 0.15],
    0.118,
  ],
  ['a tube with no thickness', new CylinderGeometry(0.1, 0.1, 0.3, 32, 1, true), [0, 0, 0], 0.099],
])('%s is hollow, and all of its surface is covered', (_, geometry, inside, room) => {
  const askew = new Matrix4().makeRotationAxis(new Vector3(1, 2, 3).normalize(), 0.7);
  for (const placement of [new Matrix4(), askew]) {
    const mesh = { kind: 'mesh', ...weld(geometry, placement) };
    const pieces = convexPieces(mesh, 96).map((piece) => placed(piece));
    const distanceTo = (point) => Math.min(...pieces.map((piece) => contactOf(piece, pointAt(point)).distance));
    expect(distanceTo(new Vector3(...inside).applyMatrix4(placement))).toSatisfy(
      (found) => found > room - 0.006 && found < room + 0.002,
    );
    const [corners, random] = [pointsOf(mesh.vertices), seeded(3)];
    for (let first = 0; first < mesh.indices.length; first += 3) {
      const [a, b, c] = mesh.indices.slice(first, first + 3).map((index) => corners[index]);
      expect(distanceTo(a.clone().lerp(b, random()).lerp(c, random()))).toBeLessThan(1e-5);
    }
  }
});

test('a convex mesh stays in one piece', () => {
  expect(
    convexPieces({ kind: 'mesh', ...weld(new CylinderGeometry(0.2, 0.1, 0.5, 64), new Matrix4()) }, 96),
  ).toHaveLength(1);
});
