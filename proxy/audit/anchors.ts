/** Heads that are kept outside the log, and so expose a cut tail or a replaced log. */
import { readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { z } from 'zod';
import type { Head } from './chain.ts';
import { hex256, parseJson, requireFile } from './json-file.ts';
import { NEWLINE } from './segments.ts';

/** Strict, or a log would pass as its own anchor file. */
const anchor = z.strictObject({ v: z.literal(1), seq: z.int().min(1), hash: hex256 });

export interface Witness extends Head {
  /** Who vouches for this head, as a message names it. */
  source: string;
}

export async function appendAnchors(path: string, heads: Head[]): Promise<void> {
  const file = await open(path, 'a+', 0o600);
  try {
    const { size } = await file.stat();
    const afterTorn = size > 0 && (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer[0] !== NEWLINE;
    const lines = heads.map(({ seq, hash }) => `${JSON.stringify({ v: 1, seq, hash })}\n`);
    await file.appendFile((afterTorn ? '\n' : '') + lines.join(''));
    await file.datasync();
  } finally {
    await file.close();
  }
}

/** A line that a crash tore has no closing brace, and is passed over. Any other line must be an anchor. */
export function readAnchors(path: string): Witness[] {
  requireFile(path, 'anchor file');
  const anchors: Witness[] = [];
  const bytes = readFileSync(path);
  for (let [start, number] = [0, 1]; start < bytes.length; number++) {
    const end = bytes.indexOf(NEWLINE, start) + 1 || bytes.length;
    const line = bytes.toString('utf8', start, end).trim();
    start = end;
    if (!line.includes('}')) continue;
    const { seq, hash } = parseJson(line, anchor, `Line ${number} of ${path} is not an anchor`);
    anchors.push({ seq, hash, source: 'the anchor file' });
  }
  if (anchors.length === 0) throw new Error(`${path} holds no anchor.`);
  return anchors;
}
