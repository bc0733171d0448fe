import { hash } from 'node:crypto';

/** Cursor drops a tool whose name and server's name reach 60 characters together, and `interlock` takes 9. */
const MAX_LENGTH = 50;
const PORTABLE = /^[A-Za-z0-9_-]+$/;

/** A name that every client accepts. One that had to change ends in a digest, so that it stays unique. */
export function exposedName(prefix: string, name: string): string {
  const whole = prefix + name;
  if (whole.length <= MAX_LENGTH && PORTABLE.test(whole)) return whole;
  const suffix = `_${hash('sha256', name).slice(0, 8)}`;
  return whole.replace(/[^A-Za-z0-9_-]/g, '_').slice(0, MAX_LENGTH - suffix.length) + suffix;
}

export const mayBeAdjusted = (exposed: string): boolean => /_[\da-f]{8}$/.test(exposed);
