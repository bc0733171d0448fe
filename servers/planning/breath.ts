import { setImmediate as nextTurn } from 'node:timers/promises';

const STRETCH_MS = 1;

/** Jobs go on one to a turn of the event loop, so that many at once delay Stop no more than one does. */
let queue = Promise.resolve();

/** Long work shares its thread with Stop. It asks `due` often, and `take`s a breath when told to, and before it starts. */
export class Breath {
  private since = Number.NEGATIVE_INFINITY;

  get due(): boolean {
    return performance.now() - this.since > STRETCH_MS;
  }

  async take(): Promise<void> {
    // A stop's connection is accepted in one turn and read in the next, so a turn is left empty.
    queue = queue.then(() => nextTurn()).then(() => nextTurn());
    await queue;
    this.since = performance.now();
  }
}
