import { useDeferredValue, useEffect, useState } from 'react';
import { messageOf } from '../../proxy/contract/rpc.ts';

/** The answer to a question, which is asked again when `key` changes. No answer is shown under another key. */
export function useAnswer<Value>(key: string | undefined, question: () => Promise<Value>) {
  const [answer, setAnswer] = useState<{ key?: string; value?: Value; problem?: string }>({});
  useEffect(() => {
    if (key === undefined) return;
    let wanted = true;
    question().then(
      (value) => wanted && setAnswer({ key, value }),
      (error) => wanted && setAnswer({ key, problem: messageOf(error) }),
    );
    return () => {
      wanted = false;
    };
  }, [key]);
  return answer.key === key ? answer : {};
}

/** The first items at once, and the rest once they have been drawn in the background. */
export const useGradually = <Item>(items: Item[], first: number): Item[] =>
  useDeferredValue(true, false) ? items : items.slice(0, first);

export function useNow(intervalMs: number): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), intervalMs);
    return () => clearInterval(timer);
  }, [intervalMs]);
  return now;
}
