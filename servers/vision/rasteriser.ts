import { type Matrix4, Triangle, Vector3 } from 'three';
import { blankFrame, type Frame } from '../contract/camera-frame.ts';
import type { Snapshot } from '../contract/console.ts';
import { linkFrames, matrixOf, meshOf } from '../contract/frames.ts';
import type { Body, CameraModel, CellModel } from '../contract/model.ts';
import { trianglesIn } from '../model/visual-meshes.ts';

const SEGMENTS = 20;
const NEAR = 0.05;
const BACKGROUND = 46;
/** A body with finer visual meshes than this is drawn by its collision shapes, if those are simpler. */
const MAX_TRIANGLES = 3000;
/** Towards the light, in the camera's frame. */
const LIGHT = new Vector3(-0.3, -0.7, -0.65).normalize();

interface Mesh {
  /** Three vertices a triangle, in the body's frame. */
  vertices: ArrayLike<number>;
  rgb: number[];
}

const meshesOf = ({ visuals, collisions }: Body): Mesh[] =>
  (trianglesIn(visuals) > Math.max(MAX_TRIANGLES, trianglesIn(collisions)) ? collisions : visuals).map((shape) => ({
    vertices: meshOf(shape.geometry, SEGMENTS).applyMatrix4(matrixOf(shape)).toNonIndexed().getAttribute('position')
      .array,
    rgb: [...Buffer.from(shape.color.slice(1), 'hex')],
  }));

/** The simulated camera: a z-buffer over the cell's visual shapes. */
export class Rasteriser {
  private readonly bodies: { body: Body; meshes: Mesh[] }[];

  constructor(readonly model: CellModel) {
    this.bodies = [...model.robot.links, ...model.objects, ...model.fixtures].map((body) => ({
      body,
      meshes: meshesOf(body),
    }));
  }

  render({ joints, width, objects }: Snapshot, camera = this.model.camera, shows = (_body: Body) => true): Frame {
    const { robot, fixtures } = this.model;
    const frame = blankFrame(camera);
    frame.rgb.fill(BACKGROUND);
    const view = matrixOf(camera.pose).invert();
    const places = [
      ...linkFrames(robot, joints, width),
      ...objects.map(matrixOf),
      ...fixtures.map(({ pose }) => matrixOf(pose)),
    ];
    for (const [index, { body, meshes }] of this.bodies.entries()) {
      const place = places[index]?.premultiply(view);
      if (place && shows(body)) for (const mesh of meshes) drawMesh(frame, mesh, place);
    }
    return frame;
  }
}

/** From the camera's frame to pixels, with z as inverse depth, which is linear across the image. */
export const project = ({ fx, fy, cx, cy }: CameraModel, point: Vector3) =>
  point.set(cx + (fx * point.x) / point.z, cy + (fy * point.y) / point.z, 1 / point.z);

function drawMesh(frame: Frame, { vertices, rgb }: Mesh, toCamera: Matrix4): void {
  const triangle = new Triangle();
  const corners = [triangle.a, triangle.b, triangle.c];
  const normal = new Vector3();
  for (let first = 0; first < vertices.length; first += 9) {
    for (let i = 0; i < 3; i++) corners[i]?.fromArray(vertices, first + 3 * i).applyMatrix4(toCamera);
    if (triangle.getNormal(normal).dot(triangle.a) >= 0) continue;
    const light = 0.55 + 0.45 * Math.max(normal.dot(LIGHT), 0);
    const polygon = corners.every(({ z }) => z >= NEAR) ? corners : inFront(corners);
    for (const corner of polygon) project(frame.camera, corner);
    for (let i = 2; i < polygon.length; i++)
      fill(frame, polygon[0] as Vector3, polygon[i - 1] as Vector3, polygon[i] as Vector3, rgb, light);
  }
}

/** The part of a polygon beyond the near plane. */
const inFront = (corners: Vector3[]): Vector3[] =>
  corners.flatMap((from, i) => {
    const to = corners[(i + 1) % corners.length] as Vector3;
    const crossing = from.z < NEAR !== to.z < NEAR ? [from.clone().lerp(to, (NEAR - from.z) / (to.z - from.z))] : [];
    return from.z < NEAR ? crossing : [from, ...crossing];
  });

function fill({ camera, rgb, depth }: Frame, a: Vector3, b: Vector3, c: Vector3, color: number[], light: number): void {
  const area = (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y);
  if (!area) return;
  const [red, green, blue] = [(color[0] as number) * light, (color[1] as number) * light, (color[2] as number) * light];
  const slopeX = ((b.z - a.z) * (c.y - a.y) - (c.z - a.z) * (b.y - a.y)) / area;
  const slopeY = ((c.z - a.z) * (b.x - a.x) - (b.z - a.z) * (c.x - a.x)) / area;
  const bottom = Math.min(Math.max(a.y, b.y, c.y) - 0.5, camera.height - 1);
  for (let y = Math.max(Math.ceil(Math.min(a.y, b.y, c.y) - 0.5), 0); y <= bottom; y++) {
    const [ab, bc, ca] = [crossing(a, b, y + 0.5), crossing(b, c, y + 0.5), crossing(c, a, y + 0.5)];
    const left = Math.max(Math.ceil(Math.min(ab ?? 1e9, bc ?? 1e9, ca ?? 1e9) - 0.5), 0);
    const right = Math.min(Math.max(ab ?? -1, bc ?? -1, ca ?? -1) - 0.5, camera.width - 1);
    let inverse = a.z + (left + 0.5 - a.x) * slopeX + (y + 0.5 - a.y) * slopeY;
    for (
      let pixel = y * camera.width + left, last = y * camera.width + right;
      pixel <= last;
      pixel++, inverse += slopeX
    ) {
      const nearest = depth[pixel] as number;
      if (nearest !== 0 && nearest * inverse <= 1) continue;
      depth[pixel] = 1 / inverse;
      rgb[3 * pixel] = red;
      rgb[3 * pixel + 1] = green;
      rgb[3 * pixel + 2] = blue;
    }
  }
}

/** Where an edge crosses the row at `y`, if it does. */
const crossing = (from: Vector3, to: Vector3, y: number) =>
  from.y <= y === to.y <= y ? undefined : from.x + ((y - from.y) * (to.x - from.x)) / (to.y - from.y);
