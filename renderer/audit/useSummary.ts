import { useEffect, useRef, useState } from 'react';
import { useRevision } from './store.ts';

const EVERY_MS = 1000;

/** An answer about the whole log, which is asked for again as the log grows, but at most once a second. */
export function useSummary<Value>(question: () => Promise<Value | undefined>): Value | undefined {
  const revision = useRevision();
  const [value, setValue] = useState<Value>();
  const askedAt = useRef(Number.NEGATIVE_INFINITY);
  useEffect(() => {
    if (revision === undefined) return;
    const timer = setTimeout(
      async () => {
        // The first answer comes before anything is indexed.
        if (revision > 0) askedAt.current = performance.now();
        setValue(await question());
      },
      Math.max(0, askedAt.current + EVERY_MS - performance.now()),
    );
    return () => clearTimeout(timer);
  }, [revision, question]);
  return value;
}
