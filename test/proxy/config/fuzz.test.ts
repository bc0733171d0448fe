// Files that users write: each gives the right result, or an error that names the file.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { stringify as toToml } from 'smol-toml';
import { afterAll, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { filledIn } from '../../../common/variables.ts';
import { readClientConfig } from '../../../proxy/assurance/client-config.ts';
import { gainsSince, readSnapshot, snapshotOf } from '../../../proxy/assurance/snapshot.ts';
import { ConfigError, parseConfig } from '../../../proxy/config/load.ts';
import { parseClientFile } from '../../../proxy/connect/client-file.ts';
import { withEntries } from '../../../proxy/connect/edit.ts';
import { importServers } from '../../../proxy/connect/import.ts';
import { CAPABILITIES } from '../../../proxy/contract/calls.ts';
import { cellSettings } from '../../../servers/contract/settings/cell.ts';
import { fullPolicy } from '../assurance-kit.ts';
import { fuzz, joined } from '../policy/support.ts';

const folder = mkdtempSync(join(tmpdir(), 'fuzz-'));
afterAll(() => rmSync(folder, { recursive: true }));

function written(name, text) {
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const STARTER = readFileSync('assets/policies/paranoid.yaml', 'utf8');
const FULL = { ...parse(STARTER), ...fullPolicy({ scripted: () => ({ cmd: ['a'] }) }) };
const settingsOf = (text) => parseConfig('c.yaml', text, cellSettings).settings;

const ODD_NAMES = ['', '__proto__', 'constructor', 'toString', 'a b', 'a.b', '1', 'null', '<<', 'é', 'Action', 'type'];
const name = fc.oneof(fc.constantFrom(...ODD_NAMES), fc.stringMatching(/^[a-z]{1,3}$/));
const oddValue = fc.oneof(
  fc.jsonValue({ maxDepth: 2 }),
  fc.constantFrom(...ODD_NAMES, ' ', Number.NaN, Number.POSITIVE_INFINITY, [[]], [null], { $ref: '#' }),
  fc.dictionary(name, fc.oneof(name, fc.constant(null)), { maxKeys: 2 }),
);

/** The value with something else at the place that these choices lead to. */
function replaced(value, [choice, ...rest], other) {
  const keys = value && typeof value === 'object' ? Object.keys(value) : [];
  if (choice === undefined || keys.length === 0) return other;
  const key = keys[choice % keys.length];
  const inner = replaced(value[key], rest, other);
  return Array.isArray(value) ? value.with(Number(key), inner) : { ...value, [key]: inner };
}

const damaged = (value) =>
  fc
    .tuple(fc.array(fc.nat(999), { maxLength: 8, size: 'max' }), oddValue)
    .map(([path, odd]) => replaced(value, path, odd));

const spliced = (text, pieces) =>
  fc
    .tuple(fc.integer({ min: 0, max: text.length }), fc.nat(8), joined(pieces, 3))
    .map(([at, length, more]) => text.slice(0, at) + more + text.slice(at + length));

/** What the work returns or, if it throws, nothing but an error that the check accepts. */
function clearly(work, check) {
  try {
    return work();
  } catch (error) {
    expect(error.message).not.toMatch(/undefined|is not a function|Cannot read|call stack|\[object/);
    check(error);
  }
}

test('a damaged config loads, or is refused with its lines', () => {
  const text = fc.oneof(
    damaged(FULL).map((value) => stringify(value)),
    spliced(STARTER, [...':-[]{}*&!|>"\'\n\t\r #?', '<<: ', '&a ', '*a', '!!binary ', '!!set ', '---\n']),
  );
  const isLocated = (error) => {
    expect(error).toBeInstanceOf(ConfigError);
    expect(error.message).toMatch(/^c\.yaml:[1-9]\d*: \S/);
  };
  fuzz(
    300,
    fc.property(text, (given) => void clearly(() => settingsOf(given), isLocated)),
  );
});

test('no key of a config is dropped in silence', () => {
  const kept = fc.property(name.filter(Boolean), (key) => {
    const entry = `{ "${key}": { action: deny, arguments: { "${key}": { maximum: 1 } } } }`;
    const isNamed = ({ message }) => expect(message).toContain(key);
    const settings = clearly(() => settingsOf(`servers: { s: { cmd: a, tools: ${entry} } }`), isNamed);
    if (settings) expect(Object.keys(Object.values(settings.servers.s.tools)[0].arguments)).toEqual([key]);
  });
  fuzz(60, kept);
});

test('quoting numbers and changing the case of keywords changes nothing', () => {
  const clean = settingsOf(STARTER);
  const same = fc.property(fc.infiniteStream(fc.boolean()), (coins) => {
    const sometimes = (change) => (found) => (coins.next().value ? change(found) : found);
    const typed = STARTER.replace(
      /(?<=: )(?:[\d.]+|true)\b/g,
      sometimes((value) => `"${value}"`),
    ).replace(
      /(?<![\w-])(?:mode|strict|builtin|tools|action|gate|deny|rules|match|capability|flow|limits|driver|calls)\b/g,
      sometimes((word) => word.toUpperCase()),
    );
    expect(settingsOf(typed)).toEqual(clean);
  });
  fuzz(30, same);
});

const value = fc.oneof(
  fc.string({ unit: 'grapheme', maxLength: 6 }),
  fc.constantFrom('a: b', '#', '*a', '\\', '"', '\n', `\${A}`),
);
const entry = fc.record(
  {
    command: value,
    args: fc.array(value, { maxLength: 2 }),
    env: fc.dictionary(
      name.filter((one) => one !== '__proto__'),
      value,
      { maxKeys: 2 },
    ),
    tool_timeout_sec: fc.nat(1e5),
  },
  { requiredKeys: ['command'] },
);
const entries = fc.dictionary(name, entry, { maxKeys: 3 });

test('an imported server means what it meant in its client, and the rest of the config stays', () => {
  const configs = fc.constantFrom(
    STARTER,
    '',
    'Servers:\r  a: { cmd: a }\r',
    'servers:\nmode: allow',
    '{"servers":{}}',
  );
  const means = fc.property(configs, entries, (config, given) => {
    const client = { fillsVariables: true };
    const found = Object.entries(given).map(([label, entry]) => ({ label, path: [label], entry, client }));
    const { configText, moved, skipped } = importServers('c.yaml', config, found, []);
    const [before, after] = [settingsOf(config), settingsOf(configText)];
    expect(after).toMatchObject(before);
    expect(moved.length + skipped.length).toBe(found.length);
    const values = Object.assign({}, ...moved.flatMap(({ saved, passedOn }) => [saved, passedOn]));
    const filled = (text) => filledIn(text, (variable) => values[variable]);
    const added = Object.entries(after.servers)
      .filter(([server]) => !Object.hasOwn(before.servers, server))
      .map(([, { cmd, env }]) =>
        JSON.stringify([cmd.map(filled), Object.entries(env).map((pair) => pair.map(filled))]),
      );
    const meant = moved.map(({ entry: { command, args = [], env = {} } }) =>
      JSON.stringify([[command, ...args], Object.entries(env)]),
    );
    expect(added.sort()).toEqual(meant.sort());
  });
  fuzz(60, means);
});

test("an edit of a client's file changes the entries that it names, and nothing else", () => {
  const forms = fc.constantFrom(
    ['json', (data) => JSON.stringify(data)],
    ['json', (data) => `// mine\r\n${JSON.stringify(data, null, '\t').replace(/(?<=[}\]"])\n/g, ',\r\n')}`],
    ['toml', (data) => toToml(data)],
  );
  const plain = entries.filter((all) => !JSON.stringify(all).includes('__proto__'));
  const edits = fc.property(forms, plain, fc.nat(3), ([format, write], servers, count) => {
    const gone = Object.keys(servers).slice(0, count);
    const file = parseClientFile('f', write({ theme: 'dark', servers }), format);
    const change = { ...Object.fromEntries(gone.map((one) => [one, undefined])), interlock: { command: 'i' } };
    const changes = Object.entries(change).map(([one, entry]) => ({ path: ['servers', one], entry }));
    const { data } = parseClientFile('f', withEntries(file, changes), format);
    expect(data).toEqual({ theme: 'dark', servers: { ...servers, ...change } });
  });
  fuzz(150, edits);
  const twice = parseClientFile('f', '{"servers": {"a": {}, "a": {}}}', 'json');
  expect(() => withEntries(twice, [{ path: ['servers', 'a'] }])).toThrow(/by hand/);
});

test("a damaged client's file or snapshot is read, or refused by name", () => {
  const client = {
    mcpServers: {
      a: { command: 'a', args: [`\${B:-c}`], env: { D: 'e' } },
      f: { url: 'http://f.invalid', headers: {} },
    },
  };
  const snapshot = { version: 1, tools: [{ server: 'a', tool: 'b', classes: ['READ'] }] };
  const PIECES = [...'{}[],:"=.\n\\', '//', '['.repeat(20_000)];
  const texts = (data) =>
    fc.oneof(
      damaged(data).map((one) => `${JSON.stringify(one)}`),
      spliced(JSON.stringify(data), PIECES),
    );
  const isNamed = ({ message }) => expect(message).toContain(folder);
  const read = fc.property(texts(client), spliced(toToml(client), PIECES), texts(snapshot), (json, toml, classes) => {
    clearly(() => readClientConfig(written('c.json', json)), isNamed);
    clearly(() => readClientConfig(written('c.toml', toml)), isNamed);
    clearly(() => gainsSince(readSnapshot(written('s.json', classes)), []), isNamed);
  });
  fuzz(150, read);
});

test('a snapshot shows no gain against its own tools, and shows any dangerous class that is added', () => {
  const tool = fc.record({
    server: name,
    tool: name,
    classes: fc.subarray(CAPABILITIES.filter((one) => one !== 'ADMIN')),
  });
  const tools = fc.uniqueArray(tool, { minLength: 1, selector: ({ server, tool }) => `${server}/${tool}` });
  const shows = fc.property(tools, ([first, ...rest]) => {
    const before = readSnapshot(written('s.json', JSON.stringify(snapshotOf([first, ...rest]))));
    const grown = { ...first, classes: [...first.classes, 'ADMIN'] };
    expect(gainsSince(before, [grown, ...rest])).toEqual([
      { server: first.server, tool: first.tool, gained: ['ADMIN'], isNew: false },
    ]);
  });
  fuzz(50, shows);
});
