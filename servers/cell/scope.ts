import { z } from 'zod';
import { grantScope, maxTravelIn } from '../contract/console.ts';
import { boxOf } from '../contract/frames.ts';
import type { Cell } from './cell.ts';

export function describeScope(cell: Cell, input: unknown): string {
  cell.requireRunnable();
  if (!cell.devices.simulation && !cell.station.options.settings.unattended)
    throw new Error('Each move of a real arm needs its own approval, unless the config sets cell.unattended.');
  const { data: scope, error } = grantScope.safeParse(input);
  if (error) throw new Error(z.prettifyError(error));
  const { speed, region, gripper } = scope;
  const most = cell.limits.max_speed;
  if (speed > most) throw new Error(`A grant goes up to the normal speed limit, ${most * 1000} mm/s.`);
  const spans = ['X', 'Y', 'Z'].map((axis, i) => `${axis} ${region.min[i]} to ${region.max[i]}`).join(', ');
  const [fastest, furthest] = [speed, maxTravelIn(region)].map((metres) => Math.round(metres * 1000));
  return `Low-risk ${gripper ? 'grips, and ' : ''}moves with the tool's point within ${spans} m. No part of the arm goes over ${fastest} mm/s, or over ${furthest} mm in one move`;
}

/** An estimate never lies within a scope, since nobody knows the path that the controller will take. */
export function covers(cell: Cell, input: unknown, digest: string): boolean {
  const { speed, region, gripper } = grantScope.parse(input);
  const plan = cell.offers.planned(digest)?.plan;
  if (!plan || plan.estimate || plan.warnings.length > 0) return false;
  if (!gripper && plan.steps.some(({ kind }) => kind === 'grip')) return false;
  if (plan.steps.some((step) => step.kind === 'move' && !(Number(step.travel) <= maxTravelIn(region)))) return false;
  return plan.peakSpeed <= speed && boxOf(region).containsBox(boxOf(plan.region));
}
