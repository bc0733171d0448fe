import type { Readable, Writable } from 'node:stream';
import { ErrorCode, type Message } from '../contract/rpc.ts';

export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;
/** A reader that lets this much pile up is treated as gone. */
export const MAX_BACKLOG_BYTES = 4 * MAX_MESSAGE_BYTES;
const NEWLINE = 0x0a;
const EDGE_BYTES = 512;

export interface LineReader {
  line(bytes: Buffer): void;
  /** A line past the limit was dropped, but for its two ends. */
  oversized(start: string, end: string): void;
}

/** Splits a stream into lines in linear time. The libraries for this end the stream at a long line. */
export function readLines(input: Readable, reader: LineReader, linesATurn = Number.POSITIVE_INFINITY): void {
  let pieces: Buffer[] = [];
  let size = 0;
  let start: string | undefined;

  const keep = (piece: Buffer) => {
    pieces.push(piece);
    size += piece.length;
    if (size <= MAX_MESSAGE_BYTES) return;
    start ??= Buffer.concat(pieces, EDGE_BYTES).toString();
    pieces = [Buffer.concat(pieces.slice(-2)).subarray(-EDGE_BYTES)];
  };

  input.on('data', (chunk: Buffer) => {
    let from = 0;
    let count = 0;
    for (let to = chunk.indexOf(NEWLINE); to >= 0; to = chunk.indexOf(NEWLINE, from)) {
      if (count++ === linesATurn) {
        input.pause().unshift(chunk.subarray(from));
        return void setImmediate(() => input.resume());
      }
      keep(chunk.subarray(from, to));
      const line = pieces.length === 1 ? (pieces[0] as Buffer) : Buffer.concat(pieces);
      const droppedStart = start;
      [pieces, size, start, from] = [[], 0, undefined, to + 1];
      if (droppedStart === undefined) reader.line(line);
      else reader.oversized(droppedStart, line.toString());
    }
    if (from < chunk.length) keep(chunk.subarray(from));
  });
}

export interface LineWriter {
  write(line: Buffer): void;
  /** Resolves when the last line has left, or never will. */
  end(): Promise<void>;
}

const LINE_END = Buffer.of(NEWLINE);

/** The lines of one turn of the event loop leave in one write. */
export function lineWriter(output: Writable): LineWriter {
  const unsent: Buffer[] = [];
  const flush = () => unsent.length && output.write(Buffer.concat(unsent.splice(0)));
  return {
    write(line) {
      if (unsent.length === 0) process.nextTick(flush);
      unsent.push(line, LINE_END);
    },
    end() {
      flush();
      return new Promise((ended) => output.end(ended));
    },
  };
}

const ID = String.raw`"id"\s*:\s*(-?[1-9]\d*|0|"[ !#-[\]-~]*")`;
const LEADING_ID = new RegExp(String.raw`^\s*\{[^{[]*?${ID}`);
const TRAILING_ID = new RegExp(String.raw`${ID}[^}\]]*\}\s*$`);

/** The error to put in a dropped message's place: back to its sender, or onward if it was itself an answer. */
export function oversizedFailure(start: string, end: string): { failure: Message; isAnswer: boolean } {
  const id = JSON.parse((LEADING_ID.exec(start) ?? TRAILING_ID.exec(end))?.[1] ?? 'null');
  const isAnswer = /^\s*\{[^{[]*"(result|error)"/.test(start);
  const message = `The ${isAnswer ? 'call ran, but its answer' : 'request'} was dropped: it is larger than ${MAX_MESSAGE_BYTES / 2 ** 20} MiB.`;
  return { failure: { jsonrpc: '2.0', id, error: { code: ErrorCode.invalidRequest, message } }, isAnswer };
}
