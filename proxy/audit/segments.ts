/** A log is its closed segments, `FILE.000001` and on, followed by `FILE` itself. */
import { closeSync, existsSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { MAX_LINE, parseRecord } from './chain.ts';

/** The open file has the number that it will be closed under, so a position outlasts rotation. */
export interface Position {
  segment: number;
  offset: number;
}

export interface Chunk extends Position {
  /** Whole lines, unless a line has no end. Valid until the next chunk is read. */
  bytes: Buffer;
  /** The unfinished last line of the open file. */
  torn: boolean;
  /** The open file's last record is whole but for its newline, which `bytes` has and the file lacks. */
  unended: boolean;
}

export interface Line extends Position {
  /** Without its newline, a character a byte. */
  text: string;
}

export const START: Position = { segment: 1, offset: 0 };
export const NEWLINE = 10;
const CHUNK_BYTES = 1 << 16;

export const segmentPath = (log: string, segment: number): string => `${log}.${String(segment).padStart(6, '0')}`;

export function closedSegments(log: string): number[] {
  const prefix = `${basename(log)}.`;
  return (existsSync(dirname(log)) ? readdirSync(dirname(log)) : [])
    .filter((name) => name.startsWith(prefix) && /^\d{6}$/.test(name.slice(prefix.length)))
    .map((name) => Number(name.slice(prefix.length)))
    .sort((a, b) => a - b);
}

export const openSegmentNumber = (log: string): number => (closedSegments(log).at(-1) ?? 0) + 1;

export const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

export const logExists = (log: string): boolean => existsSync(log) || closedSegments(log).length > 0;

export function refuseFolder(log: string): void {
  if (statSync(log, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Error(`${log} is a folder. Name the log itself, such as ${join(log, 'audit.jsonl')}.`);
  }
}

/** How many bytes of the log lie after a position. */
export function bytesAfter(log: string, from = START): number {
  const closed = closedSegments(log).filter((segment) => segment >= from.segment);
  return closed.reduce((sum, segment) => sum + sizeOf(segmentPath(log, segment)), sizeOf(log)) - from.offset;
}

/** Opens a segment, even if the writer closes it meanwhile. */
function openSegment(log: string, segment: number): { fd: number; closed: boolean } | undefined {
  const path = segmentPath(log, segment);
  if (existsSync(path)) return { fd: openSync(path, 'r'), closed: true };
  const fd = openIfThere(log);
  if (fd !== undefined && openSegmentNumber(log) === segment) return { fd, closed: false };
  if (fd !== undefined) closeSync(fd);
  return existsSync(path) ? openSegment(log, segment) : undefined;
}

function openIfThere(path: string): number | undefined {
  try {
    return openSync(path, 'r');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw error;
  }
}

/** The segments that exist from a number on, the open one last. */
export function segmentsFrom(log: string, first = START.segment): number[] {
  const closed = closedSegments(log);
  return [...closed, (closed.at(-1) ?? 0) + 1].filter((segment) => segment >= first);
}

export function* readChunks(log: string, from = START): Generator<Chunk> {
  refuseFolder(log);
  // The folder is listed anew for each segment, since the writer may close another meanwhile.
  for (let [segment] = segmentsFrom(log, from.segment); segment; [segment] = segmentsFrom(log, segment + 1)) {
    const closed = yield* readSegment(log, { segment, offset: segment === from.segment ? from.offset : 0 });
    if (!closed) return;
  }
}

/** Returns whether the segment was a closed one. */
export function* readSegment(log: string, { segment, offset }: Position): Generator<Chunk, boolean> {
  const file = openSegment(log, segment);
  if (!file) return segment < openSegmentNumber(log);
  try {
    for (let buffer = Buffer.allocUnsafe(CHUNK_BYTES); ; ) {
      const count = readSync(file.fd, buffer, 0, buffer.length, offset);
      if (count === 0) return file.closed;
      const whole = buffer.lastIndexOf(NEWLINE, count - 1) + 1;
      if (!whole && count < buffer.length) {
        const isRecord = parseRecord(buffer.toString('latin1', 0, count)) !== undefined;
        buffer[count] = NEWLINE;
        const bytes = buffer.subarray(0, isRecord ? count + 1 : count);
        yield { segment, offset, bytes, torn: !isRecord && !file.closed, unended: isRecord && !file.closed };
        return file.closed;
      }
      if (!whole && buffer.length < MAX_LINE) {
        buffer = Buffer.allocUnsafe(buffer.length * 2);
        continue;
      }
      yield { segment, offset, bytes: buffer.subarray(0, whole || count), torn: false, unended: false };
      offset += whole || count;
    }
  } finally {
    closeSync(file.fd);
  }
}

export function* linesOf({ segment, offset, bytes, torn }: Chunk): Generator<Line> {
  if (torn) return;
  const lines = bytes.toString('latin1').split('\n');
  if (lines.at(-1) === '') lines.pop();
  for (const text of lines) {
    yield { segment, offset, text };
    offset += text.length + 1;
  }
}

export function* readLines(log: string, from = START): Generator<Line> {
  for (const chunk of readChunks(log, from)) yield* linesOf(chunk);
}

/** The bytes at a position, a character a byte. Fewer, if the segment ends first. */
export function readAt(log: string, { segment, offset }: Position, length: number): string {
  const file = openSegment(log, segment);
  if (!file) return '';
  try {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.toString('latin1', 0, readSync(file.fd, buffer, 0, length, offset));
  } finally {
    closeSync(file.fd);
  }
}

/** Whether the line that ends at a position carries this hash. */
export function endsWithHash(log: string, { segment, offset }: Position, hash: string): boolean {
  const ending = `${hash}"}\n`;
  return offset >= ending.length && readAt(log, { segment, offset: offset - ending.length }, ending.length) === ending;
}
