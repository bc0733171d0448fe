/** Mulberry32: from 0 to 1. */
export function randomFrom(seed: number): () => number {
  let state = Math.imul(seed, 0x9e3779b1);
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** The value that this share of them lie below. NaN of none. */
export const quantile = (values: number[], share: number): number =>
  new Float64Array(values).sort()[Math.min(Math.floor(share * values.length), values.length - 1)] ?? Number.NaN;

export function shareOf<Item>(items: Item[], counts: (item: Item) => boolean): number {
  let count = 0;
  for (const item of items) if (counts(item)) count++;
  return count / (items.length || 1);
}

/** At most `most`, evenly spread. */
export function thinned<Item>(items: Item[], most: number): Item[] {
  const [kept, stride] = [[] as Item[], Math.ceil(items.length / most)];
  for (let i = 0; i < items.length; i += stride) kept.push(items[i] as Item);
  return kept;
}
