import { Box3, Vector3 } from 'three';
import { matrixOf } from '../contract/frames.ts';
import type { Geometry, Shape } from '../contract/model.ts';

function sizeOf(geometry: Exclude<Geometry, { kind: 'mesh' }>): Vector3 {
  if (geometry.kind === 'box') return new Vector3(...geometry.size);
  if (geometry.kind === 'cylinder') return new Vector3(2 * geometry.radius, 2 * geometry.radius, geometry.length);
  return new Vector3().setScalar(geometry.kind === 'sphere' ? 2 * geometry.radius : 0);
}

/** The box around some shapes, in their body's frame. */
export function boundsOf(shapes: Shape[]): Box3 {
  const [bounds, vertex] = [new Box3(), new Vector3()];
  for (const shape of shapes) {
    const [{ geometry }, frame] = [shape, matrixOf(shape)];
    if (geometry.kind === 'mesh')
      for (let i = 0; i < geometry.vertices.length; i += 3)
        bounds.expandByPoint(vertex.fromArray(geometry.vertices, i).applyMatrix4(frame));
    else bounds.union(new Box3().setFromCenterAndSize(new Vector3(), sizeOf(geometry)).applyMatrix4(frame));
  }
  return bounds;
}
