import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { shippedFile } from '../config/shipped.ts';
import type { Assurance, AssuranceResult } from '../contract/operator.ts';

const TIMEOUT_MS = 600_000;
const MAX_OUTPUT = 8_000_000;

/** Runs `interlock scan`, `prove` or `report` in a process of its own, so that it never holds the host's thread. */
export async function runAssurance(
  check: Assurance,
  { configPath, stateDir, signal }: { configPath: string; stateDir: string; signal: AbortSignal },
): Promise<AssuranceResult> {
  const folder = await mkdtemp(join(stateDir, 'assurance-'));
  const page = join(folder, 'page.html');
  const script = shippedFile('#dist/interlock.cjs');
  const env = { ...process.env, NO_COLOR: '1' };
  try {
    const ended = await new Promise<Omit<AssuranceResult, 'html'>>((resolve) => {
      const args = [script, check, '--config', configPath, '--html', page];
      execFile(
        process.execPath,
        args,
        { env, signal, timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT },
        (error, out, errors) => {
          const cutShort =
            error && typeof error.code !== 'number' ? `It was cut short (${error.signal ?? error.code}).` : '';
          const lines = `${out}${errors}${cutShort}`.split('\n');
          resolve({
            passed: !error,
            text: lines
              .filter((line) => !line.includes(page))
              .join('\n')
              .trim(),
          });
        },
      );
    });
    return { ...ended, html: await readFile(page, 'utf8').catch(() => undefined) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
