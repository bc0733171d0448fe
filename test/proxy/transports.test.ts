import { PassThrough } from 'node:stream';
import { finished } from 'node:stream/promises';
import { setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OpenTable } from '../../proxy/contract/open-table.ts';
import { Peer } from '../../proxy/contract/rpc.ts';
import { exposedName } from '../../proxy/relay/names.ts';
import { oversizedFailure, readLines } from '../../proxy/transports/lines.ts';
import { streamTransport } from '../../proxy/transports/stream.ts';

const SEEDED = { seed: 20270102, numRuns: 300 };

test('lines are the same wherever the stream is cut', () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(fc.string({ unit: 'grapheme' })),
      fc.integer({ min: 1, max: 99 }),
      fc.integer({ min: 1, max: 4 }),
      async (lines, stride, linesATurn) => {
        const input = new PassThrough();
        const read = [];
        readLines(input, { line: (bytes) => read.push(bytes.toString()) }, linesATurn);
        const bytes = Buffer.from(lines.map((line) => `${line}\n`).join(''));
        await turn();
        for (let at = 0; at < bytes.length; at += stride) input.write(bytes.subarray(at, at + stride));
        await finished(input.end());
        expect(read).toEqual(lines);
      },
    ),
    SEEDED,
  ));

test('a peer still answers after any input', () => {
  const deep = `${'['.repeat(20_000)}${']'.repeat(20_000)}`;
  const field = fc.oneof(
    fc.jsonValue(),
    fc.constantFrom('ping', 'notifications/cancelled', 1, 'DEEP', { nested: 'DEEP' }),
  );
  const message = fc.record(
    { id: field, method: field, params: field, result: field, error: field },
    { requiredKeys: [] },
  );
  const line = fc.oneof(
    fc.string(),
    fc.json(),
    message.map((value) => JSON.stringify(value).replaceAll('"DEEP"', deep)),
  );
  return fc.assert(
    fc.asyncProperty(fc.array(line), async (lines) => {
      const [input, output] = [new PassThrough(), new PassThrough({ highWaterMark: 1 << 24 })];
      const peer = new Peer(streamTransport(input, output), {
        request: (_method, params) => params,
        notification: (method, params) => peer.notify(method, params),
      });
      input.write(`${lines.join('\n')}\n{"id":"last","method":"ping"}\n`);
      do await turn();
      while (input.isPaused());
      expect(String(output.read())).toContain('{"jsonrpc":"2.0","id":"last","result":{}}\n');
    }),
    SEEDED,
  );
});

test.each([
  ['{"jsonrpc":"2.0","id":7,"result":{"id":1,', '"id":2}}', 7, true],
  ['{"result":{"id":1,', '"id":2},"jsonrpc":"2.0","id":"a b"}', 'a b', true],
  ['{"method":"tools/call","params":{"result":', '},"id": 0, "jsonrpc":"2.0"}\r', 0, false],
  ['{"method":"x","params":{', '"id":3}}', null, false],
])('a dropped message is known by its ends: %s', (start, end, id, isAnswer) => {
  expect(oversizedFailure(start, end)).toMatchObject({ failure: { id }, isAnswer });
});

test('exposed names are portable, and differ when the names do', () =>
  fc.assert(
    fc.property(fc.uniqueArray(fc.string({ unit: 'binary', maxLength: 90 })), (names) => {
      const exposed = names.map((name) => exposedName('lab__', name));
      expect(exposed.filter((name) => !/^lab__[\w-]{0,45}$/.test(name))).toEqual([]);
      expect(new Set(exposed).size).toBe(names.length);
    }),
    SEEDED,
  ));

test('an open table keeps what is open, in order, however often it is renewed', () => {
  const table = new OpenTable([['first', -1]]);
  for (let n = 0; n < 2000; n++) {
    table.set(n, n);
    table.delete(n - 2);
  }
  expect([table.values(), table.size, table.get('first')]).toEqual([[-1, 1998, 1999], 3, -1]);
});
