import { Box3, Matrix4, Vector3 } from 'three';
import { matrixOf } from '../contract/frames.ts';
import type { Geometry, Shape } from '../contract/model.ts';
import { elementsOf } from './chain.ts';

const [BOX, CYLINDER, SPHERE, HULL] = [0, 1, 2, 3];
const MIN_BLOCK = 8;

/** A hull's vertices in blocks of neighbours, each inside a sphere, so that most need not be looked at. */
interface Blocks {
  centre: Vector3;
  half: Vector3;
  radius: number;
  vertices: Float64Array;
  /** Five numbers a block: its sphere's centre and radius, and where its vertices end. */
  spheres: Float64Array;
}

const remembered = new WeakMap<Geometry, Blocks>();

function blocksOf(geometry: Extract<Geometry, { kind: 'mesh' }>): Blocks {
  const box = new Box3().setFromArray(geometry.vertices);
  const centre = box.getCenter(new Vector3());
  const all = Array.from({ length: geometry.vertices.length / 3 }, (_, i) =>
    new Vector3().fromArray(geometry.vertices, 3 * i).sub(centre),
  );
  const size = Math.max(MIN_BLOCK, Math.sqrt(all.length));
  const [vertices, spheres]: [number[], number[]] = [[], []];
  const reachOf = (points: Vector3[], from: Vector3) =>
    points.reduce((most, point) => Math.max(most, point.distanceTo(from)), 0);
  const divide = (points: Vector3[]) => {
    const bounds = new Box3().setFromPoints(points);
    if (points.length <= size) {
      const middle = bounds.getCenter(new Vector3());
      for (const { x, y, z } of points) vertices.push(x, y, z);
      spheres.push(middle.x, middle.y, middle.z, reachOf(points, middle), vertices.length);
      return;
    }
    const sides = bounds.getSize(new Vector3()).toArray();
    const axis = sides.indexOf(Math.max(...sides));
    points.sort((a, b) => a.getComponent(axis) - b.getComponent(axis));
    divide(points.slice(0, points.length >> 1));
    divide(points.slice(points.length >> 1));
  };
  divide(all);
  return {
    centre,
    half: box.getSize(new Vector3()).multiplyScalar(0.5),
    radius: reachOf(all, new Vector3()),
    vertices: Float64Array.from(vertices),
    spheres: Float64Array.from(spheres),
  };
}

const NONE = new Float64Array(0);

/** A shape as distances see it: by its furthest point in any direction. Its frames are those of its bounding box's centre. */
export class Convex {
  /** In its body's frame. */
  readonly local: Matrix4;
  /** In the base's frame, where it was last put. */
  readonly frame = new Matrix4();
  /** Half of its bounding box, and its bounding sphere. */
  readonly half = new Vector3();
  readonly radius: number;
  private readonly kind: number;
  private readonly vertices: Float64Array = NONE;
  private readonly spheres: Float64Array = NONE;
  /** The block that held the last answer, and most likely holds the next. */
  private likely = 0;

  constructor(shape: Shape) {
    const { geometry } = shape;
    this.local = matrixOf(shape);
    if (geometry.kind === 'mesh') {
      const blocks = remembered.get(geometry) ?? blocksOf(geometry);
      remembered.set(geometry, blocks);
      [this.kind, this.radius, this.vertices, this.spheres] = [HULL, blocks.radius, blocks.vertices, blocks.spheres];
      this.half.copy(blocks.half);
      this.local.multiply(new Matrix4().setPosition(blocks.centre));
    } else if (geometry.kind === 'box') {
      [this.kind, this.radius] = [BOX, this.half.fromArray(geometry.size).multiplyScalar(0.5).length()];
    } else if (geometry.kind === 'cylinder') {
      this.half.set(geometry.radius, geometry.radius, geometry.length / 2);
      [this.kind, this.radius] = [CYLINDER, Math.hypot(geometry.radius, geometry.length / 2)];
    } else if (geometry.kind === 'sphere') {
      [this.kind, this.radius] = [SPHERE, this.half.setScalar(geometry.radius).x];
    } else throw new Error(`A ${geometry.kind} cannot collide.`);
  }

  /** Puts it where its body's frame has it. */
  place(body: Matrix4): this {
    this.frame.multiplyMatrices(body, this.local);
    return this;
  }

  /** The corners of its bounding box, with `frame` as its frame. */
  cornersAt(frame: Matrix4): Vector3[] {
    const { x, y, z } = this.half;
    return [0, 1, 2, 3, 4, 5, 6, 7].map((i) =>
      new Vector3(i & 1 ? x : -x, i & 2 ? y : -y, i & 4 ? z : -z).applyMatrix4(frame),
    );
  }

  /** Writes its furthest point along a unit vector, times `sign`, into `out`. Doubles as arguments would be boxed. */
  support(direction: Float64Array, sign: number, out: Float64Array, at: number): void {
    const e = elementsOf(this.frame);
    const wx = sign * (direction[0] as number);
    const wy = sign * (direction[1] as number);
    const wz = sign * (direction[2] as number);
    const dx = e[0] * wx + e[1] * wy + e[2] * wz;
    const dy = e[4] * wx + e[5] * wy + e[6] * wz;
    const dz = e[8] * wx + e[9] * wy + e[10] * wz;
    const { half, kind } = this;
    let x = dx < 0 ? -half.x : half.x;
    let y = dy < 0 ? -half.y : half.y;
    let z = dz < 0 ? -half.z : half.z;
    if (kind === HULL) {
      const { vertices, spheres } = this;
      let furthest = Number.NEGATIVE_INFINITY;
      let best = 0;
      for (let seen = 0, block = this.likely; seen < spheres.length; seen += 5, block += 5) {
        if (block === spheres.length) block = 0;
        const bound =
          (spheres[block] as number) * dx +
          (spheres[block + 1] as number) * dy +
          (spheres[block + 2] as number) * dz +
          (spheres[block + 3] as number);
        if (bound < furthest) continue;
        const end = (spheres[block + 4] as number) | 0;
        for (let i = block ? (spheres[block - 1] as number) | 0 : 0; i < end; i += 3) {
          const along =
            (vertices[i] as number) * dx + (vertices[i + 1] as number) * dy + (vertices[i + 2] as number) * dz;
          // Ties go to the first vertex, so that the answer does not depend on earlier questions.
          if (along < furthest || (along === furthest && i > best)) continue;
          furthest = along;
          best = i;
          this.likely = block;
        }
      }
      x = vertices[best] as number;
      y = vertices[best + 1] as number;
      z = vertices[best + 2] as number;
    } else if (kind === CYLINDER) {
      const across = Math.sqrt(dx * dx + dy * dy);
      x = across > 1e-12 ? (half.x * dx) / across : 0;
      y = across > 1e-12 ? (half.x * dy) / across : 0;
    } else if (kind === SPHERE) {
      x = half.x * dx;
      y = half.x * dy;
      z = half.x * dz;
    }
    out[at] = e[0] * x + e[4] * y + e[8] * z + e[12];
    out[at + 1] = e[1] * x + e[5] * y + e[9] * z + e[13];
    out[at + 2] = e[2] * x + e[6] * y + e[10] * z + e[14];
  }

  /** A quick lower bound on the distance to another shape: from this one's bounding sphere to its bounding box. */
  sphereTo({ frame, half }: Convex): number {
    const from = elementsOf(this.frame);
    const e = elementsOf(frame);
    const x = from[12] - e[12];
    const y = from[13] - e[13];
    const z = from[14] - e[14];
    const a = Math.abs(e[0] * x + e[1] * y + e[2] * z) - half.x;
    const b = Math.abs(e[4] * x + e[5] * y + e[6] * z) - half.y;
    const c = Math.abs(e[8] * x + e[9] * y + e[10] * z) - half.z;
    return Math.sqrt((a > 0 ? a * a : 0) + (b > 0 ? b * b : 0) + (c > 0 ? c * c : 0)) - this.radius;
  }
}
