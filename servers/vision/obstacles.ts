/** From a depth frame to the places where something is that the scene does not explain. */
import { type Matrix4, Vector3 } from 'three';
import type { Frame } from '../contract/camera-frame.ts';
import type { Snapshot } from '../contract/console.ts';
import { at, matrixOf } from '../contract/frames.ts';
import type { CellModel } from '../contract/model.ts';
import { unfolded } from '../model/seen.ts';
import { elementsOf } from '../planning/chain.ts';
import { Convex } from '../planning/convex.ts';
import { gap } from '../planning/distance.ts';
import { Space } from '../planning/space.ts';
import { VOXEL, Voxels } from './obstacles-voxels.ts';

/** The frame is sampled about this many times across. */
const COLUMNS = 320;
/** A pixel is believed if three of its four neighbours are within this share of its depth. Flying pixels are not. */
const SMOOTH = 0.012;
/** How far a reading may be from a known surface, in metres: calibration's error, and noise times the squared range. */
const ERROR = { fixed: 0.007, perSquare: 0.005 };
/** More for the arm, whose model lacks its cables; more again while it moves, since a frame is a little late. */
const ARM = { padding: 0.015, moving: 0.03, unknownLoad: 0.08 };
/** Fewer readings than this in and around a voxel are noise. */
const MIN_SUPPORT = 10;
/** A surface is taken to be this many voxels thick. */
const THICKNESS = 2;
/** Beyond the arm's reach by this much, nothing matters. */
const BEYOND_REACH = 0.2;

/** What a sample shows. */
const [NOTHING, KNOWN, ARM_ITSELF, UNKNOWN] = [0, 1, 2, 3];
const OUT_OF_VIEW = -1;

export interface Look {
  frame: Frame;
  /** The cell at each moment that the frame may show. */
  states: Snapshot[];
  /** Whether a real gripper holds something of unknown shape. */
  unknownLoad?: boolean;
  /** Whether what is remembered where the frame has no depth is given up. */
  clearsHoles?: boolean;
}

/** The frame at a lower resolution, with what each sample shows. */
class Samples {
  readonly depths: Float32Array;
  readonly kinds: Uint8Array;
  readonly stride: number;
  readonly columns: number;
  readonly rows: number;
  private readonly inward: Matrix4;
  private readonly point = new Vector3();

  constructor(private readonly frame: Frame) {
    const { camera, depth } = frame;
    const { width, height } = camera;
    this.stride = Math.max(Math.round(width / COLUMNS), 1);
    [this.columns, this.rows] = [Math.floor((width - 2) / this.stride), Math.floor((height - 2) / this.stride)];
    this.depths = new Float32Array(this.columns * this.rows);
    this.kinds = new Uint8Array(this.depths.length);
    this.inward = matrixOf(camera.pose).invert();
    for (let row = 0, sample = 0; row < this.rows; row++)
      for (let column = 0; column < this.columns; column++, sample++) {
        const pixel = (row * this.stride + 1) * width + column * this.stride + 1;
        const own = depth[pixel] as number;
        const within = SMOOTH * own;
        const agreeing =
          +(Math.abs((depth[pixel - 1] as number) - own) < within) +
          +(Math.abs((depth[pixel + 1] as number) - own) < within) +
          +(Math.abs((depth[pixel - width] as number) - own) < within) +
          +(Math.abs((depth[pixel + width] as number) - own) < within);
        if (agreeing >= 3) this.depths[sample] = own;
      }
  }

  /** What hides a point, or lies at it: the worst of the samples around its direction. `KNOWN` counts only well in front. */
  coverOf(x: number, y: number, z: number): number | undefined {
    const { fx, fy, cx, cy } = this.frame.camera;
    const { point, stride, columns, depths, kinds } = this;
    point.set(x, y, z).applyMatrix4(this.inward);
    const column = Math.round((cx + (fx * point.x) / point.z - 1.5) / stride);
    const row = Math.round((cy + (fy * point.y) / point.z - 1.5) / stride);
    if (!(point.z > 0 && column >= 1 && row >= 1 && column < columns - 1 && row < this.rows - 1)) return OUT_OF_VIEW;
    const error = errorAt(point.z);
    let cover: number | undefined;
    let holes = 0;
    for (let i = 0; i < 9; i++) {
      const sample = (row + Math.floor(i / 3) - 1) * columns + column + (i % 3) - 1;
      const kind = kinds[sample] as number;
      if (kind === NOTHING) holes++;
      else if ((depths[sample] as number) < point.z + (kind === KNOWN ? -error : error))
        cover = Math.max(cover ?? 0, kind);
    }
    return cover ?? (holes > 5 ? NOTHING : undefined);
  }
}

const errorAt = (range: number) => ERROR.fixed + ERROR.perSquare * range ** 2;

/** Asks how far points are from the scene's shapes. */
class Probe {
  private readonly point = new Convex({ ...at([0, 0, 0]), geometry: { kind: 'sphere', radius: 0 }, color: '' });
  private readonly axis = Float64Array.of(0, 0, 1);

  isNear(shapes: Convex[], place: Vector3, within: number): boolean {
    const { point, axis } = this;
    point.frame.setPosition(place);
    return shapes.some((shape) => point.sphereTo(shape) < within && gap(point, shape, axis, 0, within) < within);
  }
}

export class ObstacleFinder {
  private readonly plain: Space;
  private readonly probe = new Probe();
  private readonly table: number;

  constructor(private readonly model: CellModel) {
    this.plain = new Space(model);
    this.table = model.fixtures[0]?.pose.position[2] ?? 0;
  }

  /** Updates `occupied` by one frame, and returns how many of its voxels were seen to have emptied. */
  update(occupied: Voxels, { frame, states, unknownLoad, clearsHoles }: Look): number {
    const samples = new Samples(frame);
    const eye = new Vector3(...frame.camera.pose.position);
    const { found, owners } = this.gather(frame, samples);
    const kinds = new Uint8Array(found.size).fill(UNKNOWN);
    const place = new Vector3();
    const isMoving = states.some(({ joints }) => `${joints}` !== `${states[0]?.joints}`);
    let known: Convex[] = [];
    for (const snapshot of states) {
      const { model, state } = unfolded(this.model, snapshot);
      const space = model === this.model ? this.plain : new Space(model);
      const arm = [...space.arrange(state), ...space.arm].map((part) => space.shapeOf(part));
      const tool = new Vector3().setFromMatrixPosition(space.chain.tool);
      known = space.surroundings
        .filter(({ kind, index }) => kind !== 'zone' && !(kind === 'object' && index === state.holding))
        .map(({ shape }) => shape);
      for (let voxel = 0; voxel < found.size; voxel++) {
        if (kinds[voxel] !== UNKNOWN) continue;
        const error = errorAt(found.centreOf(voxel, place).distanceTo(eye));
        const isLoad = unknownLoad && place.distanceTo(tool) < ARM.unknownLoad;
        if (isLoad || this.probe.isNear(arm, place, error + (isMoving ? ARM.moving : ARM.padding)))
          kinds[voxel] = ARM_ITSELF;
        else if (this.probe.isNear(known, place, error)) kinds[voxel] = KNOWN;
      }
    }
    for (const [sample, voxel] of owners.entries()) if (voxel >= 0) samples.kinds[sample] = kinds[voxel] as number;

    // The arm may come close to an obstacle, so only the scene's other shapes explain away what is remembered.
    occupied.keep((point) => !this.probe.isNear(known, point, ERROR.fixed));
    const emptied = this.clear(occupied, samples, clearsHoles);
    const supportOf = (voxel: number) =>
      found.around(voxel).reduce((sum, other) => sum + (kinds[other] === UNKNOWN ? found.countOf(other) : 0), 0);
    for (let voxel = 0; voxel < found.size; voxel++)
      if (kinds[voxel] === UNKNOWN && supportOf(voxel) >= MIN_SUPPORT)
        this.fill(occupied, samples, found.centreOf(voxel, place), eye);
    return emptied;
  }

  /** Forgets what is seen through. What lies in a hole goes or stays with its neighbours. Returns how many went. */
  private clear(occupied: Voxels, samples: Samples, clearsHoles = false): number {
    const place = new Vector3();
    const covers = Array.from({ length: occupied.size }, (_, voxel) =>
      samples.coverOf(...occupied.centreOf(voxel, place).toArray()),
    );
    const grouped = new Set<number>();
    for (const [first, cover] of covers.entries()) {
      if (cover !== NOTHING || grouped.has(first)) continue;
      const [hole, around] = [[first], new Set<number | undefined>()];
      grouped.add(first);
      for (const voxel of hole)
        for (const other of occupied.around(voxel))
          if (covers[other] !== NOTHING) around.add(covers[other]);
          else if (!grouped.has(other)) {
            grouped.add(other);
            hole.push(other);
          }
      if ((clearsHoles || around.has(undefined)) && !around.has(UNKNOWN))
        for (const voxel of hole) covers[voxel] = undefined;
    }
    occupied.keep((_, voxel) => covers[voxel] !== undefined);
    return covers.length - occupied.size;
  }

  /** The samples' points in voxels, but for those of the table and beyond reach, and each sample's voxel. */
  private gather({ camera: { fx, fy, cx, cy, pose } }: Frame, { depths, kinds, stride, columns, rows }: Samples) {
    const e = elementsOf(matrixOf(pose));
    const { table, plain } = this;
    const [{ frame, half }] = plain.surroundings.map(({ shape }) => shape) as [Convex];
    const { 12: tableX, 13: tableY } = elementsOf(frame);
    const reach = (plain.chain.reach + BEYOND_REACH) ** 2;
    const [found, owners] = [new Voxels(), new Int32Array(depths.length).fill(-1)];
    for (let row = 0, sample = 0; row < rows; row++)
      for (let column = 0; column < columns; column++, sample++) {
        const depth = depths[sample] as number;
        if (!depth) continue;
        const u = ((column * stride + 1.5 - cx) / fx) * depth;
        const v = ((row * stride + 1.5 - cy) / fy) * depth;
        const x = e[0] * u + e[4] * v + e[8] * depth + e[12];
        const y = e[1] * u + e[5] * v + e[9] * depth + e[13];
        const z = e[2] * u + e[6] * v + e[10] * depth + e[14];
        const isTable = z < table + errorAt(depth) && Math.abs(x - tableX) < half.x && Math.abs(y - tableY) < half.y;
        if (isTable || x * x + y * y + z * z > reach) kinds[sample] = KNOWN;
        else owners[sample] = found.add(x, y, z);
      }
    return { found, owners };
  }

  /** A camera sees only the near side. What lies just behind it, and under it, is taken as solid unless it is seen not to be. */
  private fill(occupied: Voxels, samples: Samples, surface: Vector3, eye: Vector3): void {
    const away = surface.clone().sub(eye).setLength(VOXEL);
    const point = surface.clone();
    for (let layer = 0; layer <= THICKNESS && point.z > this.table; layer++, point.add(away)) {
      const { x, y } = point;
      if (occupied.has(x, y, point.z)) continue;
      occupied.add(x, y, point.z);
      for (let z = point.z - VOXEL; z > this.table && !occupied.has(x, y, z); z -= VOXEL) {
        const cover = samples.coverOf(x, y, z);
        if (cover === undefined || cover === ARM_ITSELF) break;
        occupied.add(x, y, z);
      }
    }
  }
}
