/** The shapes of a URDF's links. */
import { basename } from 'node:path';
import { Color } from 'three';
import { at } from '../contract/frames.ts';
import type { Body, Geometry, Pose, Shape, Vec3 } from '../contract/model.ts';
import { quaternionOf } from '../contract/rotation.ts';
import { loadMesh } from './meshes.ts';
import { type Packages, packageIn } from './packages.ts';
import type { UrdfFile, UrdfLink, UrdfShape } from './urdf-file.ts';

const PLAIN = '#c9ccd1';
/** A shape that is flat still stops the arm. */
const MIN_SIDE = 0.0001;

export const poseFrom = ({ xyz, rpy }: UrdfShape['origin']): Pose => at(xyz, quaternionOf(rpy).toArray());

export class UrdfBodies {
  /** The names of mesh files that hold no triangle. Exporters write them for a link that is only a frame. */
  readonly empty = new Set<string>();
  /** Links that were left without shapes, since they only wrap another. */
  readonly envelopes: string[] = [];
  /** Each collision mesh that is not there, with its link. */
  private readonly absent = new Map<string, string>();
  /** A file is often both seen and collided with. */
  private readonly meshes = new Map<string, ReturnType<typeof loadMesh>>();

  constructor(
    private readonly file: UrdfFile,
    private readonly packages: Packages,
  ) {}

  /** What is to be supplied, and how. */
  get missing(): string[] {
    const addresses = [...this.absent.keys()];
    return addresses.map((address) => {
      const name = packageIn(address);
      const isLast = name && addresses.findLast((other) => packageIn(other) === name) === address;
      const advice = isLast ? ` (set cell.packages.${name} to that package's folder)` : '';
      return `${address} for ${this.absent.get(address)}${advice}`;
    });
  }

  async of({ name, visual, collision, inertial }: UrdfLink): Promise<Body> {
    // Franka wraps each link in coarse capsules, named LINK_sc, for its controller's own check.
    if (!visual.length && this.file.link.some((link) => `${link.name}_sc` === name && link.collision.length)) {
      this.envelopes.push(name);
      return { name, collisions: [], visuals: [] };
    }
    const own = await this.shapesOf(collision, name);
    const collisions = (own?.length === 0 ? await this.shapesOf(visual, name) : own) ?? [];
    const visuals = await this.shapesOf(visual).catch(() => null);
    return { name, collisions, visuals: visuals?.length ? visuals : collisions, mass: inertial?.mass?.value };
  }

  /** Null if a mesh is not there. That is noted if the shapes are to collide as the link `solid`. */
  private async shapesOf(declared: UrdfShape[], solid?: string): Promise<Shape[] | null> {
    const groups = declared.map(async (shape) => {
      const { mesh } = shape.geometry;
      const placed = { ...poseFrom(shape.origin), color: colorOf(shape, this.file) };
      if (!mesh) return primitivesFrom(shape).map((geometry) => ({ ...placed, geometry }));
      const found = this.packages.locate(mesh.filename);
      if (!found) return void (solid && this.absent.set(mesh.filename, solid));
      const key = `${mesh.scale} ${found}`;
      const loading = this.meshes.get(key) ?? loadMesh(found, mesh.scale);
      this.meshes.set(key, loading);
      const pieces = await loading;
      if (!pieces.length) this.empty.add(basename(found));
      return pieces.map((piece) => ({ ...placed, ...piece, color: piece.color ?? placed.color }));
    });
    const loaded = await Promise.all(groups);
    return loaded.includes(undefined) ? null : (loaded.flat() as Shape[]);
  }
}

function colorOf({ material: [own] }: UrdfShape, file: UrdfFile): string {
  const rgba = own?.color?.rgba ?? file.material.find(({ name }) => name === own?.name)?.color?.rgba;
  return rgba ? `#${new Color().setRGB(...(rgba.slice(0, 3) as Vec3), 'srgb').getHexString()}` : PLAIN;
}

/** None for a placeholder: a shape with no size, or no geometry. A capsule counts as the cylinder around it. */
function primitivesFrom({ geometry }: UrdfShape): Geometry[] {
  const { box, cylinder, sphere, capsule, mesh: _, ...others } = geometry;
  const thick = (side: number) => Math.max(side, MIN_SIDE);
  const round = cylinder ?? (capsule && { radius: capsule.radius, length: capsule.length + 2 * capsule.radius });
  if (box) return box.size.some(Boolean) ? [{ kind: 'box', size: box.size.map(thick) as Vec3 }] : [];
  if (round)
    return round.radius || round.length
      ? [{ kind: 'cylinder', radius: thick(round.radius), length: thick(round.length) }]
      : [];
  if (sphere) return sphere.radius ? [{ kind: 'sphere', radius: sphere.radius }] : [];
  const [unknown] = Object.keys(others).filter((key) => key !== 'name');
  if (unknown) throw new Error(`A <${unknown}> is not a box, a cylinder, a capsule, a sphere or a mesh.`);
  return [];
}
