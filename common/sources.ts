/** The user's files that a cell's model is made from: its URDF, its scene and their meshes. */
import { hash } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { basename } from 'node:path';

/** A larger file is told apart by its digest alone. */
const MAX_TEXT_BYTES = 256 * 1024;

export interface Source {
  path: string;
  /** Null for a file that was looked for, and was not there. */
  sha256: string | null;
  /** While this holds, the file need not be read again. */
  stamp?: string;
  /** For an operator to compare, if people write such a file. */
  text?: string;
}

export function stampOf(path: string): string | undefined {
  try {
    const file = statSync(path, { throwIfNoEntry: false });
    return file && `${file.ino} ${file.size} ${file.ctimeMs}`;
  } catch {
    return undefined;
  }
}

export function readSource(path: string, isText: boolean): { bytes: Buffer; source: Source } {
  const [stamp, bytes] = [stampOf(path), readFileSync(path)];
  const text = isText && bytes.length <= MAX_TEXT_BYTES ? new TextDecoder().decode(bytes) : undefined;
  return { bytes, source: { path, sha256: hash('sha256', bytes), stamp, text } };
}

/** What the files hold, wherever they lie. Empty if there are none. */
export function digestOf(sources: Source[]): string {
  const lines = sources.flatMap(({ path, sha256 }) => (sha256 ? `${sha256} ${basename(path)}` : []));
  return lines.length ? hash('sha256', lines.sort().join('\n')) : '';
}

/** Tells when files no longer hold what they held. */
export class SourceWatch {
  private readonly latest: Source[];

  constructor(private readonly sources: Source[]) {
    this.latest = [...sources];
  }

  /** Each file that differs, as it is now. */
  changed(): Source[] {
    return this.sources.flatMap(({ path, sha256 }, index) => {
      const stamp = stampOf(path);
      if (stamp !== this.latest[index]?.stamp) this.latest[index] = nowAt(path, stamp);
      const now = this.latest[index] as Source;
      return now.sha256 === sha256 ? [] : now;
    });
  }
}

function nowAt(path: string, stamp: string | undefined): Source {
  try {
    if (statSync(path).isFile()) return readSource(path, false).source;
  } catch {}
  return { path, sha256: null, stamp };
}
