import { MathUtils } from 'three';
import type { Joint } from '../../servers/contract/model.ts';

/** Never "-0.0". */
export const fixed = (value: number, digits: number): string => (Number(value.toFixed(digits)) + 0).toFixed(digits);

export const millimetres = (metres: number): string => `${fixed(metres * 1000, 0)} mm`;

export const jointValue = (joint: Joint | undefined, value: number, digits = 1): string =>
  joint?.kind === 'prismatic' ? millimetres(value) : `${fixed(MathUtils.radToDeg(value), digits)}°`;
