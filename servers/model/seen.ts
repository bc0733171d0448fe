/** What only a camera knows of, as bodies in a scene. */
import type { Snapshot } from '../contract/console.ts';
import { at } from '../contract/frames.ts';
import type { CellModel, SceneBody, Shape, Vec3 } from '../contract/model.ts';
import type { Sighting } from '../contract/sighting.ts';
import { bodyOf } from './scene-file.ts';

const COLOR = '#8b9098';
/** A camera cannot weigh. Any mass marks a body as loose. */
const NOMINAL_KILOGRAMS = 0.1;

export function bodySeen({ id, label, position: [x, y], size, yaw, top, round, hollow }: Sighting): SceneBody {
  const kind = round ? 'cup' : hollow ? 'tray' : 'block';
  const position: Vec3 = [x, y, top - size[2]];
  const body = bodyOf({
    name: label,
    kind,
    size,
    position,
    yaw,
    color: COLOR,
    mass: NOMINAL_KILOGRAMS,
    fragile: false,
  });
  return { ...body, visuals: body.collisions, spills: round && hollow, id, source: 'camera' };
}

/** A box around sensed points, grown by `padding` on each side. */
export function bodySensed(box: Shape, padding: number): SceneBody {
  const size = (box.geometry.kind === 'box' ? box.geometry.size : []).map((side) => side + 2 * padding) as Vec3;
  const name = `thing that the camera sees at [${box.position.map((metres) => Number(metres.toFixed(2)) + 0).join(', ')}]`;
  return {
    id: name,
    source: 'camera',
    name,
    pose: at([0, 0, 0]),
    visuals: [],
    collisions: [{ ...box, geometry: { kind: 'box', size } }],
  };
}

/** A model and a state in which what the camera has seen is an object like any other, after the model's own. */
export function unfolded(
  model: CellModel,
  { carried, seen = [], ...state }: Snapshot,
): { model: CellModel; state: Snapshot } {
  const more = carried ? [...seen, carried] : seen;
  if (!more.length) return { model, state };
  const objects = [...state.objects, ...more.map(({ pose }) => pose)];
  return {
    model: { ...model, objects: [...model.objects, ...more] },
    state: { ...state, objects, holding: carried ? objects.length - 1 : state.holding },
  };
}

/** The inverse, for a state of the `wider` model. */
export function folded(model: CellModel, wider: CellModel, { objects, holding, ...state }: Snapshot): Snapshot {
  const own = model.objects.length;
  const more = wider.objects.slice(own).map((body, i) => ({ ...body, pose: objects[own + i] ?? body.pose }));
  const carried = more[(holding ?? -1) - own];
  return {
    ...state,
    objects: objects.slice(0, own),
    holding: carried ? null : holding,
    ...(carried && { carried }),
    ...(more.length > 0 && { seen: more.filter((body) => body !== carried) }),
  };
}

/** The model as it really is, for the simulation and its pictures. */
export const withUnlisted = (model: CellModel): CellModel => ({
  ...model,
  fixtures: [...model.fixtures, ...(model.unlisted ?? [])],
});
