import { Box3, Matrix4, Vector3 } from 'three';
import { matrixOf } from '../contract/frames.ts';
import type { Geometry, Shape } from '../contract/model.ts';
import { elementsOf } from './chain.ts';

const [BOX, CYLINDER, SPHERE, HULL] = [0, 1, 2, 3];
/** Directions are sorted into this many cells along each side of each face of a cube. */
const CELLS = 8;

/** A mesh's vertices, about its bounding box's centre. For each cell of directions it learns which few can be furthest. */
class Vertices {
  readonly centre: Vector3;
  readonly half: Vector3;
  readonly radius: number;
  private readonly all: Float64Array;
  /** Where each cell's candidates begin and end in `candidates`. Side by side, they stay in the processor's cache. */
  readonly ranges = new Int32Array(2 * 6 * CELLS ** 2);
  readonly candidates: number[] = [];

  constructor(vertices: number[]) {
    const box = new Box3().setFromArray(vertices);
    this.centre = box.getCenter(new Vector3());
    this.half = box.getSize(new Vector3()).multiplyScalar(0.5);
    this.all = Float64Array.from(vertices, (value, i) => value - this.centre.getComponent(i % 3));
    let squared = 0;
    for (let at = 0, vertex = new Vector3(); at < vertices.length; at += 3)
      squared = Math.max(squared, vertex.fromArray(this.all, at).lengthSq());
    this.radius = Math.sqrt(squared);
  }

  /** A vertex that another beats along all four corners of a cell is beaten throughout it. */
  learn(cell: number): void {
    const { all, candidates } = this;
    const [face, row, column] = [Math.floor(cell / CELLS ** 2), Math.floor(cell / CELLS) % CELLS, cell % CELLS];
    const axis = face >> 1;
    const reaches = new Float64Array((4 * all.length) / 3);
    const furthest = [0, 0, 0, 0];
    for (let corner = 0; corner < 4; corner++) {
      const u = (2 * (row + (corner & 1))) / CELLS - 1;
      const v = (2 * (column + (corner >> 1))) / CELLS - 1;
      for (let at = 0, to = 0; at < all.length; at += 3, to += 4) {
        reaches[to + corner] =
          (face & 1 ? -1 : 1) * (all[at + axis] as number) +
          u * (all[at + ((axis + 1) % 3)] as number) +
          v * (all[at + ((axis + 2) % 3)] as number);
        if ((reaches[to + corner] as number) > (reaches[(furthest[corner] as number) + corner] as number))
          furthest[corner] = to;
      }
    }
    this.ranges[2 * cell] = candidates.length;
    const rivals = [...new Set(furthest)];
    for (let at = 0, own = 0; at < all.length; at += 3, own += 4) {
      let isBeaten = false;
      for (let i = 0; i < rivals.length && !isBeaten && !rivals.includes(own); i++) {
        isBeaten = true;
        for (let corner = 0; corner < 4; corner++)
          isBeaten &&= (reaches[(rivals[i] as number) + corner] as number) >= (reaches[own + corner] as number);
      }
      if (!isBeaten) candidates.push(all[at] as number, all[at + 1] as number, all[at + 2] as number);
    }
    this.ranges[2 * cell + 1] = candidates.length;
  }
}

const remembered = new WeakMap<Geometry, Vertices>();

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
  private readonly vertices?: Vertices;

  constructor(shape: Shape) {
    const { geometry } = shape;
    this.local = matrixOf(shape);
    if (geometry.kind === 'mesh') {
      this.vertices = remembered.get(geometry) ?? new Vertices(geometry.vertices);
      remembered.set(geometry, this.vertices);
      [this.kind, this.radius] = [HULL, this.vertices.radius];
      this.half.copy(this.vertices.half);
      this.local.multiply(new Matrix4().setPosition(this.vertices.centre));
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
    const { half, kind, vertices } = this;
    let x = dx < 0 ? -half.x : half.x;
    let y = dy < 0 ? -half.y : half.y;
    let z = dz < 0 ? -half.z : half.z;
    if (vertices) {
      const ax = Math.abs(dx);
      const ay = Math.abs(dy);
      const az = Math.abs(dz);
      const axis = ax >= ay && ax >= az ? 0 : ay >= az ? 1 : 2;
      const main = axis === 0 ? dx : axis === 1 ? dy : dz;
      const scale = (CELLS / 2 - 1e-12) / Math.abs(main);
      const row = ((axis === 0 ? dy : axis === 1 ? dz : dx) * scale + CELLS / 2) | 0;
      const column = ((axis === 0 ? dz : axis === 1 ? dx : dy) * scale + CELLS / 2) | 0;
      const cell = ((2 * axis + (main < 0 ? 1 : 0)) * CELLS + row) * CELLS + column;
      const { ranges, candidates: few } = vertices;
      if (!ranges[2 * cell + 1]) vertices.learn(cell);
      let furthest = Number.NEGATIVE_INFINITY;
      let best = 0;
      for (let i = ranges[2 * cell] as number, end = ranges[2 * cell + 1] as number; i < end; i += 3) {
        const along = (few[i] as number) * dx + (few[i + 1] as number) * dy + (few[i + 2] as number) * dz;
        if (along <= furthest) continue;
        furthest = along;
        best = i;
      }
      x = few[best] as number;
      y = few[best + 1] as number;
      z = few[best + 2] as number;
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
