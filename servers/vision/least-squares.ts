/** Levenberg-Marquardt for a few dozen unknowns, with slopes by differences. */

export type Residuals = (values: number[]) => number[];

const NUDGE = 1e-6;
const MAX_ROUNDS = 50;
const SETTLED = 1e-5;
const MAX_DAMPING = 1e6;

export function dot(a: number[], b: number[]): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] as number) * (b[i] as number);
  return sum;
}

/** One column for each unknown. */
export function slopesOf(residuals: Residuals, values: number[], here = residuals(values)): number[][] {
  return values.map((value, i) =>
    residuals(values.with(i, value + NUDGE)).map((there, row) => (there - (here[row] as number)) / NUDGE),
  );
}

export const gramOf = (columns: number[][]): number[][] => columns.map((a) => columns.map((b) => dot(a, b)));

/** For a symmetric, positive matrix, which needs no pivoting. A singular one gives no finite answer. */
export function solveLinear(matrix: number[][], right: number[]): number[] {
  const rows = matrix.map((row, i) => [...row, right[i] as number]);
  for (const [i, pivot] of rows.entries())
    for (const row of rows) {
      if (row === pivot) continue;
      const share = (row[i] as number) / (pivot[i] as number);
      for (let column = i; column < row.length; column++) (row[column] as number) -= share * (pivot[column] as number);
    }
  return rows.map((row, i) => (row.at(-1) as number) / (row[i] as number));
}

export function minimise(residuals: Residuals, start: number[]): { values: number[]; cost: number } {
  let [values, here, damping] = [start, residuals(start), 1e-4];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const columns = slopesOf(residuals, values, here);
    const [gram, gradient, cost] = [gramOf(columns), columns.map((column) => dot(column, here)), dot(here, here)];
    for (; damping < MAX_DAMPING; damping *= 10) {
      const damped = gram.map((row, i) => row.with(i, (row[i] as number) * (1 + damping) + 1e-12));
      const next = solveLinear(damped, gradient).map((step, i) => (values[i] as number) - step);
      const there = residuals(next);
      if (!(dot(there, there) < cost)) continue;
      [values, here] = [next, there];
      break;
    }
    if (!(cost - dot(here, here) > SETTLED * cost)) break;
    damping /= 10;
  }
  return { values, cost: dot(here, here) };
}
