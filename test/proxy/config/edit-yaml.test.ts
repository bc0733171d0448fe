import { lstatSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { withCellEdit, withChanges, writeCellEdit } from '../../../proxy/config/edit-yaml.ts';

const pose = { position: [1, 2, 3], rpy: [4, 5, 6] };
const edit = (index?) => ({ list: 'camera', index, values: { pose } });

test.each(['\n', '\r\n'])('only the values change, with lines that end in %j', (end) => {
  const textWith = (position, rpy) =>
    `# Ours
servers: {arm: {builtin: arm}}    # aligned

cell:
  camera:
    - { name: a, url: "http://a" }
    # The wrist's
    - name: b
      pose:
        # Of the lens
        position: ${position} # metres
        rpy: ${rpy}
`.replaceAll('\n', end);
  expect(withCellEdit(textWith('[0, 0, 0]', '[0, 0, 0]'), edit(1))).toBe(textWith('[1, 2, 3]', '[4, 5, 6]'));
});

test.each([
  ['four spaces', 'a:\n    b: 1   # one\n    list:\n        - x: 1\n          at: [1, 2]\n', '        - { x: 2 }\n'],
  ['lists that are not indented', '---\na:\n  list:\n  - x: 1\n\n\n    at: [1, 2]\n', '  - { x: 2 }\n'],
  ['uneven depths', 'z:\n  y: 1\na:\n     list:\n      - at: [1, 2]\n', '      - { x: 2 }\n'],
  ['a list over lines', 'z: [\n  1,\n  2,\n]\nw: >\n  a\n  b\na:\n  list:\n    - at: [1, 2]\n', '    - { x: 2 }\n'],
])('a file with %s changes only where it is edited', (_, text, added) => {
  const changes = [
    { path: ['a', 'list', 0, 'at'], value: [1, 3] },
    { path: ['a', 'list', 1], value: { x: 2 } },
  ];
  expect(withChanges(text, changes)).toBe(text.replace('[1, 2]', '[1, 3]') + added);
});

test("a list's other numbers keep their quotes and comments, and an emptied section takes lines again", () => {
  const text = 'box:\n  - "0.20" # wide\n  - 0.1 # deep\nposes: {}\n';
  const changes = [
    { path: ['box'], value: [0.2, 0.3] },
    { path: ['poses', 'up'], value: [1] },
  ];
  expect(withChanges(text, changes)).toBe('box:\n  - "0.20" # wide\n  - 0.3 # deep\nposes:\n  up: [1]\n');
});

test('the default config keeps all its lines', () => {
  const text = readFileSync('assets/policies/balanced.yaml', 'utf8');
  expect(withCellEdit(text, edit()).split('\n')).toEqual(expect.arrayContaining(text.split('\n')));
});

test.each([
  ['servers: {}', undefined, { pose }],
  ['cell:', undefined, { pose }],
  ['cell: { camera: { name: a } }', 0, { name: 'a', pose }],
  ['cell: { camera: { name: a } }', undefined, [{ pose }, { name: 'a' }]],
  ['cell: { camera: [{ name: a }] }', undefined, [{ pose }, { name: 'a' }]],
])('%s takes an edit at %s', (text, index, camera) => {
  expect(parse(withCellEdit(text, edit(index))).cell.camera).toEqual(camera);
});

test.each([
  'x: &a { name: a }\ncell: { camera: *a }',
  'x: &a { camera: { name: a } }\ncell: { <<: *a }',
  'cell: { camera: [&a { name: a }, { <<: *a, name: b }] }',
  'cell: { camera: [{ name: a, pose: &p { rpy: [0, 0, 0] } }, { name: b, pose: *p }] }',
])('what is shared is left to the user: %j', (text) => {
  expect(() => withCellEdit(text, edit(0))).toThrow(/by hand.*"position":\[1,2,3\]/);
});

test.skipIf(process.platform === 'win32')('a link stays a link, and the file keeps its mode', () => {
  const dir = mkdtempSync(join(tmpdir(), 'edit-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const [file, path, text] = [join(dir, 'file'), join(dir, 'link'), 'cell: {}\n'];
  writeFileSync(file, text, { mode: 0o640 });
  symlinkSync(file, path);
  const { mode } = statSync(file);
  writeCellEdit({ path, text }, edit());
  expect([lstatSync(path).isSymbolicLink(), statSync(file).mode]).toEqual([true, mode]);
  expect(parse(readFileSync(file, 'utf8')).cell.camera).toEqual({ pose });
});
