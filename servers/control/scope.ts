import { z } from 'zod';
import { grantScope, maxTravelIn } from '../contract/console.ts';
import { mm } from '../contract/numbers.ts';
import type { Cell } from './cell.ts';

/** Rounded as on the card, where a figure that is only just over its limit equals it. */
const past = (metres: number, limit: number, unit: string) =>
  `${mm(metres) > mm(limit) ? '' : 'just over '}${mm(metres)} ${unit}, and the grant allows ${mm(limit)}`;

export function describeScope(cell: Cell, input: unknown): string {
  cell.requireRunnable();
  if (!cell.simulation && !cell.station.options.settings.unattended)
    throw new Error('Each move of a real arm needs its own approval, unless the config sets cell.unattended.');
  const { data: scope, error } = grantScope.safeParse(input);
  if (error) throw new Error(z.prettifyError(error));
  const { speed, region, gripper } = scope;
  const most = cell.limits.max_speed;
  if (speed > most) throw new Error(`A grant goes up to the normal speed limit, ${most * 1000} mm/s.`);
  const spans = ['X', 'Y', 'Z'].map((axis, i) => `${axis} ${region.min[i]} to ${region.max[i]}`).join(', ');
  const [fastest, furthest] = [speed, maxTravelIn(region)].map(mm);
  return `Low-risk ${gripper ? 'grips, and ' : ''}moves with the tool's point within ${spans} m. No part of the arm goes over ${fastest} mm/s, or over ${furthest} mm in one move`;
}

/** Why a plan does not lie within a scope, for the operator. Nothing, if it does. */
export function outsideScope(cell: Cell, input: unknown, digest: string): string | undefined {
  const { speed, region, gripper } = grantScope.parse(input);
  const plan = cell.plans.planned(digest)?.plan;
  if (!plan) return 'It covers moves and grips only.';
  const furthest = Math.max(0, ...plan.steps.map((step) => (step.kind === 'move' ? Number(step.travel) : 0)));
  const left = ['X', 'Y', 'Z'].filter(
    (_axis, i) =>
      !(Number(plan.region.min[i]) >= Number(region.min[i]) && Number(plan.region.max[i]) <= Number(region.max[i])),
  );
  const reasons = [
    plan.estimate && "The robot's controller picks the path.",
    plan.warnings.length > 0 && 'This move is high-risk.',
    !gripper && plan.steps.some(({ kind }) => kind === 'grip') && 'It does not include the gripper.',
    !(plan.peakSpeed <= speed) && `This move reaches ${past(plan.peakSpeed, speed, 'mm/s')}.`,
    left.length > 0 && `The tool leaves its box along ${left.join(' and ')}.`,
    !(furthest <= maxTravelIn(region)) && `Part of the arm travels ${past(furthest, maxTravelIn(region), 'mm')}.`,
  ];
  return reasons.filter(Boolean).join(' ') || undefined;
}
