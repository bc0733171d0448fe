import type { Readable, Writable } from 'node:stream';
import type { Message, Transport } from '../contract/rpc.ts';
import { BULKY_BYTES, holdBulk, pauseWhileCrowded } from './bulk.ts';
import { keptResultOf, parseMessage, stringify } from './json.ts';
import { type LineReader, MAX_BACKLOG_BYTES, oversizedFailure, readLines } from './lines.ts';

/** A burst is taken in parts, so that other clients get a turn, and the next process works on one part while we do the next. */
const LINES_A_TURN = 16;

/**
 * Newline-delimited JSON. What is sent in one turn of the event loop leaves in one write. A line that is not JSON, or
 * that `accepts` turns down, goes to `onstray`.
 */
export function streamTransport(
  input: Readable,
  output: Writable,
  onstray?: (line: string) => void,
  accepts?: (json: unknown) => boolean,
): Transport {
  let queued = '';
  const write = (part: string | Buffer) => {
    if (output.writableLength > MAX_BACKLOG_BYTES) input.destroy();
    else if (part && output.writable) output.write(part, part.length > BULKY_BYTES ? holdBulk(part.length) : undefined);
  };
  const flush = () => {
    write(queued);
    queued = '';
  };
  const transport: Transport = {
    send(message) {
      if (!queued) process.nextTick(flush);
      const result = keptResultOf(message);
      if (result) {
        write(`${queued}{"jsonrpc":"2.0","id":${JSON.stringify(message.id)},"result":`);
        write(result);
        queued = '}\n';
      } else queued += `${stringify(message)}\n`;
    },
    close() {
      flush();
      output.end();
    },
  };

  const reader: LineReader = {
    line(bytes) {
      const text = bytes.toString();
      let message: Message;
      try {
        message = parseMessage(text);
      } catch {
        return text.trim() ? onstray?.(text) : undefined;
      }
      if (accepts && !accepts(message)) return onstray?.(text);
      transport.onmessage?.(message, bytes.length);
      if (bytes.length > BULKY_BYTES && message?.result) setImmediate(pauseWhileCrowded, input);
    },
    oversized(start, end) {
      const { failure, isAnswer } = oversizedFailure(start, end);
      if (isAnswer) transport.onmessage?.(failure);
      else transport.send(failure);
    },
  };
  readLines(input, reader, LINES_A_TURN);
  // Either kind of failure is followed by `close`.
  input.on('error', () => {});
  output.on('error', () => input.destroy());
  input.on('close', () => transport.onclose?.());
  return transport;
}
