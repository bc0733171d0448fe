import { type BufferGeometry, type Matrix4, Vector3 } from 'three';
import { MAX_METRES } from '../contract/settings/fields.ts';

/** A geometry's triangles, placed, with each vertex once, on a grid of `perMetre` steps. three's `mergeVertices` is far slower. */
export function weld(geometry: BufferGeometry, placement: Matrix4, perMetre = 1e6) {
  const position = geometry.getAttribute('position');
  const corners = geometry.index?.count ?? position.count;
  if (corners % 3 || position.itemSize < 3) throw new Error('a triangle is incomplete');
  const [vertices, indices] = [[] as number[], new Array<number>(corners)];
  /** A hash table, with open addressing, of indices into `vertices`. */
  const table = new Int32Array(2 * corners).fill(-1);
  const point = new Vector3();
  for (let corner = 0; corner < corners; corner++) {
    point.fromBufferAttribute(position, geometry.index?.getX(corner) ?? corner).applyMatrix4(placement);
    const distance = Math.max(Math.abs(point.x), Math.abs(point.y), Math.abs(point.z));
    if (Number.isNaN(distance)) throw new Error('a vertex is missing, or is not a number');
    if (distance > MAX_METRES)
      throw new Error(`it is over ${MAX_METRES} m across; if it is in millimetres, give it a scale of 0.001`);
    point.multiplyScalar(perMetre).round();
    const hash = Math.imul(point.x, 73_856_093) ^ Math.imul(point.y, 19_349_663) ^ Math.imul(point.z, 83_492_791);
    const [x, y, z] = [point.x / perMetre, point.y / perMetre, point.z / perMetre];
    let slot = (hash >>> 0) % table.length;
    let at = table[slot] as number;
    while (at >= 0 && (vertices[at] !== x || vertices[at + 1] !== y || vertices[at + 2] !== z)) {
      slot = (slot + 1) % table.length;
      at = table[slot] as number;
    }
    if (at < 0) at = table[slot] = vertices.push(x, y, z) - 3;
    indices[corner] = at / 3;
  }
  return { vertices, indices };
}
