/** J·Jᵀ + λ·I for a Jacobian of six rows, kept as its Cholesky factor. */
export class Gram {
  private readonly lower = new Float64Array(36);

  factor(jacobian: Float64Array, damping: number): void {
    const { lower } = this;
    for (let row = 0; row < 6; row++) {
      for (let column = 0; column <= row; column++) {
        let sum = row === column ? damping : 0;
        for (let j = 0; j < jacobian.length; j += 6)
          sum += (jacobian[j + row] as number) * (jacobian[j + column] as number);
        for (let k = 0; k < column; k++) sum -= (lower[6 * row + k] as number) * (lower[6 * column + k] as number);
        lower[6 * row + column] = row === column ? Math.sqrt(sum) : sum / (lower[7 * column] as number);
      }
    }
  }

  /** Replaces `vector` by the matrix's inverse times it. */
  solve(vector: Float64Array): void {
    const { lower } = this;
    for (let row = 0; row < 6; row++) {
      let sum = vector[row] as number;
      for (let k = 0; k < row; k++) sum -= (lower[6 * row + k] as number) * (vector[k] as number);
      vector[row] = sum / (lower[7 * row] as number);
    }
    for (let row = 5; row >= 0; row--) {
      let sum = vector[row] as number;
      for (let k = row + 1; k < 6; k++) sum -= (lower[6 * k + row] as number) * (vector[k] as number);
      vector[row] = sum / (lower[7 * row] as number);
    }
  }
}
