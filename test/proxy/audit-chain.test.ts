import { appendFileSync, copyFileSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { readAnchors } from '../../proxy/audit/anchors.ts';
import { createKeys, keyFromSeed, macOf, nextKey, readKey } from '../../proxy/audit/keys.ts';
import { Ledger } from '../../proxy/audit/ledger.ts';
import { AuditLog } from '../../proxy/audit/log.ts';
import { closedSegments, segmentPath } from '../../proxy/audit/segments.ts';
import { Verifier } from '../../proxy/audit/verify.ts';
import { openState } from '../../proxy/store/state.ts';
import { firstBreak, linesIn, logCall, rechain, recordsIn, scratch, writeCalls, writeLines } from './audit-kit.ts';

const verify = (log, trust?) => new Verifier(log, trust).run();
const note = (detail) => ({ phase: 'system', event: 'note', detail });
const broken = (record, problem) =>
  expect.objectContaining({ status: 'broken', record, problem: expect.stringMatching(problem) });

function keyed(more = {}) {
  const at = scratch(onTestFinished);
  const [log, seed, key, anchor] = ['log', 'seed', 'key', 'anchor'].map(at);
  createKeys(seed, key);
  const state = openState(at('state'));
  onTestFinished(() => state.close());
  const open = () => new Ledger(log, { state, anchor, key: () => ({ path: key, required: true }), ...more });
  return { at, log, key, anchor, open, trust: { key: keyFromSeed(seed) } };
}

async function sealedLog(calls = 1300) {
  const kit = keyed();
  const ledger = kit.open();
  for (let n = 1; n <= calls; n++) logCall(ledger, n);
  await ledger.finish();
  return kit;
}

test('any text in any field chains as an independent verifier expects', async () => {
  const path = scratch(onTestFinished)('log');
  const log = new AuditLog(path);
  const unit = fc.oneof(
    fc.integer({ min: 0, max: 0xffff }).map((code) => String.fromCharCode(code)),
    fc.constantFrom('"', '\\', '\x7f', '😀', ',"seq":9,', '"phase":"seal"', 'prev_hash":"'),
  );
  const texts =
    'approver arguments arguments_digest call_id client decision detail event flags key_id mac outcome pin plan_digest policy_digest reason result result_digest rule_id server sha256 tool';
  const fields = Object.fromEntries(texts.split(' ').map((name) => [name, fc.string({ unit })]));
  const entries = fc.sample(
    fc.record({ ...fields, duration_ms: fc.nat(), epoch: fc.nat(), rule_line: fc.nat() }, { requiredKeys: [] }),
    { seed: 1, numRuns: 300 },
  );
  for (const entry of entries) log.append({ ...entry, phase: 'system' });
  log.append(note('é'.repeat(1_000_000)));
  log.append(note('x'.repeat(1_000_000)));
  log.close();
  const records = recordsIn(path);
  expect(records.slice(0, 300)).toMatchObject(entries.map((entry) => ({ ...entry })));
  expect(firstBreak(records)).toBe(0);
  expect(await verify(path)).toMatchObject({ status: 'intact', records: 302, seals: 0 });
});

test('a change to any one byte is found in its record', async () => {
  const path = scratch(onTestFinished)('log');
  await writeCalls(path, 2);
  const bytes = readFileSync(path);
  for (let at = 0; at < bytes.length - 1; at++) {
    writeFileSync(path, Buffer.from(bytes).fill(bytes[at] ^ 1, at, at + 1));
    const record = bytes.toString('latin1', 0, at).split('\n').length;
    expect(new Verifier(path).runNow(), `byte ${at}`).toMatchObject({ status: 'broken', record });
  }
});

test.for([
  ['an edit', (lines) => lines.with(4, lines[4].replace('part', 'port')), 5, /edited/],
  ['a deletion', (lines) => lines.toSpliced(4, 1), 5, /deleted/],
  ['a cut start', (lines) => lines.slice(2), 1, /deleted/],
  ['an insertion', (lines) => lines.toSpliced(4, 0, lines[1]), 5, /inserted/],
  ['a reordering', (lines) => lines.toSpliced(4, 2, lines[5], lines[4]), 5, /reordered/],
  ['a blank line', (lines) => lines.toSpliced(4, 0, ''), 5, /not a record/],
  ['a repeated key', (lines) => lines.with(4, lines[4].replace('{', '{"tool":"other",')), 5, /edited/],
])('%s is named', async ([, change, record, problem]) => {
  const path = scratch(onTestFinished)('log');
  await writeCalls(path, 5);
  writeLines(path, change(linesIn(path)));
  expect(await verify(path)).toEqual(broken(record, problem));
  expect((await verify(path)).breaks).toHaveLength(1);
});

test('a missing or empty log never passes', async () => {
  const path = scratch(onTestFinished)('log');
  expect(await verify(path)).toMatchObject({ status: 'unverifiable', problem: expect.stringMatching(/missing/) });
  writeFileSync(path, '');
  expect(await verify(path)).toMatchObject({ status: 'unverifiable', problem: expect.stringMatching(/empty/) });
});

test('seals come at once, by count and at the end, and each destroys its key', async () => {
  const { log, key, anchor, trust } = await sealedLog();
  const records = recordsIn(log);
  const seals = records.filter(({ phase }) => phase === 'seal').map(({ seq }) => seq);
  expect(seals).toEqual([2, 1003, 2004, records.length]);
  expect(readAnchors(anchor).map(({ seq }) => seq)).toEqual(seals);
  expect(readKey(key)).toMatchObject(nextKey(nextKey(nextKey(nextKey(trust.key)))));
  expect(firstBreak(records)).toBe(0);
  expect(await verify(log, trust)).toMatchObject({ status: 'intact', seals: 4, unsealed: 0, sealsChecked: true });
});

test('a quiet log is sealed by time', async () => {
  const { log, open, trust } = keyed({ sealAfterMs: 20 });
  const ledger = open();
  ledger.append(note('one'));
  ledger.append(note('two'));
  await expect.poll(() => verify(log, trust)).toMatchObject({ records: 4, seals: 2, unsealed: 0 });
  await ledger.finish();
});

test('the holder of the current key cannot rewrite what is sealed', async () => {
  const { log, key, trust } = await sealedLog();
  const records = recordsIn(log).with(10, { ...recordsIn(log)[10], client: 'someone else' });
  rechain(log, records);
  expect(await verify(log)).toMatchObject({ status: 'intact' });
  expect(await verify(log, trust)).toEqual(broken(1003, /from record 3 on was rewritten/));

  for (const keepEpoch of [true, false]) {
    let stolen = readKey(key);
    rechain(log, records, (record) => {
      if (record.phase !== 'seal' || record.seq < 10) return record;
      const used = keepEpoch ? { ...stolen, epoch: record.epoch } : stolen;
      stolen = nextKey(stolen);
      return { ...record, epoch: used.epoch, mac: macOf(used, { seq: record.seq - 1, hash: record.prev_hash }) };
    });
    expect(await verify(log, trust)).toMatchObject({ status: 'broken', record: 1003 });
  }
});

test('a log stripped of all, some or its later seals does not pass', async () => {
  const { log, trust } = await sealedLog();
  const records = recordsIn(log);
  const without = (stripped) => {
    rechain(
      log,
      records.filter(({ phase, epoch }) => phase !== 'seal' || !stripped(epoch)),
    );
    return verify(log, trust);
  };
  expect(await without(() => true)).toEqual(broken(1, /stripped/));
  expect(await without((epoch) => epoch === 1)).toEqual(broken(2003, /seal 1 is due/));
  expect(await without((epoch) => epoch > 0)).toMatchObject({ status: 'unverifiable' });
  expect(await verify((await sealedLog(3)).log, trust)).toEqual(broken(1, /no seal is from this seed/));
});

test('anchors expose a cut tail and a replaced log', async () => {
  const { log, anchor, trust } = await sealedLog();
  appendFileSync(anchor, '{"v":1,"se');
  const witnesses = readAnchors(anchor);
  writeLines(log, linesIn(log).slice(0, 1010));
  expect(await verify(log, trust)).toMatchObject({ status: 'intact', unsealed: 7, unanchored: 1010 });
  expect(await verify(log, { witnesses })).toEqual(broken(1011, /anchor file names record/));
  rmSync(log);
  await writeCalls(log, 1500);
  expect(await verify(log, { witnesses })).toEqual(broken(2, /replaced/));
});

test('a crash between a seal and the end of its key uses no epoch twice', async () => {
  const { at, log, key, open, trust } = keyed({ state: undefined });
  copyFileSync(key, at('old key'));
  await open().finish(note('one'));
  copyFileSync(at('old key'), key);
  await open().finish(note('two'));
  expect(await verify(log, trust)).toMatchObject({ status: 'intact', seals: 2 });
});

test('a torn line is set aside, and open calls on both sides of the stored head end as unknown', async () => {
  const { log, open, trust } = keyed();
  const request = (call_id) => ({ phase: 'request', call_id, client: 'c', server: 's', tool: 't' });
  const crashed = open();
  crashed.append(request('before'));
  crashed.append(request('ended'));
  await crashed.seal();
  crashed.append({ phase: 'response', call_id: 'ended', outcome: 'completed' });
  crashed.append(request('after'));
  crashed.close();
  appendFileSync(log, '{"arguments":"half');
  expect(await verify(log)).toMatchObject({ status: 'intact', tornBytes: 18 });

  await open().finish();
  await open().finish();
  const records = recordsIn(log);
  expect(readFileSync(`${log}.torn`, 'utf8')).toBe('{"arguments":"half\n');
  expect(records.filter(({ event }) => event)).toMatchObject([{ event: 'torn_line', detail: '{"arguments":"half' }]);
  expect(records.filter(({ outcome }) => outcome === 'unknown')).toMatchObject([
    { call_id: 'before', tool: 't' },
    { call_id: 'after' },
  ]);
  expect(await verify(log, trust)).toMatchObject({ status: 'intact', tornBytes: 0, unsealed: 0 });
});

test.for([
  ['cut', (log) => writeLines(log, linesIn(log).slice(0, 4)), 5],
  ['cut inside a line', (log) => truncateSync(log, linesIn(log)[0].length + 9), 2],
  ['deleted', rmSync, 1],
])('a log that was %s stays broken after the writer goes on', async ([, damage, record]) => {
  const { log, open } = await sealedLog(5);
  damage(log);
  const ledger = open();
  expect(ledger.notices()).toEqual([expect.stringMatching(/chain is broken/)]);
  await ledger.finish();
  expect(await verify(log)).toMatchObject({ status: 'broken', record });
});

test.for([
  ['alone', undefined, 'log_restored', { status: 'intact' }],
  ['with its closed segments', 100, 'chain_broken', { status: 'broken', record: 1 }],
])(
  'a log that is deleted under its writer %s gets back what the writer holds',
  async ([, segmentBytes, event, verdict]) => {
    const { log, open } = keyed({ segmentBytes });
    const ledger = open();
    for (const detail of ['one', 'two']) await ledger.attest(note(detail));
    const held = readFileSync(log, 'utf8');
    for (const segment of closedSegments(log)) rmSync(segmentPath(log, segment));
    rmSync(log);
    await ledger.finish();
    const files = [...closedSegments(log).map((segment) => segmentPath(log, segment)), log];
    expect(readFileSync(files[0], 'utf8')).toContain(held);
    expect(recordsIn(...files).map((record) => record.event)).toContain(event);
    expect(await verify(log)).toMatchObject(verdict);
  },
);

test('segments verify as one chain, across restarts, and none can go missing', async () => {
  const { log, open, trust } = keyed({ segmentBytes: 5000 });
  const following = new Verifier(log, trust);
  for (let run = 0; run < 3; run++) {
    const ledger = open();
    for (let n = 1; n <= 15; n++) {
      logCall(ledger, n);
      await ledger.written();
      expect(await following.run()).toMatchObject({ status: 'intact', records: ledger.head.seq });
    }
    expect(ledger.notices()).toEqual([]);
    await ledger.finish();
  }
  const segments = closedSegments(log).map((segment) => segmentPath(log, segment));
  expect(segments.length).toBeGreaterThan(5);
  expect(firstBreak(recordsIn(...segments, log))).toBe(0);
  expect(await verify(log, trust)).toMatchObject({ status: 'intact', records: 94 });
  rmSync(segments[1]);
  expect(await verify(log)).toEqual(broken(linesIn(segments[0]).length + 1, /deleted/));
});

test('keys seal one log only', async () => {
  const { at, key } = await sealedLog(1);
  const other = new Ledger(at('other'), { key: () => ({ path: key, required: true }) });
  expect(other.notices()).toEqual([expect.stringMatching(/not being sealed.*belongs to/)]);
  await other.finish(note('one'));
  expect(recordsIn(at('other'))).toHaveLength(1);
});

test.for([
  ['with CRLF', (line) => `${line}\r`],
  ['with a byte order mark', (line, index) => (index ? line : `\ufeff${line}`)],
  [
    'with its keys reordered and spaced',
    (line) =>
      JSON.stringify(Object.fromEntries(Object.entries(JSON.parse(line)).reverse()), null, 1).replaceAll('\n', ''),
  ],
])('a copy saved %s verifies alike, seals and all', async ([, respell]) => {
  const { log, open, trust } = keyed();
  const ledger = open();
  ledger.append(note('größe "a": \\'));
  logCall(ledger, 1);
  await ledger.finish();
  const clean = await verify(log, trust);
  writeLines(log, linesIn(log).map(respell));
  expect(await verify(log, trust)).toEqual({ ...clean, status: 'intact', seals: 2 });
  writeLines(
    log,
    linesIn(log).map((line) => line.replace('part-1', 'part-2')),
  );
  expect(await verify(log, trust)).toEqual(broken(3, /edited/));
});

test.for(['my notes\nand more', 'one line', '{"name":"settings"}', '{"event":"launch"}', '\0\0\0 ftyp'])(
  'a file that is no log is left alone: %j',
  (text) => {
    const { log, open } = keyed();
    writeFileSync(log, text);
    expect(open).toThrow(/not a log/);
    expect(readFileSync(log, 'utf8')).toBe(text);
  },
);
