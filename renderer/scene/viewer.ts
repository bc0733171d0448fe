import {
  DirectionalLight,
  Group,
  HemisphereLight,
  NeutralToneMapping,
  PerspectiveCamera,
  Scene,
  WebGLRenderer,
} from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';
import { CSS2DRenderer } from 'three/addons/renderers/CSS2DRenderer.js';
import type { Snapshot } from '../../servers/contract/console.ts';
import { matrixOf } from '../../servers/contract/frames.ts';
import type { CellModel, Region } from '../../servers/contract/model.ts';
import { ArmFigure, dispose, figureOf } from './figures.ts';
import { Ghost } from './ghost.ts';
import { type HandleSet, Handles } from './handles.ts';
import { markingsOf, regionFigure } from './markings.ts';
import { measuredAt } from './recording.ts';
import type { ShownMove as Staged } from './staging.ts';
import { releasePens, tracesOf } from './traces.ts';

export const VIEWPOINTS = {
  Corner: [1.97, -1.62, 1.14],
  Front: [2.6, 0.02, 0.45],
  Side: [0.33, -2.3, 0.45],
  Top: [0.34, 0.02, 2.7],
};

const CARD_MS = 30;
const LEAST_ASPECT = 1.3;

export const lengthOfArm = ({ robot }: CellModel): number =>
  robot.links.reduce((sum, { origin }) => sum + Math.hypot(...origin.position), 0);

/** The 3D view. It lives outside React, and draws only when something has changed. */
export class Viewer {
  private readonly renderer = new WebGLRenderer({ antialias: true, alpha: true });
  private readonly scene = new Scene();
  private readonly camera = new PerspectiveCamera(30, 1, 0.05, 30);
  private readonly controls: OrbitControls;
  private readonly sizeWatch = new ResizeObserver(([entry]) => {
    this.newSize = entry?.contentRect;
    this.redraw();
  });
  private readonly arm: ArmFigure;
  private readonly objects: Group[];
  private readonly surroundings = new Group();
  private readonly handles: Handles;
  private readonly labels = new CSS2DRenderer();
  private readonly ghost: Ghost;
  private staged?: Staged;
  private traces?: Group;
  private posed?: Snapshot;
  private regions: Group[] = [];
  private live?: Snapshot;
  private time = 0;
  private shown = '';
  private frame?: number;
  private pause?: number;
  private newSize?: { width: number; height: number };

  constructor(
    private readonly container: HTMLElement,
    readonly model: CellModel,
  ) {
    Object.assign(this.renderer.shadowMap, { enabled: true, autoUpdate: false, needsUpdate: true });
    this.renderer.toneMapping = NeutralToneMapping;
    this.renderer.setPixelRatio(devicePixelRatio);
    this.labels.domElement.className = 'tags';
    container.append(this.renderer.domElement, this.labels.domElement);

    this.arm = new ArmFigure(model.robot);
    this.objects = model.objects.map((body) => figureOf(body));
    this.ghost = new Ghost(model);
    this.surroundings.add(markingsOf(model), ...this.objects);
    this.scene.add(this.arm, this.ghost, this.surroundings, ...lights(this.scale));
    for (const fixture of model.fixtures) {
      const figure = figureOf(fixture);
      figure.matrix.copy(matrixOf(fixture.pose));
      this.surroundings.add(figure);
    }

    this.camera.up.set(0, 0, 1);
    this.controls = new OrbitControls(this.camera, this.renderer.domElement);
    this.controls.addEventListener('change', () => this.redraw());
    this.handles = new Handles(this.camera, this.renderer.domElement, this.controls, () => this.redraw());
    this.scene.add(this.handles);
    this.renderer.domElement.addEventListener('webglcontextrestored', () => {
      this.posed = undefined;
      this.redraw();
    });
    this.controls.listenToKeyEvents(container);
    this.lookFrom('Corner');
    this.sizeWatch.observe(container);
  }

  showLive(live: Snapshot): void {
    const rounded = JSON.stringify([live.joints, live.width, live.objects], (_, value) =>
      typeof value === 'number' ? Math.round(value * 1e4) : value,
    );
    if (rounded === this.shown) return;
    this.shown = rounded;
    this.live = live;
    if (this.staged?.kind !== 'replay') this.redraw();
  }

  stage(scene: Staged | undefined): void {
    if (this.traces) dispose(this.traces);
    [this.staged, this.traces] = [scene, undefined];
    this.cancelDrawing();
    // The move's card goes first: without a graphics card, drawing takes the processor that would paint it.
    this.frame = requestAnimationFrame(() => {
      this.pause = window.setTimeout(() => {
        this.frame = undefined;
        this.redraw();
      }, CARD_MS);
    });
  }

  seek(time: number): void {
    if (time === this.time) return;
    this.time = time;
    this.redraw();
  }

  outline(regions: Region[]): void {
    for (const figure of this.regions) dispose(figure);
    this.regions = regions.map(regionFigure);
    for (const figure of this.regions) this.scene.add(figure);
    this.redraw();
  }

  handle(handling: HandleSet | undefined): void {
    this.handles.show(handling);
    this.renderer.shadowMap.needsUpdate ||= this.surroundings.visible === Boolean(handling?.isScene);
    this.surroundings.visible = !handling?.isScene;
    this.redraw();
  }

  lookFrom(viewpoint: keyof typeof VIEWPOINTS): void {
    const { scale } = this;
    this.camera.position.fromArray(VIEWPOINTS[viewpoint]).multiplyScalar(scale);
    this.controls.target.set(0.33, 0.02, 0.2).multiplyScalar(scale);
    this.controls.update();
  }

  /** Draws now, at this size. The canvas must be read in the same task, before it is cleared. */
  picture(size: { width: number; height: number }): string {
    this.cancelDrawing();
    this.newSize = size;
    this.draw();
    return this.renderer.domElement.toDataURL('image/png');
  }

  close(): void {
    this.cancelDrawing();
    this.sizeWatch.disconnect();
    this.controls.dispose();
    this.handles.close();
    dispose(this.scene);
    releasePens();
    this.renderer.dispose();
    this.renderer.forceContextLoss();
    this.container.replaceChildren();
  }

  /** The viewpoints and the shadows suit an arm of the UR5e's length, and are scaled to this one. */
  private get scale(): number {
    return lengthOfArm(this.model) / 1.48;
  }

  private fit(): void {
    if (!this.newSize?.height) return;
    const { width, height } = this.newSize;
    this.newSize = undefined;
    this.renderer.setSize(width, height, false);
    this.labels.setSize(width, height);
    this.camera.aspect = width / height;
    // A narrow view backs away, so that the cell keeps its width in it.
    this.camera.zoom = Math.min(1, this.camera.aspect / LEAST_ASPECT);
    this.camera.updateProjectionMatrix();
  }

  private cancelDrawing(): void {
    cancelAnimationFrame(this.frame ?? 0);
    clearTimeout(this.pause);
  }

  private redraw(): void {
    this.frame ??= requestAnimationFrame(() => this.draw());
  }

  private draw(): void {
    this.frame = undefined;
    this.fit();
    this.arrange();
    this.scene.updateMatrixWorld(true);
    this.renderer.render(this.scene, this.camera);
    this.labels.render(this.scene, this.camera);
  }

  private arrange(): void {
    const scene = this.staged;
    if (scene && !this.traces) {
      this.traces = tracesOf(this.model.robot, scene);
      this.scene.add(this.traces);
    }
    const solid = scene?.kind === 'replay' ? measuredAt(this.model.robot, scene.replay.measured, this.time) : this.live;
    this.arm.visible = solid !== undefined;
    this.ghost.visible = scene !== undefined;
    if (scene) this.ghost.show(scene.plan, this.time);
    if (!solid || solid === this.posed) return;
    this.posed = solid;
    this.renderer.shadowMap.needsUpdate = true;
    this.arm.pose(solid);
    for (const [index, pose] of solid.objects.entries()) this.objects[index]?.matrix.copy(matrixOf(pose));
  }
}

function lights(scale: number) {
  const sky = new HemisphereLight('#f2f6ff', '#30343a', 1.3);
  sky.position.set(0, 0, 1);
  const key = new DirectionalLight('#ffffff', 2.2);
  key.position.set(1.2, -0.3, 2.4).multiplyScalar(scale);
  key.castShadow = true;
  Object.assign(key.shadow, { radius: 3, normalBias: 0.006 * scale, intensity: 0.7 });
  const half = 1.1 * scale;
  Object.assign(key.shadow.camera, { left: -half, right: half, top: half, bottom: -half, near: 0.1, far: 5 * scale });
  key.shadow.mapSize.set(1024, 1024);
  const fill = new DirectionalLight('#c9dcff', 0.9);
  fill.position.set(-0.6, -2, 0.8);
  return [sky, key, fill];
}
