import { lstatSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { withCellEdit, writeCellEdit } from '../../../proxy/config/edit-yaml.ts';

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
  expect(withCellEdit(textWith('[0, 0, 0]', '[0, 0, 0]'), edit(1))).toBe(textWith('[ 1, 2, 3 ]', '[ 4, 5, 6 ]'));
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
