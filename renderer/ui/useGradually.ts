import { useDeferredValue } from 'react';

/** The first items at once, and the rest once they have been drawn in the background. */
export const useGradually = <Item>(items: Item[], first: number): Item[] =>
  useDeferredValue(true, false) ? items : items.slice(0, first);
