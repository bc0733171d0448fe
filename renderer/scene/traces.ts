/** What a whole move leaves in the air: the tool's path, the surface that the arm sweeps, and its closest approach. */
import {
  BufferGeometry,
  DoubleSide,
  Float32BufferAttribute,
  Group,
  type Material,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  type Object3D,
  Points,
  PointsMaterial,
  SphereGeometry,
  Vector3,
} from 'three';
import { Line2 } from 'three/addons/lines/Line2.js';
import { LineGeometry } from 'three/addons/lines/LineGeometry.js';
import { LineMaterial } from 'three/addons/lines/LineMaterial.js';
import type { Clearance, Plan, Snapshot } from '../../servers/contract/console.ts';
import { linkFrames, matrixOf, positionOf } from '../../servers/contract/frames.ts';
import type { Robot, SceneBody } from '../../servers/contract/model.ts';
import { snapshotAt, toolPath } from '../../servers/contract/playback.ts';
import { figureOf, labelAt } from './figures.ts';
import { measuredPath } from './recording.ts';
import type { ShownMove } from './staging.ts';

export const PLANNED = '#f0a826';
const MEASURED = '#2f93f5';
const GAP = '#22b8cf';
const PATH_POINTS = 300;
const SWEEP_POSES = 90;
const SWEEP_OPACITY = 0.13;

export function tracesOf(robot: Robot, scene: ShownMove): Group {
  const { plan } = scene;
  const planned = toolPath(robot, plan, PATH_POINTS);
  const group = new Group().add(stroke(planned, scene.kind === 'replay' ? PENS.replayed : PENS.planned));
  group.add(dot(planned.at(-1) as Vector3, PLANNED, 0.008));
  group.add(...sensedIn(plan));
  if (scene.kind === 'replay') return group.add(stroke(measuredPath(robot, scene.replay.measured), PENS.measured, 2));
  return group.add(sweptSurface(robot, plan), ...(plan.clearance ? gap(plan.clearance) : []));
}

const SENSED = new PointsMaterial({ color: MEASURED, size: 4, sizeAttenuation: false, toneMapped: false });
const SEEN = new MeshLambertMaterial({ color: MEASURED, transparent: true, opacity: 0.6 });
const SEEN_LATER = new MeshLambertMaterial({ color: PLANNED, transparent: true, opacity: 0.42 });

/** What only the cameras know of: points, and objects where they are and where the plan leaves them. */
function sensedIn({ sensed, start, steps }: Plan): Object3D[] {
  const bodiesIn = ({ seen = [], carried }: Snapshot) => (carried ? [...seen, carried] : seen);
  const figure = (material: Material) => (body: SceneBody) => {
    const group = figureOf(body, material);
    group.matrix.copy(matrixOf(body.pose));
    return group;
  };
  const places = new Set(bodiesIn(start).map(({ pose }) => `${pose.position}`));
  const moved = bodiesIn(steps.at(-1)?.end ?? start).filter(({ pose }) => !places.has(`${pose.position}`));
  const points = new BufferGeometry().setAttribute('position', new Float32BufferAttribute(sensed?.points ?? [], 3));
  return [new Points(points, SENSED), ...bodiesIn(start).map(figure(SEEN)), ...moved.map(figure(SEEN_LATER))];
}

/** Drawn over everything, so that no part of a path hides behind the arm. */
const onTop = { depthTest: false, transparent: true, toneMapped: false };

/** Shared by all moves: three.js holds on to every shader material that it has drawn, until that is disposed. */
const pen = (color: string, linewidth: number) => new LineMaterial({ color, linewidth, ...onTop });
const PENS = { planned: pen(PLANNED, 3), replayed: pen(PLANNED, 7), measured: pen(MEASURED, 2.5), gap: pen(GAP, 2) };

/** A pen holds on to every renderer that has drawn with it. */
export function releasePens(): void {
  for (const material of Object.values(PENS)) material.dispose();
}

function stroke(points: Vector3[], material: LineMaterial, renderOrder = 1): Line2 {
  const line = new Line2(new LineGeometry().setFromPoints(points), material);
  return Object.assign(line, { renderOrder });
}

function dot(position: Vector3, color: string, radius: number): Mesh {
  const mesh = new Mesh(new SphereGeometry(radius, 12, 8), new MeshBasicMaterial({ color, ...onTop }));
  mesh.position.copy(position);
  return Object.assign(mesh, { renderOrder: 1 });
}

function gap({ points, distance }: Clearance): Object3D[] {
  const [from, to] = points.map((point) => new Vector3(...point)) as [Vector3, Vector3];
  const label = labelAt(from.clone().lerp(to, 0.5), `${Math.floor(distance * 1000)} mm`, 'gap');
  label.center.set(-0.15, 0.5);
  return [stroke([from, to], PENS.gap), dot(from, GAP, 0.004), dot(to, GAP, 0.004), label];
}

/** The surface that the line through the joints to the tool passes over. */
function sweptSurface(robot: Robot, plan: Plan): Mesh {
  const spine: number[] = [];
  for (let link = robot.tcp; link >= 0; link = robot.links[link]?.parent ?? -1) spine.push(link);
  const points: Vector3[] = [];
  const corners: number[] = [];
  for (let pose = 0; pose <= SWEEP_POSES; pose++) {
    const frames = linkFrames(robot, snapshotAt(robot, plan, (plan.duration * pose) / SWEEP_POSES).joints);
    for (const [place, link] of spine.entries()) {
      const here = points.push(positionOf(frames[link] as (typeof frames)[number])) - 1;
      const before = here - spine.length;
      if (pose > 0 && place > 0) corners.push(here, here - 1, before, before, here - 1, before - 1);
    }
  }
  // A task passes over the same place again and again, and its layers would hide the cell.
  const opacity = SWEEP_OPACITY / Math.max(1, plan.steps.filter(({ kind }) => kind === 'move').length / 4);
  return new Mesh(
    new BufferGeometry().setFromPoints(points).setIndex(corners),
    new MeshBasicMaterial({ color: PLANNED, transparent: true, opacity, side: DoubleSide, depthWrite: false }),
  );
}
