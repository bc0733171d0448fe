/** What is drawn in the cell and cannot be touched. */
import {
  Box3,
  Box3Helper,
  BufferGeometry,
  EdgesGeometry,
  Group,
  LineBasicMaterial,
  LineSegments,
  type Mesh,
  MeshBasicMaterial,
  Vector3,
} from 'three';
import { boxOf, matrixOf, turnOf } from '../../servers/contract/frames.ts';
import type { CellModel, Region, SceneBody } from '../../servers/contract/model.ts';
import { figureOf, labelAt } from './figures.ts';

const ZONE = '#8fa3c8';
const GRID_METRES = 0.1;

export function markingsOf({ fixtures: [table], zones, workspace }: CellModel): Group {
  const group = new Group();
  if (table) group.add(gridOn(table));
  for (const zone of zones) group.add(zoneFigure(zone));
  if (workspace) {
    const turned = new Group().add(new Box3Helper(boxOf(workspace), '#7c8590'));
    turned.applyMatrix4(turnOf(workspace));
    group.add(turned);
  }
  return group;
}

/** A box in which a grant holds. */
export function regionFigure({ min, max }: Region): Group {
  const box = new Box3(new Vector3(...min), new Vector3(...max));
  const corner = new Vector3(max[0], max[1], max[2]);
  return new Group().add(new Box3Helper(box, '#e09a1a'), labelAt(corner, 'Grant', 'zone'));
}

function zoneFigure(zone: SceneBody): Group {
  const figure = figureOf(
    zone,
    new MeshBasicMaterial({ color: ZONE, transparent: true, opacity: 0.14, depthWrite: false }),
  );
  const edges = (figure.children as Mesh[]).map(({ geometry }) => new EdgesGeometry(geometry));
  figure.add(...edges.map((lines) => new LineSegments(lines, new LineBasicMaterial({ color: ZONE }))));
  figure.add(labelAt(new Vector3(), `Keep out: ${zone.name.replace(/^keep-out zone /, '')}`, 'zone'));
  figure.matrix.copy(matrixOf(zone.pose));
  return figure;
}

/** Lines at each tenth of a metre: from the base, if the table is not turned. */
function gridOn({ pose, visuals: [top] }: SceneBody): LineSegments {
  const [x, y] = pose.position;
  const [length = 0, width = 0] = top?.geometry.kind === 'box' ? top.geometry.size : [];
  const marks = (middle: number, span: number) => {
    const first = Math.ceil((middle - span / 2) / GRID_METRES);
    const count = Math.floor((middle + span / 2) / GRID_METRES) - first + 1;
    return Array.from({ length: count }, (_, i) => (first + i) * GRID_METRES - middle);
  };
  const ends = [
    ...marks(x, length).flatMap((at) => [-0.5, 0.5].map((side) => new Vector3(at, side * width, 0.0005))),
    ...marks(y, width).flatMap((at) => [-0.5, 0.5].map((side) => new Vector3(side * length, at, 0.0005))),
  ];
  return new LineSegments(
    new BufferGeometry().setFromPoints(ends).applyMatrix4(matrixOf(pose)),
    new LineBasicMaterial({ color: '#ffffff', transparent: true, opacity: 0.09 }),
  );
}
