import { Group, MeshLambertMaterial } from 'three';
import type { Plan, Snapshot } from '../../servers/contract/console.ts';
import { matrixOf } from '../../servers/contract/frames.ts';
import type { CellModel } from '../../servers/contract/model.ts';
import { handles, snapshotAt } from '../../servers/contract/playback.ts';
import { ArmFigure, figureOf } from './figures.ts';
import { PLANNED } from './traces.ts';

/** A second arm, which acts out a plan with whatever it carries. */
export class Ghost extends Group {
  private readonly arm: ArmFigure;
  private readonly objects: Group[];
  /** Where each thing ends up, shown throughout. */
  private readonly ends: Group[];

  constructor(private readonly model: CellModel) {
    super();
    const material = new MeshLambertMaterial({
      color: PLANNED,
      emissive: PLANNED,
      emissiveIntensity: 0.25,
      transparent: true,
      opacity: 0.42,
      polygonOffset: true,
      polygonOffsetFactor: 1,
      polygonOffsetUnits: 1,
    });
    this.arm = new ArmFigure(model.robot, material);
    this.objects = model.objects.map((body) => figureOf(body, material));
    // Denser, to be seen against a tray and through the path's sheet.
    const settled = Object.assign(material.clone(), { opacity: 0.75 });
    this.ends = model.objects.map((body) => figureOf(body, settled));
    this.add(this.arm, ...this.objects, ...this.ends);
  }

  show(plan: Plan, seconds: number): void {
    const snapshot = snapshotAt(this.model.robot, plan, seconds);
    this.arm.pose(snapshot);
    const last = plan.steps.at(-1)?.end ?? plan.start;
    place(this.objects, snapshot, (index) => handles(plan, index));
    // What is still held at the end has been put nowhere.
    place(this.ends, last, (index) => handles(plan, index) && index !== last.holding);
  }
}

function place(figures: Group[], { objects }: Snapshot, isShown: (index: number) => boolean): void {
  for (const [index, figure] of figures.entries()) {
    const pose = objects[index];
    figure.visible = pose !== undefined && isShown(index);
    if (pose) figure.matrix.copy(matrixOf(pose));
  }
}
