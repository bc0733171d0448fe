/** What is drawn need not be as fine as what collides. */
import { Matrix4 } from 'three';
import { meshOf } from '../contract/frames.ts';
import type { Body, CellModel, Shape } from '../contract/model.ts';
import { weld } from './weld.ts';

const MAX_TRIANGLES = 100_000;
/** The steps in a metre of each grid that is tried: from a quarter of a millimetre to 4 mm. */
const GRIDS = [4000, 2000, 1000, 500, 250];

export const trianglesIn = (shapes: Shape[]): number =>
  shapes.reduce((sum, { geometry }) => sum + (geometry.kind === 'mesh' ? geometry.indices.length / 3 : 0), 0);

function snapped(shape: Shape, perMetre: number): Shape {
  if (shape.geometry.kind !== 'mesh') return shape;
  const { vertices, indices } = weld(meshOf(shape.geometry, 0), new Matrix4(), perMetre);
  const kept: number[] = [];
  for (let first = 0; first < indices.length; first += 3) {
    const [a, b, c] = indices.slice(first, first + 3) as [number, number, number];
    if (a !== b && b !== c && c !== a) kept.push(a, b, c);
  }
  return { ...shape, geometry: { kind: 'mesh', vertices, indices: kept } };
}

/** The body, with visual meshes coarse enough to draw and to send to a console. */
export function coarsened<Whole extends Body>(body: Whole): Whole {
  let { visuals } = body;
  for (const grid of GRIDS)
    if (trianglesIn(visuals) > MAX_TRIANGLES) visuals = visuals.map((shape) => snapped(shape, grid));
  return { ...body, visuals };
}

/** The model for consoles and replays, which only draw it. */
export function visualsOf(model: CellModel): CellModel {
  const seen = <Whole extends Body>(body: Whole): Whole => ({ ...body, collisions: [] });
  return {
    ...model,
    robot: { ...model.robot, links: model.robot.links.map(seen) },
    fixtures: [...model.fixtures, ...(model.unlisted ?? [])].map(seen),
    unlisted: undefined,
    file: undefined,
  };
}
