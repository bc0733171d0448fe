import { z } from 'zod';
import { grantScope } from '../contract/console.ts';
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
  return `Low-risk moves${gripper ? ' and grips' : ''} up to ${Math.round(speed * 1000)} mm/s within ${spans} m`;
}

/** An estimate never lies within a scope, since nobody knows the path that the controller will take. */
export function covers(cell: Cell, input: unknown, digest: string): boolean {
  const { speed, region, gripper } = grantScope.parse(input);
  const plan = cell.offers.planned(digest)?.plan;
  if (!plan || plan.estimate || plan.warnings.length > 0) return false;
  if (!gripper && plan.steps.some(({ kind }) => kind === 'grip')) return false;
  return plan.peakSpeed <= speed && boxOf(region).containsBox(boxOf(plan.region));
}
