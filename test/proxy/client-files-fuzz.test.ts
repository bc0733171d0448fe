/** Whatever a client's file holds, an edit changes only its own entry, or is refused in words. */
import { expect, test } from 'vitest';
import { parseClientFile } from '../../proxy/connect/client-file.ts';
import { withEntries } from '../../proxy/connect/edit.ts';
import { expectClear, holds, mutatedText } from '../servers/fuzz.ts';

const FILES = {
  json: `{
  // Mine.
  "zoom": 1, "servers": {
    "old": { "command": "old", "args": ["-p", "80"], "timeout": 5 }, /* Goes. */
    "kept": { "url": "http://127.0.0.1:81/", "env": { "N": "2" } }, // Stays.
  },
}`,
  toml: `zoom = 1 # Mine.
[servers.old]
command = "old"
args = ["-p", "80"]
timeout = 5

[servers.kept]
url = "http://127.0.0.1:81/"
env = { N = "2" }
`,
};
const entry = { command: 'interlock', args: ['run'] };

test.for(Object.entries(FILES))('a damaged %s file', async ([format, sound]) => {
  const outcomes = new Set();
  await holds(300, mutatedText(sound), async (text) => {
    const edit = async () => {
      const file = parseClientFile('file', text, format);
      const edited = withEntries(file, [{ path: ['servers', 'old'] }, { path: ['servers', 'new'], entry }]);
      return [file.data, parseClientFile('file', edited, format).data];
    };
    const [before, after] = (await edit().catch(expectClear)) ?? [];
    outcomes.add(!after);
    if (!after) return;
    const { old: _, ...others } = before.servers ?? {};
    expect(after).toEqual({ ...before, servers: { ...others, new: entry } });
  });
  expect(outcomes.size).toBe(2);
});
