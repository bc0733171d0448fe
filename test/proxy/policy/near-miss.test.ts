import { expect, test } from 'vitest';
import { isNearGlob } from '../../../proxy/policy/near-miss.ts';

test.each([
  ['writeFile', 'write_file', true],
  ['sned', 'send', true],
  ['write_file', 'read_file', false],
  ['Delete*', 'delete_row', true],
  ['*_fiel', 'write_file', true],
  ['*_fiel', 'file_info', false],
  ['wirte_*', 'can_write', false],
  ['mvoe_*_pose', 'move_to_named_pose', true],
  ['set_*', 'get_row', false],
  // The starter configs' words must not catch everyday names.
  ['*send*', 'end_session', false],
  ['*pay*', 'play_sound', false],
  ['*delete*', 'list_deleted', false],
  ['*transfer*', 'transform_image', false],
])('%s is near %s: %s', (written, name, expected) => {
  expect(isNearGlob(written, name)).toBe(expected);
});
