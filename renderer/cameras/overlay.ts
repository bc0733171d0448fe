/** Draws the arm and its plan as a camera should see them, onto a canvas over that camera's picture. */
import { Camera, HemisphereLight, Matrix4, MeshBasicMaterial, Scene, type Vector3, WebGLRenderer } from 'three';
import type { Plan, Snapshot } from '../../servers/contract/console.ts';
import { matrixOf } from '../../servers/contract/frames.ts';
import type { CameraModel, CellModel } from '../../servers/contract/model.ts';
import { toolPath } from '../../servers/contract/playback.ts';
import { ArmFigure, dispose } from '../scene/figures.ts';
import { Ghost } from '../scene/ghost.ts';
import { PLANNED } from '../scene/traces.ts';

const OUTLINE = '#35e0ff';
const [NEAR, FAR] = [0.02, 30];
const PATH_POINTS = 200;
/** three.js looks along -z, with y up. */
const TO_THREE = new Matrix4().makeRotationX(Math.PI);

export interface OverlayShapes {
  camera: CameraModel;
  measured: Snapshot;
  plan?: Plan;
  /** Seconds into the plan. */
  time: number;
}

/** All pictures share one: a page may have only a few, and loses the 3D view's beyond that. Null without WebGL. */
let shared: WebGLRenderer | null | undefined;

function renderer(): WebGLRenderer | null {
  try {
    if (shared === undefined) shared = new WebGLRenderer({ alpha: true });
  } catch {
    shared = null;
  }
  return shared;
}

function eyeOf({ pose, width, height, fx, fy, cx, cy }: CameraModel): Camera {
  const eye = new Camera();
  eye.applyMatrix4(matrixOf(pose).multiply(TO_THREE));
  const [across, down] = [NEAR / fx, NEAR / fy];
  eye.projectionMatrix.makePerspective(-cx * across, (width - cx) * across, cy * down, (cy - height) * down, NEAR, FAR);
  eye.updateMatrixWorld();
  return eye;
}

export class Overlay {
  private readonly arm: ArmFigure;
  private readonly ghost: Ghost;
  private readonly scenes = { arm: new Scene(), ghost: new Scene() };
  private path?: { plan: Plan; points: Vector3[] };

  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly model: CellModel,
  ) {
    this.arm = new ArmFigure(model.robot, new MeshBasicMaterial({ color: OUTLINE }));
    this.ghost = new Ghost(model);
    const sky = new HemisphereLight('#ffffff', '#30343a', 2.6);
    sky.position.set(0, 0, 1);
    this.scenes.arm.add(this.arm);
    this.scenes.ghost.add(this.ghost, sky);
  }

  /** False if only the path could be drawn, for want of WebGL. */
  draw({ camera, measured, plan, time }: OverlayShapes): boolean {
    const { canvas } = this;
    // Setting its size also clears it.
    canvas.width = Math.max(Math.round(canvas.clientWidth * devicePixelRatio), 1);
    canvas.height = Math.max(Math.round((canvas.width * camera.height) / camera.width), 1);
    const pen = canvas.getContext('2d', { willReadFrequently: true }) as CanvasRenderingContext2D;
    const [gl, eye] = [renderer(), eyeOf(camera)];
    if (gl) {
      gl.setSize(canvas.width, canvas.height, false);
      this.arm.pose(measured);
      gl.render(this.scenes.arm, eye);
      outline(pen, gl.domElement);
      if (plan) {
        this.ghost.show(plan, time);
        gl.render(this.scenes.ghost, eye);
        pen.globalCompositeOperation = 'destination-over';
        pen.drawImage(gl.domElement, 0, 0);
      }
    }
    if (plan) this.drawPath(pen, plan, eye);
    return gl !== null;
  }

  close(): void {
    for (const scene of Object.values(this.scenes)) dispose(scene);
  }

  private drawPath(pen: CanvasRenderingContext2D, plan: Plan, eye: Camera): void {
    if (this.path?.plan !== plan) this.path = { plan, points: toolPath(this.model.robot, plan, PATH_POINTS) };
    const { width, height } = this.canvas;
    const lineWidth = 2.5 * devicePixelRatio;
    Object.assign(pen, { globalCompositeOperation: 'source-over', strokeStyle: PLANNED, lineWidth, lineCap: 'round' });
    let isJoined = false;
    for (const point of this.path.points) {
      const { x, y, z } = point.clone().project(eye);
      const isAhead = Math.abs(z) < 1;
      if (isAhead) pen[isJoined ? 'lineTo' : 'moveTo'](((1 + x) * width) / 2, ((1 - y) * height) / 2);
      isJoined = isAhead;
    }
    pen.stroke();
  }
}

/** The shape, shifted each way, less the shape itself. */
function outline(pen: CanvasRenderingContext2D, shape: CanvasImageSource): void {
  const thickness = Math.round((pen.canvas.clientWidth > 400 ? 2 : 1) * devicePixelRatio);
  for (const by of [-thickness, thickness]) {
    pen.drawImage(shape, by, 0);
    pen.drawImage(shape, 0, by);
  }
  pen.globalCompositeOperation = 'destination-out';
  pen.drawImage(shape, 0, 0);
}
