import { dirname } from 'node:path';
import { MathUtils, Matrix4, Vector3 } from 'three';
import { parse } from 'yaml';
import { z } from 'zod';
import { at, poseOf } from '../contract/frames.ts';
import type { CameraModel, Shape, Vec3 } from '../contract/model.ts';
import { poseFromUser } from '../contract/rotation.ts';
import { type SceneFile, sceneFile } from '../contract/settings/scene.ts';
import { readText } from './files.ts';
import { box, cylinder, type Placed, shapesOf } from './solids.ts';

const MAX_MEGABYTES = 1;
const TABLE_THICKNESS = 0.04;
const WALL = 0.004;

/** How a built-in scene is changed to suit an arm. */
export interface Fit {
  /** What its distances from the base, its objects' sizes, and its table are multiplied by. */
  distances: number;
  sizes: number;
  table: number;
  /** Of the table. */
  height: number;
}

/** How far from the base the built-in scenes' objects are. */
const LAYOUT_DISTANCE = 0.55;

function fitted({ table, camera, objects, obstacles, zones, version }: SceneFile, fit: Fit): SceneFile {
  const times = <Values extends number[]>(values: Values, factor: number) =>
    values.map((value) => value * factor) as Values;
  // For a long arm the things move out together, and the camera with them, so that it sees them as well.
  const [spread, out] = [Math.min(fit.distances, 1), Math.max(fit.distances - 1, 0) * LAYOUT_DISTANCE];
  const moved = ([x, y, z]: Vec3): Vec3 => [x * spread + out, y * spread, z * spread + fit.height];
  return {
    version,
    table: { center: times(table.center, fit.table), size: times(table.size, fit.table), height: fit.height },
    camera: { ...camera, position: moved(camera.position), look_at: moved(camera.look_at) },
    objects: objects.map((one) => ({
      ...one,
      position: moved(one.position),
      size: times(one.size, fit.sizes),
      mass: one.mass && one.mass * fit.sizes ** 2,
    })),
    obstacles: obstacles.map(({ box, cylinder, position, ...rest }) => ({
      ...rest,
      box: box && times(box, spread),
      cylinder: cylinder && times(cylinder, spread),
      position: moved(position),
    })),
    zones: zones.map(({ name, min, max }) => ({ name, min: moved(min), max: moved(max) })),
  };
}

export async function readSceneFile(path: string, fit?: Fit) {
  const parsed = sceneFile.safeParse(parse(readText(path, MAX_MEGABYTES).replace(/\r\n?/g, '\n')) ?? {});
  if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
  const file = fit ? fitted(parsed.data, fit) : parsed.data;
  const { table, camera, objects, obstacles, zones } = file;
  const top = [box([...table.size, TABLE_THICKNESS], [0, 0, -TABLE_THICKNESS / 2], '#4b5158')];
  const bodies = objects.map(bodyOf);
  const fixed = await Promise.all(
    obstacles.map(async (obstacle): Promise<Placed> => {
      return {
        name: obstacle.name,
        obstacle: !obstacle.unlisted,
        pose: at([0, 0, 0]),
        ...(await shapesOf(obstacle, dirname(path), '#8b9098')),
      };
    }),
  );
  return {
    fixtures: [
      {
        name: 'table',
        pose: poseFromUser([...table.center, table.height], [0, 0, table.yaw ?? 0]),
        visuals: top,
        collisions: top,
      },
      ...bodies.filter(({ mass }) => !mass),
      ...fixed.filter((_, i) => !obstacles[i]?.unlisted),
    ],
    unlisted: fixed.filter((_, i) => obstacles[i]?.unlisted),
    objects: bodies.filter(({ mass }) => mass),
    zones,
    camera: cameraOf(camera),
    file,
  };
}

export function bodyOf({
  name,
  kind,
  size,
  position,
  yaw,
  color,
  mass,
  fragile,
}: SceneFile['objects'][number]): Placed {
  const body = { name, pose: poseFromUser(position, [0, 0, yaw]), mass, fragile };
  if (kind === 'cup')
    return {
      ...body,
      spills: true,
      visuals: [cup(size, color)],
      collisions: [cylinder(size[0] / 2, 0, size[2], color)],
    };
  const shapes = kind === 'tray' ? tray(size, color) : [box(size, [0, 0, size[2] / 2], color)];
  return { ...body, visuals: shapes, collisions: shapes };
}

function cup([diameter, , height]: Vec3, color: string): Shape {
  const outer = diameter / 2;
  const inner = outer - WALL;
  const profile: [number, number][] = [
    [0, 0],
    [outer - WALL, 0],
    [outer, WALL],
    [outer, height - 0.001],
    [outer - 0.001, height],
    [inner + 0.001, height],
    [inner, height - 0.001],
    [inner, WALL],
    [0, WALL],
  ];
  return { ...at([0, 0, 0]), geometry: { kind: 'lathe', profile }, color };
}

const tray = ([length, width, height]: Vec3, color: string): Shape[] => [
  box([length, width, WALL], [0, 0, WALL / 2], color),
  ...[-0.5, 0.5].flatMap((side) => [
    box([length, WALL, height], [0, side * (width - WALL), height / 2], color),
    box([WALL, width, height], [side * (length - WALL), 0, height / 2], color),
  ]),
];

export function cameraOf({ position, look_at, fov, noise }: SceneFile['camera']): CameraModel {
  const [width, height] = [640, 480];
  const focal = height / 2 / Math.tan(MathUtils.degToRad(fov) / 2);
  const eye = new Vector3(...position);
  const frame = new Matrix4().lookAt(new Vector3(...look_at), eye, new Vector3(0, 0, -1)).setPosition(eye);
  return {
    pose: poseOf(frame),
    width,
    height,
    fx: focal,
    fy: focal,
    cx: width / 2,
    cy: height / 2,
    ...(noise && { noise }),
  };
}
