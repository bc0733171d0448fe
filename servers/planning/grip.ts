/** Closing or opening the gripper, within the limits on force and payload. */
import { MathUtils } from 'three';
import type { PlanStep, Snapshot } from '../contract/console.ts';
import type { Conditions, GripControl, GripGoal, GripStep } from '../contract/goals.ts';
import type { Gripper } from '../contract/model.ts';
import { mm, rounded } from '../contract/numbers.ts';
import { Refusal } from '../contract/refusal.ts';
import type { Scene } from '../model/scene.ts';
import type { CollisionChecker } from './collision.ts';
import { requireClear } from './collision-words.ts';
import { Jaws } from './jaws.ts';
import type { Planned } from './planned.ts';
import { type Fall, SET_DOWN_GAP } from './support.ts';

const DEFAULT_FORCE = 40;
const FULL_CONTROL: GripControl = { force: 'applied', widths: true };
const OPENING_FORCE = 20;
/** In metres: how much wider than an object the fingers go at least, and how closely a width is given. */
const LETTING_GO = 0.002;
const ROUNDING = 0.0005;
/** How fast the gripper's opening changes, in m/s. */
const GRIP_SPEED = 0.1;

const UNSTATED_FORCE = {
  estimated: 'with a limited torque, whose force is not measured',
  requested: 'with a force that its controller decides, whatever is asked for',
  ignored: 'with its own force, which cannot be set',
};

function describeFall({ height, edge }: Fall): string {
  if (!Number.isFinite(height)) return edge ? `off the edge of the ${edge}` : 'off the table';
  return edge ? `up to ${mm(height)} mm, off the edge of the ${edge}` : `${mm(height)} mm or more`;
}

export class GripPlanner {
  private readonly jaws: Jaws;

  constructor(
    private readonly scene: Scene,
    private readonly collisions: CollisionChecker,
  ) {
    this.jaws = new Jaws(collisions.space);
  }

  get gripper(): Gripper {
    const { gripper } = this.scene.model.robot;
    if (!gripper) throw new Refusal('limit_exceeded', 'This arm has no gripper.', 'It can only move.');
    return gripper;
  }

  plan(start: Snapshot, goal: GripGoal, { gripControl: control = FULL_CONTROL }: Conditions): Planned {
    const {
      widths: [closed = 0],
      stroke,
    } = this.gripper;
    const asked = goal.kind === 'grasp' ? closed : goal.width;
    if (asked === undefined) return this.open(start, control.widths ? this.roomToOpen(start) : stroke);
    if (!(asked >= 0 && asked <= stroke + ROUNDING))
      throw new Refusal('limit_exceeded', `Give a width from 0 to ${rounded(stroke)} m.`);
    const width = asked > stroke - ROUNDING ? stroke : Math.max(asked, closed);
    if (!control.widths && width !== closed && width !== stroke)
      throw new Refusal(
        'limit_exceeded',
        'This gripper can only open fully and close.',
        'Use grasp, or release with no width.',
      );
    // A gripper that only opens and closes may read as closed on a wide thing.
    if (width > start.width + (start.holding === null ? 0 : ROUNDING) || width === stroke)
      return this.open(start, width);
    if (goal.kind !== 'release') return this.close(start, width, goal.force, control);
    throw new Refusal(
      'limit_exceeded',
      `The gripper is ${mm(start.width)} mm wide already.`,
      'Give a larger width, or none.',
    );
  }

  /** All of the stroke, or as much of it as is clear, if that is enough to let go. */
  private roomToOpen(start: Snapshot): number {
    const { stroke } = this.gripper;
    const swept = this.collisions.grip(start, stroke, []);
    if (!('collision' in swept)) return stroke;
    const width = MathUtils.lerp(start.width, stroke, swept.collision.time) - LETTING_GO;
    return width >= start.width + LETTING_GO ? width : stroke;
  }

  private open(start: Snapshot, width: number): Planned {
    const object = this.scene.model.objects[start.holding ?? -1];
    const findings = requireClear(this.collisions.grip(start, width, []));
    const fall = this.collisions.fall(start);
    const drops = fall && fall.height > SET_DOWN_GAP ? object?.name : undefined;
    const warnings: string[] = [];
    let label = `Open the gripper${width < this.gripper.stroke ? ` to ${mm(width)} mm` : ''}`;
    if (fall && drops) {
      label += ` and drop the ${drops} ${Number.isFinite(fall.height) ? 'by ' : ''}${describeFall(fall)}`;
      if (object?.fragile) warnings.push(`The ${drops} is fragile, and would fall ${describeFall(fall)}.`);
    } else if (object) label += ` and let go of the ${object.name}`;
    const force = Math.min(OPENING_FORCE, this.gripper.maxForce);
    return {
      ...findings,
      warnings,
      drops,
      step: this.stepOf(label, start, { ...start, width, holding: null }, { width, force }),
    };
  }

  private close(start: Snapshot, width: number, asked: number | undefined, control: GripControl): Planned {
    const { objects } = this.scene.model;
    const { max_force, max_fragile_force, max_payload } = this.scene.limits;
    const { maxForce, widths } = this.gripper;
    const minForce = Math.max(this.gripper.minForce, control.minForce ?? 0);
    const { touched, end } = this.jaws.pinch(start, width);
    const fragile = touched.map((index) => objects[index]).find((object) => object?.fragile);
    const most = Math.min(maxForce, max_force, fragile ? max_fragile_force : maxForce);
    const force = asked ?? Math.min(DEFAULT_FORCE, most);
    if (!(force >= minForce && force <= most)) {
      const why = fragile ? `The ${fragile.name} is fragile. ` : '';
      throw most < minForce
        ? new Refusal('limit_exceeded', `${why}The gripper cannot close with ${most} N or less.`, 'Tell the user.')
        : new Refusal('limit_exceeded', `${why}Give a force from ${minForce} to ${most} N.`);
    }
    const object = objects[end.holding ?? -1];
    if ((object?.mass ?? 0) > max_payload)
      throw new Refusal(
        'limit_exceeded',
        `The ${object?.name} is over the payload limit of ${max_payload} kg.`,
        'Leave it.',
      );

    const findings = requireClear(this.collisions.grip(start, end.width, touched));
    const brushed = objects[touched[0] ?? -1];
    const to = !object && width > (widths[0] as number) ? ` to ${mm(width)} mm` : '';
    const on = object ? ` on the ${object.name}` : brushed ? ` against the ${brushed.name}, without gripping it,` : '';
    const label = `Close the gripper${to}${on} ${control.force === 'applied' ? `with ${force} N` : UNSTATED_FORCE[control.force]}`;
    const warnings =
      fragile && control.force !== 'applied'
        ? [
            `The ${fragile.name} is fragile, and Interlock cannot ${control.force === 'estimated' ? 'measure' : 'limit'} this gripper's force.`,
          ]
        : [];
    return { ...findings, warnings, step: this.stepOf(label, start, end, { width, force, closes: true }) };
  }

  private stepOf(
    label: string,
    start: Snapshot,
    end: Snapshot,
    command: Pick<GripStep, 'width' | 'force' | 'closes'>,
  ): PlanStep {
    const unchecked = this.gripper.sides[0].length
      ? ''
      : ' (its fingers are not in the model, so their way is not checked)';
    const duration = Math.max(Math.abs(end.width - start.width) / GRIP_SPEED, 0.2);
    return { kind: 'grip', label: label + unchecked, duration, ...command, end };
  }
}
