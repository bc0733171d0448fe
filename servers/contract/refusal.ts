export type RefusalCode =
  | 'stale_state'
  | 'limit_exceeded'
  | 'unreachable'
  | 'collision'
  | 'busy'
  | 'stopped'
  | 'uncalibrated'
  | 'not_found'
  | 'no_operator'
  | 'operator_denied';

/** What went wrong. A model is told both parts, and an operator only the fact. */
export class CellError extends Error {
  constructor(
    /** Names no tool and no code. */
    readonly fact: string,
    /** What the model can try instead. */
    readonly advice = '',
  ) {
    super(`${fact} ${advice}`.trim());
  }
}

/** The cell's no. Its message starts with the code. */
export class Refusal extends CellError {
  constructor(
    readonly code: RefusalCode,
    fact: string,
    advice?: string,
  ) {
    super(fact, advice);
    this.message = `${code}: ${this.message}`;
  }

  inStep(number: number): Refusal {
    return new Refusal(this.code, `Step ${number}: ${this.fact}`, this.advice);
  }
}

export const READ_AGAIN = 'Call get_current_pose, then ask again.';

/** What a plan that is cancelled ends with. */
export const CANCELLED = new Refusal('stale_state', 'The cell changed meanwhile.', READ_AGAIN);

/** Any error, in words for an operator. */
export const factOf = (error: unknown): string => (error instanceof CellError ? error.fact : (error as Error).message);

/** An error from another thread, which arrives with its fields and without its class. */
export function revived(error: Error & Partial<Refusal>): Error {
  const { code, fact, advice } = error;
  if (fact === undefined) return error;
  return code ? new Refusal(code, fact, advice) : new CellError(fact, advice);
}
