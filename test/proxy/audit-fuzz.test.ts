import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { readAnchors } from '../../proxy/audit/anchors.ts';
import { readCertificate } from '../../proxy/audit/evidence.ts';
import { checkpointFact } from '../../proxy/audit/files.ts';
import { createKeys, keyFromSeed, readKey } from '../../proxy/audit/keys.ts';
import { Ledger } from '../../proxy/audit/ledger.ts';
import { AuditLog } from '../../proxy/audit/log.ts';
import { segmentPath } from '../../proxy/audit/segments.ts';
import { Verifier } from '../../proxy/audit/verify.ts';
import { factsOf } from '../../proxy/contract/row-facts.ts';
import { openState, readFact, writeFact } from '../../proxy/store/state.ts';
import { LogBrowser } from '../../proxy/timeline/browser.ts';
import { passes, wordsOf } from '../../proxy/timeline/filter.ts';
import { readRows } from '../../proxy/timeline/row-builder.ts';
import { RowIndex } from '../../proxy/timeline/row-index.ts';
import { checked } from '../../proxy/timeline/rows.ts';
import { firstBreak, linesIn, logCall, rechain, recordsIn, scratch, writeCalls, writeLines } from './audit-kit.ts';

const check = (property, numRuns = 150) => fc.assert(property, { seed: 9, numRuns });
const verify = (log, trust?) => new Verifier(log, trust).runNow();
const note = (detail) => ({ phase: 'system', event: 'note', detail });
const unsealed = { key: () => undefined };

const SYNTAX = ['\n', '\r', '\0', ' ', '"', '\\', '{', '}', ',', '1', 'null', '\xff', '"seq":3,', '"phase":"seal",'];

/** The text with a few stretches cut out, written over or repeated, a character a byte. */
const mangled = (text) =>
  fc
    .array(fc.tuple(fc.nat(text.length), fc.nat(3), fc.constantFrom('', 'repeat', ...SYNTAX), fc.nat(900)), {
      minLength: 1,
      maxLength: 3,
    })
    .map((edits) =>
      edits.reduce(
        (now, [at, cut, put, far]) =>
          now.slice(0, at) + (put === 'repeat' ? now.slice(at, at + far) : put) + now.slice(at + (put ? cut : far)),
        text,
      ),
    );

function sameRecords(text, records) {
  const lines = text.split('\n').slice(0, records.length);
  expect(lines.map((line) => JSON.parse(line))).toEqual(records);
}

test('a mangled log is intact only as far as it holds the same records, and can always be browsed', async () => {
  const at = scratch(onTestFinished);
  const head = await writeCalls(at('clean'), 3);
  const records = recordsIn(at('clean'));
  check(
    fc.property(mangled(readFileSync(at('clean'), 'latin1')), (text) => {
      writeFileSync(at('log'), text, 'latin1');
      const alone = verify(at('log'));
      if (alone.status === 'intact') sameRecords(text, records.slice(0, alone.records));
      else expect(alone.problem).not.toMatch(/undefined|NaN|Cannot/);
      if (verify(at('log'), { witnesses: [head] }).status === 'intact') sameRecords(text, records);

      const browser = new LogBrowser({ log: at('log'), index: ':memory:' });
      const { rows } = browser.page({ view: 'all', text: '', limit: 100 });
      browser.close();
      for (const row of rows.filter(({ broken }) => !broken)) {
        for (const record of row.records) expect(records).toContainEqual(record);
      }
    }),
    300,
  );
});

test('wherever a crash cuts the log, it reopens with every whole record, and verifies', async () => {
  const at = scratch(onTestFinished);
  const writer = new AuditLog(at('clean'));
  writer.append(note('started'));
  logCall(writer, 50);
  writer.close();
  const text = readFileSync(at('clean'), 'latin1');
  const nearEnds = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index)].flatMap((end) => [end, end + 1]);
  await check(
    fc.asyncProperty(fc.oneof(fc.nat(text.length), fc.constantFrom(...nearEnds)), async (cut) => {
      writeFileSync(at('log'), text.slice(0, cut));
      await new Ledger(at('log'), unsealed).finish(note('again'));
      const whole = text.slice(0, cut + 1).split('\n').length - 1;
      const records = recordsIn(at('log'));
      expect(records.slice(0, whole)).toEqual(recordsIn(at('clean')).slice(0, whole));
      expect(records.filter(({ phase }) => phase === 'response')).toHaveLength(whole > 1 ? 1 : 0);
      expect([firstBreak(records), verify(at('log')).records]).toEqual([0, records.length]);
    }),
    40,
  );
});

test('however a log is split into segments, it verifies only with all of them in order', async () => {
  const at = scratch(onTestFinished);
  await writeCalls(at('clean'), 4);
  const lines = linesIn(at('clean'));
  const numbers = fc.uniqueArray(fc.integer({ min: 1, max: 999_999 }), { minLength: 3, maxLength: 3 });
  check(
    fc.property(numbers, fc.constantFrom('kept', 'lost', 'dangling'), (order, second) => {
      for (const name of readdirSync(at(''))) if (name.startsWith('log')) rmSync(at(name));
      const files = [...order.map((segment) => segmentPath(at('log'), segment)), at('log')];
      for (const [part, file] of files.entries()) writeLines(file, lines.slice(2 * part, 2 * part + 2));
      if (second !== 'kept') rmSync(files[1]);
      if (second === 'dangling') symlinkSync(at('nothing'), files[1]);
      const sound = second === 'kept' && order[0] < order[1] && order[1] < order[2];
      expect(verify(at('log'))).toMatchObject(sound ? { status: 'intact', records: 8 } : { status: 'broken' });
    }),
  );
});

test('a mangled seed, key, anchor file or certificate is read, or refused by name without being quoted', () => {
  const at = scratch(onTestFinished);
  createKeys(at('seed'), at('key'));
  const hash = 'ab'.repeat(32);
  const samples = [
    [keyFromSeed, readFileSync(at('seed'), 'latin1')],
    [readKey, readFileSync(at('key'), 'latin1')],
    [readAnchors, `${JSON.stringify({ v: 1, seq: 2, hash })}\n`.repeat(2)],
    [readCertificate, JSON.stringify({ v: 1, report: 'r', sha256: hash, log: 'l', seq: 1, hash })],
  ];
  for (const [read, clean] of samples) {
    const outcome = (text) => {
      writeFileSync(at('file'), text, 'latin1');
      return read(at('file'));
    };
    expect(outcome(`\xef\xbb\xbf${clean.replaceAll('\n', '\r\n')}`)).toEqual(outcome(clean));
    expect(() => read(at(''))).toThrow('is a folder');
    check(
      fc.property(fc.oneof(mangled(clean), fc.json()), (text) => {
        let read;
        try {
          read = JSON.stringify(outcome(text));
        } catch ({ message }) {
          expect(message).toContain(at('file'));
          return void expect(message).not.toMatch(/[0-9a-f]{16}/);
        }
        expect(read).toMatch(/"[0-9a-f]{64}"/);
      }),
    );
  }
});

test('whatever is in place of the stored head, the log opens, and says so or is sound', async () => {
  const at = scratch(onTestFinished);
  const state = openState(':memory:');
  onTestFinished(() => state.close());
  await new Ledger(at('log'), { ...unsealed, state }).finish(note('one'));
  const [text, fact] = [readFileSync(at('log')), checkpointFact(at('log'))];
  await check(
    fc.asyncProperty(fc.oneof(mangled(readFact(state, fact)), fc.json()), async (stored) => {
      writeFileSync(at('log'), text);
      writeFact(state, fact, stored);
      const ledger = new Ledger(at('log'), { ...unsealed, state });
      const notices = ledger.notices();
      await ledger.finish(note('two'));
      if (notices.length === 0) expect(verify(at('log'))).toMatchObject({ status: 'intact', records: 2 });
      else expect(notices).toEqual([expect.stringMatching(/stored head .* is damaged|chain is broken/)]);
    }),
    40,
  );
});

const WORDS = ['cup', 'cupboard', 'Cup-7', 'tray', 'a/b/cd', 'größe', 'AND', '7'];
const typed = fc.array(fc.constantFrom(...WORDS, 'cu', 'a/b/c', 'b-', 'tr', ...'"*():^-\0 '), { maxLength: 3 });
const tokensOf = (text) =>
  text
    .toLowerCase()
    .replaceAll('ö', 'o')
    .match(/[\p{L}\p{N}]+/gu) ?? [];

function wordyLog(path) {
  const log = new AuditLog(path);
  for (const words of fc.sample(fc.shuffledSubarray(WORDS), { seed: 1, numRuns: 60 }))
    log.append(note(words.join(' ')));
  log.close();
  return recordsIn(path);
}

test('a search finds what reading every row finds, across the tables of the index', () => {
  const at = scratch(onTestFinished);
  const records = wordyLog(at('log'));
  const index = new RowIndex(':memory:', at('log'), 7);
  onTestFinished(() => index.close());
  index.advance();
  const ids = index.find({ view: 'all', text: '', limit: 100 }).map(({ places }) => places[0][0]);
  check(
    fc.property(typed, fc.constantFrom(' ', ''), fc.nat(59), (pieces, glue, skipped) => {
      const text = pieces.join(glue);
      const phrases = text
        .split(/[\s\0]/)
        .map((word) => tokensOf(word).join(' '))
        .filter(Boolean);
      const holds = (record) =>
        phrases.every((phrase, place) =>
          ` ${tokensOf(wordsOf({ records: [record] }, factsOf({ records: [record] }))).join(' ')} `.includes(
            ` ${phrase}${place < phrases.length - 1 ? ' ' : ''}`,
          ),
        );
      const expected = ids.filter((_, back) => back > skipped && holds(records[59 - back])).slice(0, 20);
      const found = index.find({ view: 'system', text, before: ids[skipped], limit: 20 });
      expect(found.map(({ places }) => places[0][0])).toEqual(expected);
    }),
    400,
  );
  check(
    fc.property(fc.string({ unit: 'binary' }), (text) => Array.isArray(index.find({ view: 'all', text, limit: 5 }))),
  );
});

test('reading the log finds what the index finds, however its records are spelled', () => {
  const at = scratch(onTestFinished);
  const records = wordyLog(at('log'));
  const index = new RowIndex(':memory:', at('log'));
  onTestFinished(() => index.close());
  index.advance();
  const ids = [...readRows(at('log'))].map((row) => checked(row).id);
  const spellings = [(line) => line, (line) => line.replaceAll('u', '\\u0075'), (line) => `\ufeff${line}\r`];
  const copies = spellings.map((spell) => {
    writeFileSync(at('copy'), records.map((record) => `${spell(JSON.stringify(record))}\n`).join(''));
    return [...readRows(at('copy'))].map((row) => checked(row));
  });
  check(
    fc.property(typed, (pieces) => {
      const filter = { view: 'system', text: pieces.join(' ') };
      const found = index.find({ ...filter, limit: 100 }).map(({ places }) => places[0][0]);
      for (const rows of copies) expect(rows.map(passes(filter))).toEqual(ids.map((id) => found.includes(id)));
    }),
  );
});

test('a line just under 4 MB verifies, and a longer one is a break that swallows no later record', async () => {
  const path = scratch(onTestFinished)('log');
  const record = (length) => [{ ...note('x'.repeat(length)), ts: 't', v: 1 }];
  rechain(path, record(0));
  const room = (4 << 20) - readFileSync(path).length;
  rechain(path, record(room));
  expect(verify(path).status).toBe('intact');
  rechain(path, record(room + 1));
  expect(verify(path)).toMatchObject({ status: 'broken', record: 1, problem: 'the line has no end' });

  rechain(path, record(0));
  writeFileSync(path, Buffer.alloc(5 << 20), { flag: 'a' });
  await new Ledger(path, unsealed).finish(note('later'));
  expect(linesIn(path).slice(2).map(JSON.parse)).toMatchObject([{ event: 'torn_line' }, { detail: 'later' }]);
});

test('with the seed, 1,000 unsealed records pass and 1,001 do not', async () => {
  const at = scratch(onTestFinished);
  createKeys(at('seed'), at('key'));
  const ledger = new Ledger(at('log'), { key: () => ({ path: at('key'), required: true }) });
  await ledger.finish(note('sealed'));
  const keyless = new AuditLog(at('log'), ledger.head);
  onTestFinished(() => keyless.close());
  for (const [more, status] of [
    [1000, 'intact'],
    [1, 'unverifiable'],
  ]) {
    for (let n = 0; n < more; n++) keyless.append(note('unsealed'));
    await keyless.written();
    expect(verify(at('log'), { key: keyFromSeed(at('seed')) }).status).toBe(status);
  }
});

test('pages of long records stay small, and still lead to every row', () => {
  const at = scratch(onTestFinished);
  const log = new AuditLog(at('log'));
  for (let n = 0; n < 30; n++) log.append(note('é'.repeat(65_536)));
  log.close();
  const browser = new LogBrowser({ log: at('log'), index: at('index') });
  onTestFinished(() => browser.close());
  while (browser.advance());
  let exported = '';
  for (let page = { next: 2 ** 52 }; page.next; exported = page.text + exported) {
    page = browser.export({ view: 'all', text: '', before: page.next, limit: 200, format: 'jsonl' });
    expect(page.text.length).toBeLessThan(5e6);
  }
  expect(exported === readFileSync(at('log'), 'utf8')).toBe(true);
});
