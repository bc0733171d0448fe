/** Things in the 3D view that the operator can select, drag, turn and resize. */
import {
  Box3,
  type BufferGeometry,
  type Camera,
  EdgesGeometry,
  Group,
  LineBasicMaterial,
  LineSegments,
  MathUtils,
  Mesh,
  MeshStandardMaterial,
  Raycaster,
  Vector2,
  Vector3,
} from 'three';
import type { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { TransformControls } from 'three/addons/controls/TransformControls.js';
import { toCreasedNormals } from 'three/addons/utils/BufferGeometryUtils.js';
import { meshOf } from '../../servers/contract/frames.ts';
import type { Geometry, Vec3 } from '../../servers/contract/model.ts';
import { dispose, labelAt } from './figures.ts';

export type Gesture = 'translate' | 'rotate' | 'scale';

/** Metres and degrees. */
export interface Placement {
  position: Vec3;
  size: Vec3;
  yaw: number;
}

export interface Handle extends Placement {
  key: string;
  label?: string;
  /** A shape that is one metre each way, or meshes, which `size` then multiplies. */
  shape: 'box' | 'cylinder' | 'sphere' | Geometry[];
  /** How far its middle is above `position`, in its own heights. */
  rise?: number;
  /** Roll and pitch. */
  tilt?: [number, number];
  color: string;
  opacity: number;
}

export interface HandleSet {
  handles: Handle[];
  selected?: string;
  gesture: Gesture;
  /** Whether the handles stand in for the scene, which is then not drawn. */
  isScene?: boolean;
  onSelect?(key: string | undefined): void;
  onDrag(key: string, placement: Placement): void;
  onDrop(key: string, placement: Placement): void;
}

const UNIT: Record<string, Geometry> = {
  box: { kind: 'box', size: [1, 1, 1] },
  cylinder: { kind: 'cylinder', radius: 0.5, length: 1 },
  sphere: { kind: 'sphere', radius: 0.5 },
};
/** A figure is built from these. */
const LOOKS = ['label', 'shape', 'color'] as const;
const SELECTED = '#4fa8ff';
/** A press that goes further than this many pixels is a drag, and selects nothing. */
const CLICK_PIXELS = 4;
const CREASE_DEGREES = 35;

const toMillimetres = (values: Vec3) => values.map((value) => Math.round(value * 1000) / 1000 + 0) as Vec3;

class Figure extends Group {
  private readonly outline = new LineBasicMaterial();

  constructor(readonly handle: Handle) {
    super();
    const { shape, color, opacity, rise = 0, label } = handle;
    const material = new MeshStandardMaterial({
      color,
      roughness: 0.5,
      opacity,
      transparent: opacity < 1,
      depthWrite: opacity === 1,
    });
    for (const geometry of typeof shape === 'string' ? [UNIT[shape] as Geometry] : shape) {
      const mesh: BufferGeometry = toCreasedNormals(
        meshOf(geometry, 32).translate(0, 0, rise),
        MathUtils.degToRad(CREASE_DEGREES),
      );
      this.add(new Mesh(mesh, material), new LineSegments(new EdgesGeometry(mesh, CREASE_DEGREES), this.outline));
    }
    if (label) this.add(labelAt(new Vector3(0, 0, rise + 0.5), label, 'zone'));
  }

  get placement(): Placement {
    const size = toMillimetres(this.scale.toArray()).map((side) => Math.max(Math.abs(side), 0.001)) as Vec3;
    return {
      position: toMillimetres(this.position.toArray()),
      size,
      yaw: Math.round(MathUtils.radToDeg(this.rotation.z)) + 0,
    };
  }

  show({ position, size, yaw, tilt: [roll, pitch] = [0, 0], color }: Handle, isSelected: boolean): void {
    this.position.fromArray(position);
    this.scale.fromArray(size);
    this.rotation.set(...([roll, pitch, yaw].map(MathUtils.degToRad) as Vec3), 'ZYX');
    this.outline.color.set(isSelected ? SELECTED : color);
  }
}

export class Handles extends Group {
  private readonly figures = new Map<string, Figure>();
  private readonly gizmo: TransformControls;
  private handling?: HandleSet;
  /** Until the press becomes a drag. */
  private pressedAt?: Vector2;

  constructor(
    private readonly camera: Camera,
    canvas: HTMLElement,
    orbit: OrbitControls,
    redraw: () => void,
  ) {
    super();
    this.gizmo = new TransformControls(camera, canvas);
    this.gizmo.rotationSnap = MathUtils.degToRad(1);
    // The library's pure blue is lost on a dark table.
    this.gizmo.setColors('#f0524f', '#3fc463', '#3d9bff', '#ffd23f');
    this.add(this.gizmo.getHelper());
    const tell = (event: 'onDrag' | 'onDrop') => {
      const { handle, placement } = this.gizmo.object as Figure;
      this.handling?.[event](handle.key, placement);
    };
    this.gizmo.addEventListener('change', redraw);
    // The handles reach well beyond what is drawn, so a click on a neighbour often lands on one.
    this.gizmo.addEventListener('objectChange', () => (this.pressedAt ? this.show(this.handling) : tell('onDrag')));
    this.gizmo.addEventListener('mouseUp', () => this.pressedAt || tell('onDrop'));
    this.gizmo.addEventListener('dragging-changed', ({ value }) => Object.assign(orbit, { enabled: !value }));
    canvas.addEventListener('pointerdown', ({ offsetX, offsetY }) => {
      this.pressedAt = new Vector2(offsetX, offsetY);
    });
    canvas.addEventListener(
      'pointermove',
      ({ offsetX, offsetY }) => {
        if (this.pressedAt && this.pressedAt.distanceTo(new Vector2(offsetX, offsetY)) > CLICK_PIXELS)
          this.pressedAt = undefined;
      },
      { capture: true },
    );
    canvas.addEventListener('pointerup', ({ button, offsetX: x, offsetY: y }) => {
      if (this.pressedAt && button === 0)
        this.handling?.onSelect?.(
          this.keyAt(new Vector2((2 * x) / canvas.clientWidth - 1, 1 - (2 * y) / canvas.clientHeight)),
        );
    });
  }

  show(handling: HandleSet | undefined): void {
    this.handling = handling;
    const { handles = [], selected = '', gesture = 'translate' } = handling ?? {};
    for (const [key, figure] of this.figures) {
      if (handles.some((one) => one.key === key && LOOKS.every((look) => one[look] === figure.handle[look]))) continue;
      dispose(figure);
      this.figures.delete(key);
    }
    for (const handle of handles) {
      const figure = this.figures.get(handle.key) ?? new Figure(handle);
      if (!figure.parent) this.add(figure);
      this.figures.set(handle.key, figure);
      figure.show(handle, handle.key === selected);
    }
    const figure = this.figures.get(selected);
    const isRigid = gesture === 'scale' && typeof figure?.handle.shape !== 'string';
    if (figure && !isRigid) this.gizmo.attach(figure);
    else this.gizmo.detach();
    Object.assign(this.gizmo, { mode: gesture, showX: gesture !== 'rotate', showY: gesture !== 'rotate' });
  }

  close(): void {
    this.gizmo.dispose();
  }

  /** The smallest that can be seen under the pointer, so that what is inside a zone can be reached. */
  private keyAt(pointer: Vector2): string | undefined {
    const ray = new Raycaster();
    ray.setFromCamera(pointer, this.camera);
    const meshes = [...this.figures.values()].flatMap(({ children }) =>
      children.filter((child) => child instanceof Mesh),
    );
    const hit = ray.intersectObjects(meshes).map(({ object }) => object.parent as Figure);
    const seen = hit.slice(0, hit.findIndex(({ handle }) => handle.opacity === 1) + 1 || undefined);
    const extentOf = (figure: Figure) => new Box3().setFromObject(figure).getSize(new Vector3()).length();
    return seen.sort((a, b) => extentOf(a) - extentOf(b))[0]?.handle.key;
  }
}
