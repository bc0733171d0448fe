import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { cutOut } from '../../../proxy/guard/cut.ts';
import { KnownSecrets } from '../../../proxy/policy/checks.ts';
import { fuzz, policy, text } from '../policy/support.ts';

const { request, result } = policy();
const read = (words) => result('read', text(words)).result.content[0].text;
const GONE = '[REDACTED:password]';
const CARD = ['4111', '1111', '1111', '1111'].join('');
const PASSWORDS = [
  ['hunter', 2].join(''),
  'sunflower',
  'correct horse battery staple',
  `Tr0ub4dor${'&'}3`,
  'pässwörter!',
];

describe.each(['password', 'passwd', 'passphrase', 'client_secret', 'dbPassword', 'smtp_pass'])('under %s', (key) => {
  test.each([
    (value) => JSON.stringify({ [key]: value, user: 'ann' }),
    (value) => JSON.stringify({ body: JSON.stringify({ [key]: value }) }),
    (value) => JSON.stringify({ file: `user: ann\n${key}: ${value}\nport: 1` }),
    (value) => `db:\r\n  - ${key}: ${value} # mine\r\n    port: 1`,
    (value) => `${key}: '${value}'`,
    (value) => `[db]\n${key} = ${value}\nport = 1`,
    (value) => `connect(user="ann", ${key}="${value}")`,
  ])('a password leaves text of form %#', (form) => {
    for (const password of PASSWORDS) expect(read(form(password))).toBe(form(GONE));
  });

  test('a password leaves a structured result', () => {
    const holding = (value) => ({ structuredContent: { rows: [{ [key]: value, port: 5432 }] } });
    for (const password of [...PASSWORDS, 481516])
      expect(result('read', holding(password)).result).toEqual(holding(GONE));
  });
});

test.each([
  (value) => `Server=db;Password=${value};Port=1`,
  (value) => `db: {user: ann, password: ${value}}`,
  (value) => `login ann password: ${value} ok`,
  (value) => `<password>${value}</password>`,
])('a password leaves a line of form %#', (form) => {
  for (const password of [PASSWORDS[0], '$unflow3r', '/x9kL2']) expect(read(form(password))).toBe(form(GONE));
});

test.each([
  '  password: string;\n  secret: options.secret,\n  passwd = read_it()',
  'password = request.form["p"]',
  '{"password": "Enter your password", "hash-password": "^1.2.3", "has_password": "true"}',
  'password: the one that you chose',
  'PWD=/home/ann\npassword=$DB_PASSWORD\nbypass: everything',
  "if (\n  url.password === '' &&\n  a\n)\n  password == other\n  password := stored",
  '[{"password":"Mot de passe"},{"password":"Contraseña"},{"password":"Введите пароль"},{"password":"Passwort"}]',
  'def f(\n    owner_secret=None):\n    user.password = new_hash\n    secret=secret, salt=salt\n    password = b64.encode(raw[8:])',
  'user_pass = "%s:%s" % pair',
  'login({ password: "test1234" }); const password = "password123";',
  'password: !vault |\npassword: ENC[AES256_GCM,data:abc]\npassword: op://team/db/login',
  'tools:\n  get_secret: allow\n  reset_password: deny',
])('%j holds no password', (words) => expect(read(words)).toBe(words));

test('a password may be sent, is not shown, and hides no code from the operator', () => {
  expect(request('write', { content: `password: ${PASSWORDS[0]}` })).toMatchObject({
    decision: { action: 'allow' },
    arguments: { content: `password: ${PASSWORDS[0]}` },
    shown: { content: `password: ${GONE}` },
  });
  for (const args of [
    { command: 'password="a1;reboot"' },
    { command: 'rm -r password: data1' },
    { content: 'echo "password="x; reboot; echo " "' },
    { path: '/data/password=a1/../plans' },
    { url: 'https://password=a1.out.invalid' },
  ])
    expect(request('run', args).shown).toEqual(args);
  expect(request('run', { command: `db --password=${PASSWORDS[0]}` }).shown.command).toBe(`db --password=${GONE}`);
});

test("what a person types for a server reaches it whole, and the log without the person's secrets", () => {
  const answer = { action: 'accept', content: { password: PASSWORDS[1], card: CARD } };
  const verdict = result({ kind: 'client', name: 'elicitation/create' }, answer);
  expect(verdict.result).toEqual(answer);
  expect(verdict.shown.content).toEqual({ password: GONE, card: '[REDACTED:card_number]' });
});

describe('a number that passes for a card number', () => {
  const id = Number(CARD);

  test.each([
    { id },
    { total: id },
    { orderId: CARD, card_id: id },
    { values: Array(50).fill(id) },
    { user_ids: Array(50).fill(CARD) },
    [id, id],
  ])('stays where its name does not say so, in form %#', (data) => {
    const given = { ...text(JSON.stringify(data, null, 2)), structuredContent: data };
    expect(result('read', given).result).toEqual(given);
  });

  test.each([`trace_id=${CARD}`, `- id: ${CARD}`])('stays in %s', (line) => expect(read(line)).toBe(line));

  test.each([
    `ann,${CARD},12/29`,
    `Paid: ${CARD}`,
    `{"note":"${CARD}"}`,
    `{"id":1,"cardNumber":${CARD}}`,
    `id: ${CARD.match(/..../g).join(' ')}`,
  ])('goes from form %#', (line) => expect(read(line)).toContain('[REDACTED:card_number]'));
});

describe('JSON text stays JSON', () => {
  test.each([
    (card) => `{"card": ${card}, "cards": [${card}, ${card}]}`,
    (card) => `{"card":${card}}\n{"pan":[${card}]}\n`,
    (card) => `Found: {"card": ${card}}`,
    (card) => JSON.stringify({ body: `{"card":${card}}` }),
  ])('when a bare card number goes from form %#', (form) => {
    expect(read(form(CARD))).toBe(form('"[REDACTED:card_number]"'));
  });

  test('however many escapes a string has', () => {
    const json = JSON.stringify(['\n'.repeat(8e6), 1]);
    expect(cutOut(json, [{ start: json.length - 2, end: json.length, kind: 'rule' }]).slice(-19)).toBe(
      ',"[REDACTED:rule]"]',
    );
  });

  test('whatever is cut', () => {
    const json = fc.oneof(fc.array(fc.jsonValue({ stringUnit: 'binary', maxDepth: 3 })), fc.object({ maxDepth: 2 }));
    const cuts = fc.array(fc.tuple(fc.nat(), fc.integer({ min: 1, max: 30 })), { maxLength: 5 });
    const stays = fc.property(json, cuts, fc.nat(2), (value, places, indent) => {
      const given = JSON.stringify(value, null, indent);
      const spans = places.map(([at, length]) => ({ start: at % given.length, end: (at % given.length) + length }));
      const kept = cutOut(
        given,
        spans.map((span) => ({ ...span, kind: 'rule' })),
      );
      expect(Array.isArray(JSON.parse(kept))).toBe(Array.isArray(value));
    });
    fuzz(500, stays);
  });

  test('under a rule, which takes JSON numbers too', () => {
    const client = policy({ rules: [{ match: { direction: 'result', regex: '90\\d{3}' }, action: 'redact' }] });
    const both = (data) => ({ ...text(JSON.stringify(data)), structuredContent: data });
    expect(client.result('read', both({ badge: 90210, n: 7 })).result).toEqual(
      both({ badge: '[REDACTED:rule]', n: 7 }),
    );
    expect(client.result('read', both({ card: Number(CARD) })).result).toEqual(
      both({ card: '[REDACTED:card_number]' }),
    );
  });
});

describe("a secret from a client's environment", () => {
  const secret = ['north', 'door', '"7'].join('-');
  const server = { env: { LINK: `db://\${DOOR_TOKEN}` } };

  test('is known in every spelling, in results and in requests to the client', () => {
    const client = policy({ server });
    client.checks.environmentFor('s', { DOOR_TOKEN: secret });
    const said = (value) => `${value} ${encodeURIComponent(value)} ${JSON.stringify(value)}`;
    const gone = '[REDACTED:credential]';
    expect(client.result('read', text(said(secret))).result).toEqual(text(`${gone} ${gone} "${gone}"`));
    const sampling = { kind: 'client', name: 'sampling/createMessage' };
    expect(client.request(sampling, { systemPrompt: secret }).arguments).toEqual({ systemPrompt: gone });
  });

  test('stays known after an edit of the config', () => {
    const secrets = new KnownSecrets();
    policy({ server }, { secrets }).checks.environmentFor('s', { DOOR_TOKEN: secret });
    expect(policy({}, { secrets }).checks.scrub(secret)).toBe('[REDACTED:credential]');
  });

  test("is passed on, unless it is the bot's token", () => {
    const { checks } = policy({ approval: { bot_token_env: 'BOT' } });
    expect(checks.environmentFor('s', { BOT: secret, DOOR_TOKEN: secret })).toEqual({ DOOR_TOKEN: secret });
  });
});
