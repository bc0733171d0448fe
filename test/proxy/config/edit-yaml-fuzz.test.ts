import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { withChanges } from '../../../proxy/config/edit-yaml.ts';

const word = fc.constantFrom(
  'a',
  'no',
  '1',
  '1e3',
  'x: y',
  '# z',
  '- w',
  '*v',
  '[u]',
  'größe',
  ' t ',
  '"',
  'two\nlines',
  '',
);
const leaf = fc.oneof(word, fc.integer({ min: -5, max: 5 }), fc.boolean(), fc.array(fc.integer(), { maxLength: 3 }));
const key = fc.constantFrom('k', 'size', 'a b', 'c: d', 'true', '#e');
const entry = fc.dictionary(key, leaf, { maxKeys: 3, noNullPrototype: true });
const file = fc.record({ section: entry, list: fc.array(entry, { maxLength: 3 }) }, { noNullPrototype: true });

/** A change, and the same done to plain data. */
const change = fc.oneof(
  fc.tuple(key, fc.option(leaf, { nil: undefined })).map(([name, value]) => ({
    change: { path: ['section', name], value },
    apply: (data) => (value === undefined ? delete data.section[name] : Object.assign(data.section, { [name]: value })),
  })),
  entry.map((value) => ({
    change: { path: ['section'], value },
    apply: (data) => Object.assign(data, { section: { ...value } }),
  })),
  entry.map((value) => ({ change: { path: ['list', 99], value }, apply: (data) => data.list.push(value) })),
  fc.nat(3).map((index) => ({ change: { path: ['list', index] }, apply: (data) => data.list.splice(index, 1) })),
);

test('an edited file holds just the edited data, and keeps its comments and its line ends', () => {
  const style = fc.constantFrom('block', 'flow');
  const end = fc.constantFrom('\n', '\r\n');
  fc.assert(
    fc.property(file, style, end, fc.array(change, { maxLength: 5 }), (data, collectionStyle, end, changes) => {
      const parts = Object.entries(data).map(
        ([name, value]) =>
          `# About ${name}\n${name}:\n${stringify(value, { collectionStyle }).replace(/^(?=.)/gm, '  ')}`,
      );
      const text = parts.join('').replaceAll('\n', end);
      const edited = withChanges(
        text,
        changes.map((one) => one.change),
      );
      const expected = structuredClone(data);
      for (const { apply } of changes) apply(expected);
      expect(parse(edited.replaceAll('\r\n', '\n'))).toEqual(expected);
      expect(edited).toMatch(/# About section.*# About list/s);
      expect(edited.replaceAll(end, '')).not.toMatch(/[\r\n]/);
    }),
    { seed: 1, numRuns: 500 },
  );
});
