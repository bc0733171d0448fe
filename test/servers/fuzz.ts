import fc from 'fast-check';
import { expect } from 'vitest';

/** `FUZZ=100` tries a hundred times the cases, and `SEED` others. */
export const holds = (runs, ...property) =>
  fc.assert(fc.asyncProperty(...property), {
    seed: Number(process.env.SEED ?? 9),
    numRuns: runs * Number(process.env.FUZZ ?? 1),
    endOnFailure: true,
  });

const ODD = [
  '0',
  '-1',
  '1e-320',
  '1e-9',
  '1e16',
  '-1e308',
  '1e999',
  'NaN',
  '.inf',
  '',
  '1,5',
  '19',
  '425',
  '4294967295',
];

/** A text with a few of its numbers made odd, or its parts cut out or repeated. */
export function mutatedText(text) {
  const numbers = [...text.matchAll(/(?<![\w#.])-?\d+(\.\d+)?/g)];
  const renumber = fc.tuple(
    fc.constantFrom(...numbers.map(({ index, 0: found }) => [index, found.length])),
    fc.constantFrom(...ODD),
  );
  const span = fc.tuple(fc.nat(text.length), fc.nat(300));
  const edit = fc.oneof(
    { weight: 6, arbitrary: renumber },
    fc.tuple(span, fc.string({ maxLength: 3 })),
    span.map(([at, length]) => [[at, 0], text.slice(at, at + length)]),
  );
  return fc
    .array(edit, { minLength: 1, maxLength: 3 })
    .map((edits) =>
      edits
        .toSorted((a, b) => b[0][0] - a[0][0])
        .reduce((now, [[at, length], put]) => now.slice(0, at) + put + now.slice(at + length), text),
    );
}

/** Bytes with a few changed, and perhaps cut short. */
export const mutatedBytes = (bytes) =>
  fc
    .tuple(
      fc.array(fc.tuple(fc.nat(bytes.length - 1), fc.constantFrom(0, 1, 0x7f, 0x80, 0xff)), { maxLength: 6 }),
      fc.option(fc.nat(bytes.length), { freq: 2 }),
    )
    .map(([changes, end]) => {
      const copy = Buffer.from(bytes);
      for (const [at, value] of changes) copy[at] = value;
      return copy.subarray(0, end ?? bytes.length);
    });

/** A JSON value with one of its parts, or the whole, replaced. */
export function mutatedJson(value) {
  const junk = fc.oneof(
    fc.constantFrom(null, 0, -1, 1e-320, 1e308, 2 ** 31, '', 'x', [], {}),
    fc.jsonValue({ maxDepth: 1 }),
  );
  if (typeof value !== 'object') return junk;
  const inside = Object.keys(value).map((key) => ({
    weight: 2,
    arbitrary: mutatedJson(value[key]).map((part) => Object.assign(structuredClone(value), { [key]: part })),
  }));
  return fc.oneof(junk, ...inside);
}

/** `bytes` as a socket might deliver them. */
export const chunked = (bytes, cuts) =>
  [0, ...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b)].map((from, i, all) =>
    bytes.subarray(from, all[i + 1]),
  );

export const expectFinite = (value) =>
  JSON.stringify(value, (key, part) => {
    if (typeof part === 'number' && !Number.isFinite(part)) expect.fail(`${key} is ${part}`);
    return part;
  });

/** An error that somebody wrote for people, and not one that the language raised. */
export function expectClear(error) {
  expect(error.name, error.stack).toBe('Error');
  expect(error.message).not.toMatch(
    /Cannot read|is not a function|not iterable|out of range|bounds|call stack|array length|^$/,
  );
}
