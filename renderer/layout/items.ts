/** The cell's files as one list of things that have a place and a size, and the way back from it. */
import type { Change } from '../../proxy/contract/edits.ts';
import type { Layout } from '../../servers/contract/console.ts';
import type { CellModel, Region, Vec3 } from '../../servers/contract/model.ts';
import { rounded } from '../../servers/contract/numbers.ts';
import type { SceneFile } from '../../servers/contract/settings/scene.ts';
import type { Handle, Placement } from '../scene/handles.ts';

export type Kind = 'table' | 'workspace' | 'zone' | 'obstacle' | 'object';
type Entry = Record<string, Change['value']>;

export interface Item extends Omit<Handle, 'label'> {
  kind: Kind;
  name: string;
  /** Where in which file it stands, or for a new one will. */
  file: 'config' | 'scene';
  path: Change['path'];
  /** What a new one's entry has besides its name and its placement. */
  extra?: Entry;
  /** An obstacle that the planner is not told of. */
  unlisted?: boolean;
}

const TABLE_THICKNESS = 0.04;
/** Beyond the end of any list. */
const APPENDED = Number.MAX_SAFE_INTEGER;

const LOOKS = {
  table: { color: '#4b5158', opacity: 1, rise: -0.5 },
  workspace: { color: '#7c8590', opacity: 0.04 },
  zone: { color: '#8fa3c8', opacity: 0.2 },
  obstacle: { color: '#8b9098', opacity: 1 },
  object: { color: '#d8a22b', opacity: 1, rise: 0.5 },
};

const HOMES = {
  table: ['scene', ['table']],
  workspace: ['config', ['cell', 'limits', 'workspace']],
  zone: ['config', ['cell', 'limits', 'keep_out', APPENDED]],
  obstacle: ['scene', ['obstacles', APPENDED]],
  object: ['scene', ['objects', APPENDED]],
} satisfies Record<Kind, [Item['file'], Item['path']]>;

export function newItem(kind: Kind, name: string, placement: Placement, more: Partial<Item> = {}): Item {
  const [file, path] = HOMES[kind];
  return { key: crypto.randomUUID(), kind, name, file, path, shape: 'box', ...LOOKS[kind], ...placement, ...more };
}

const placementOf = ({ min, max, yaw = 0 }: Region): Placement => ({
  position: min.map((low, axis) => (low + (max[axis] as number)) / 2) as Vec3,
  size: min.map((low, axis) => (max[axis] as number) - low) as Vec3,
  yaw,
});

function obstacleOf(obstacle: SceneFile['obstacles'][number], index: number, { fixtures }: CellModel): Item {
  const {
    name,
    box,
    cylinder,
    sphere,
    position,
    unlisted,
    rpy: [roll, pitch, yaw],
  } = obstacle;
  const across = 2 * (cylinder?.[0] ?? sphere ?? 0.5);
  const meshes = fixtures.find((fixture) => fixture.name === name)?.visuals.map(({ geometry }) => geometry) ?? [];
  const shape = box ? 'box' : cylinder ? 'cylinder' : sphere ? 'sphere' : meshes;
  const size: Vec3 = box ?? [across, across, cylinder?.[1] ?? across];
  return newItem(
    'obstacle',
    name,
    { position, size, yaw },
    { path: ['obstacles', index], shape, tilt: [roll, pitch], unlisted },
  );
}

export function itemsOf({ scene, limits }: Layout, model: CellModel): Item[] {
  const { center, size, height, yaw = 0 } = scene.table;
  const zoneIn = (file: Item['file'], list: string[]) => (zone: SceneFile['zones'][number], index: number) =>
    newItem('zone', zone.name, placementOf(zone), { file, path: [...list, index] });
  return [
    newItem('table', 'table', { position: [...center, height], size: [...size, TABLE_THICKNESS], yaw }),
    ...(limits.workspace ? [newItem('workspace', 'workspace', placementOf(limits.workspace))] : []),
    ...scene.zones.map(zoneIn('scene', ['zones'])),
    ...limits.keep_out.map(zoneIn('config', ['cell', 'limits', 'keep_out'])),
    ...scene.obstacles.map((obstacle, index) => obstacleOf(obstacle, index, model)),
    ...scene.objects.map(({ name, kind, position, size, yaw, color }, index) =>
      newItem(
        'object',
        name,
        { position, size, yaw },
        { path: ['objects', index], color, shape: kind === 'cup' ? 'cylinder' : 'box' },
      ),
    ),
  ];
}

/** A round thing stays round, by whichever side was changed, and a table keeps its thickness. */
export function placed(item: Item, change: Partial<Placement>): Item {
  const { size = item.size } = change;
  const changed = (axes: number[]) => size[axes.find((axis) => size[axis] !== item.size[axis]) ?? 0] as number;
  const [wide, all] = [changed([0, 1]), changed([0, 1, 2])];
  const height = item.kind === 'table' ? TABLE_THICKNESS : size[2];
  const kept: Vec3 =
    item.shape === 'sphere'
      ? [all, all, all]
      : item.shape === 'cylinder'
        ? [wide, wide, height]
        : [size[0], size[1], height];
  return { ...item, ...change, size: kept };
}

/** Resizing by a handle leaves on the table what stands on it. */
export function resized(item: Item, size: Vec3, tableHeight: number): Item {
  const next = placed(item, { size });
  const stands =
    !item.rise && !item.tilt?.some(Boolean) && Math.abs(item.position[2] - item.size[2] / 2 - tableHeight) < 1e-4;
  return stands ? { ...next, position: item.position.with(2, tableHeight + next.size[2] / 2) as Vec3 } : next;
}

/** Each of `fresh` takes the key of the known thing with its kind and name. */
export function withKeysOf(known: Item[], fresh: Item[]): Item[] {
  const free = [...known];
  return fresh.map((item) => {
    const at = free.findIndex(({ kind, name }) => kind === item.kind && name === item.name);
    return { ...item, key: (at < 0 ? item : (free.splice(at, 1)[0] as Item)).key };
  });
}

/** `fresh`, with what `mine` changed in `base`. */
export function rebased(base: Item[], mine: Item[], fresh: Item[]): Item[] {
  const kept = fresh.flatMap((item) => {
    const [was, now] = [twinIn(base, item), twinIn(mine, item)];
    if (!was || !now) return was ? [] : item;
    const either = <Value>(before: Value, own: Value, theirs: Value) => (own === before ? theirs : own);
    const triple = (field: 'position' | 'size') =>
      item[field].map((theirs, axis) => either(was[field][axis], now[field][axis], theirs)) as Vec3;
    const [name, yaw] = [either(was.name, now.name, item.name), either(was.yaw, now.yaw, item.yaw)];
    return { ...item, name, yaw, position: triple('position'), size: triple('size') };
  });
  return [...kept, ...mine.filter((item) => !twinIn(base, item))];
}

const twinIn = (items: Item[], { key }: Item) => items.find((item) => item.key === key);

function entryOf({ kind, name, shape, tilt = [0, 0], ...item }: Item): Entry {
  const [position, size] = [item.position.map(rounded), item.size.map(rounded)] as [Vec3, Vec3];
  const yaw = rounded(item.yaw) || undefined;
  const corner = (side: number) =>
    position.map((middle, axis) => rounded(middle + (side * (size[axis] as number)) / 2));
  const region = { min: corner(-1), max: corner(1), yaw };
  if (kind === 'table') return { center: position.slice(0, 2), size: size.slice(0, 2), height: position[2], yaw };
  if (kind === 'workspace') return region;
  if (kind === 'zone') return { name, ...region };
  if (kind === 'object') return { name, size, position, yaw };
  const solid = { box: size, cylinder: [size[0] / 2, size[2]], sphere: size[0] / 2 };
  const rpy = [...tilt, yaw ?? 0];
  return {
    name,
    ...(typeof shape === 'string' && { [shape]: solid[shape] }),
    position,
    rpy: rpy.some(Boolean) ? rpy : undefined,
  };
}

/** Only values that differ are written. Removals come last to first, so that each index still names its entry. */
export function changesBetween(before: Item[], after: Item[]): Record<Item['file'], Change[]> {
  const changes: Record<Item['file'], Change[]> = { config: [], scene: [] };
  for (const item of before.toReversed()) {
    const now = twinIn(after, item);
    if (!now) changes[item.file].push({ path: item.path });
    for (const [key, value] of Object.entries(now ? entryOf(now) : {}))
      if (JSON.stringify(value) !== JSON.stringify(entryOf(item)[key]))
        changes[item.file].push({ path: [...item.path, key], value });
  }
  for (const item of after.filter((one) => !twinIn(before, one)))
    changes[item.file].push({
      path: item.path,
      value: JSON.parse(JSON.stringify({ ...entryOf(item), ...item.extra })),
    });
  return changes;
}
