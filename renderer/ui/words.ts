import { MathUtils } from 'three';
import type { Joint } from '../../servers/contract/model.ts';

export { duration, sentence } from '../../proxy/contract/words.ts';

const clock = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const day = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short' });
const full = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'long' });

/** Today's times go without their date. */
export function shortTime(ts: string | number): string {
  const date = new Date(ts);
  if (Number.isNaN(date.getTime())) return '';
  const today = date.toDateString() === new Date().toDateString();
  return today ? clock.format(date) : `${day.format(date)} ${clock.format(date)}`;
}

export const fullTime = (ts: string): string => (Number.isNaN(Date.parse(ts)) ? ts : full.format(Date.parse(ts)));

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export const ESTIMATE = "The robot's controller picks the path. This preview is an estimate.";

export function ageOf(milliseconds: number): string {
  const seconds = Math.max(Math.round(milliseconds / 1000), 0);
  return seconds < 100 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
}

/** Never "-0.0". */
export const fixed = (value: number, digits: number): string => (Number(value.toFixed(digits)) + 0).toFixed(digits);

export const millimetres = (metres: number): string => `${fixed(metres * 1000, 0)} mm`;

export const jointValue = (joint: Joint | undefined, value: number, digits = 1): string =>
  joint?.kind === 'prismatic' ? millimetres(value) : `${fixed(MathUtils.radToDeg(value), digits)}°`;
