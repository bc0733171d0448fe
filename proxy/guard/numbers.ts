/** JSON numbers that a double cannot hold, such as 1790000000123456789, 0.1000000000000000000001 or 1e400. */

/**
 * Plain data, so that it can go to a worker. No JSON parses to a bigint, so no sender can forge one, and
 * `JSON.stringify` throws on it instead of writing an object in the number's place.
 */
export interface ExactNumber {
  digits: string;
  exact: 0n;
}

export const exactNumber = (digits: string): ExactNumber => ({ digits, exact: 0n });

export const isExactNumber = (value: unknown): value is ExactNumber =>
  (value as Partial<ExactNumber> | undefined)?.exact === 0n;

/** The significant digits, and the power of ten just above the first. */
function scientific(number: string): { significand: string; exponent: number } {
  const [mantissa = '', power = 0] = number.replace(/^-/, '').split(/e/i);
  const [whole = '', fraction = ''] = mantissa.split('.');
  const all = whole + fraction;
  const first = all.search(/[1-9]/);
  if (first < 0) return { significand: '', exponent: Number.NEGATIVE_INFINITY };
  let end = all.length;
  while (all[end - 1] === '0') end--;
  return { significand: all.slice(first, end), exponent: whole.length - first + Number(power) };
}

/** 1 if the number is further from zero than its double prints as, -1 if it is nearer, and 0 if they are equal. */
function roundingOf(digits: string): number {
  const double = Number(digits);
  if (!Number.isFinite(double)) return -1;
  if (`${double}` === digits) return 0;
  const [given, printed] = [scientific(digits), scientific(`${double}`)];
  if (given.significand === '') return 0;
  if (double === 0) return 1;
  if (given.exponent !== printed.exponent) return Math.sign(given.exponent - printed.exponent);
  return given.significand === printed.significand ? 0 : given.significand > printed.significand ? 1 : -1;
}

/** A long integer counts even if a double holds it, since it may be printed with an exponent. */
export const needsDigits = (digits: string): boolean =>
  /^-?\d+$/.test(digits) ? !Number.isSafeInteger(Number(digits)) : roundingOf(digits) !== 0;

/** The double on the other side of a number from its nearest one. */
export function otherNeighbour(digits: string): number {
  const bits = new DataView(new ArrayBuffer(8));
  bits.setFloat64(0, Number(digits));
  bits.setBigUint64(0, bits.getBigUint64(0) + BigInt(roundingOf(digits)));
  return bits.getFloat64(0);
}
