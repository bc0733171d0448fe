import { readFileSync } from 'node:fs';
import Ajv from 'ajv';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseConfig } from '../../../proxy/config/load.ts';
import { jsonSchema } from '../../../proxy/config/schema.ts';
import { cellSettings } from '../../../servers/contract/settings/cell.ts';

const settingsOf = (text) => parseConfig('c.yaml', text, cellSettings).settings;
const withTool = (entry) => `servers:\n  s:\n    cmd: s\n    tools:\n      t: ${entry}\n`;

test.each([
  [
    'mode: allow\nsensitve_actions: [a]',
    /^c.yaml:2: sensitve_actions: unknown key. Did you mean "sensitive_actions"\?$/,
  ],
  ['mode: stritc', /:1: mode: .*Did you mean "strict"/],
  [withTool('alow'), /:5: servers.s.tools.t: .*Did you mean "allow"/],
  [withTool('{ action: gaet }'), /:5: .*t.action: .*Did you mean "gate"/],
  [withTool(''), /:5: .*has no value/],
  [withTool('{ arguments: { a: { items: { maximun: 1 } } } }'), /:5: .*Did you mean "maximum"/],
  [withTool('{ arguments: { a: { maximum: } } }'), /:5: .*maximum: has no value/],
  [withTool('{ arguments: { a: { maximum: "1,5" } } }'), /:5: .*must be a number/],
  [withTool('{ arguments: { a: { format: nope } } }'), /:5: .*unknown format/],
  ['rules:\n  - id: a\n    match:\n      regex: "(a"', /:4: rules.0.match.regex: .*missing closing/],
  ['rules:\n  - match: { regex: "a(?!b)" }', /:2: .*Look-around/],
  ['rules:\n  - match: { capability: [READ, DELET] }', /:2: .*Did you mean "DELETE"/],
  ['mode: allow\nsensitive_actions: [*_all]', /:2: .*in quotes/],
  ['servers:\n  s:\n    tools:\n      *: gate', /:4: .*in quotes/],
  ['approval: { bot_token: abc }', /:1: .*put it in INTERLOCK_TELEGRAM_TOKEN/],
  ['mode: allow\nMode: strict', /:2: .*twice/],
  ['servers:\n  s: {}', /:2: servers.s: give exactly one/],
  ['servers:\n\ts: {}', /:2: .*Indent with spaces/],
  ['constraints:\n  network:\n    domains: ["https://a.example"]', /:3: .*no scheme/],
  [`${withTool('deny')}      t: allow`, /:6: .*twice/],
  ['servers: { s: { cmd: a, tools: { 1: deny, "1": allow } } }', /:1: .*twice/],
  [`rules: ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /:1: .*nested more than/],
  ['rules: &a [*a]', /nested more than/],
])('%j is refused with its line and a fix', (text, message) => expect(() => settingsOf(text)).toThrow(message));

test('a config as people type it means the same as a clean one', () => {
  const clean = `mode: allow\nsensitive_actions: [send]\napproval: { timeout: 20 }\n${withTool('{ action: gate, arguments: { a: { maximum: 1, required: true } } }')}`;
  const typed = `\ufeffMode: ALLOW\nrules:\nflow:\ncell:\nsensitive_actions: send\napproval: { Timeout: "20" }\n${withTool('{ Action: Gate, arguments: { a: { maximum: "1", required: yes } } }')}`;
  for (const newline of ['\r\n', '\r']) expect(settingsOf(typed.replaceAll('\n', newline))).toEqual(settingsOf(clean));
});

test('a command may be one line', () => {
  expect(settingsOf(`servers: { s: { cmd: 'python -m "my server"' } }`).servers.s.cmd).toEqual([
    'python',
    '-m',
    'my server',
  ]);
});

test('the JSON Schema takes the starter policies and refuses a misspelt key', () => {
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(jsonSchema(cellSettings));
  for (const name of ['paranoid', 'balanced', 'dev']) {
    expect(validate(parse(readFileSync(`assets/policies/${name}.yaml`, 'utf8')))).toBe(true);
  }
  expect(validate(parse(withTool('{ acton: allow }')))).toBe(false);
});
