/** Keeps a burst of large answers in their servers' pipes, instead of in our memory. */
import type { Readable } from 'node:stream';

export const BULKY_BYTES = 1 << 20;
const MAX_HELD_BYTES = 12 << 20;
/** So that a client that has stopped reading slows the others' large answers, and does not stall them. */
const MAX_PAUSE_MS = 1000;

let held = 0;
const paused = new Set<() => void>();

/** Counts bytes that wait to be scanned or written, until the returned function is called. */
export function holdBulk(bytes: number): () => void {
  held += bytes;
  return () => {
    held -= bytes;
    // Bytes that leave one stage may be about to enter the next.
    setImmediate(() => {
      if (held <= MAX_HELD_BYTES) for (const resume of paused) resume();
    });
  };
}

export function pauseWhileCrowded(input: Readable): void {
  if (held <= MAX_HELD_BYTES || input.isPaused()) return;
  const resume = () => {
    clearTimeout(timer);
    paused.delete(resume);
    input.resume();
  };
  const timer = setTimeout(resume, MAX_PAUSE_MS);
  paused.add(resume);
  input.pause();
}
