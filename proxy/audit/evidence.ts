import { createHash } from 'node:crypto';
import { accessSync, constants, createReadStream, existsSync, writeFileSync } from 'node:fs';
import { basename, dirname, relative, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { evidenceEntry, parseRecord } from './chain.ts';
import { hex256, readJson, requireFile } from './json-file.ts';
import { knownName, withLog } from './owners.ts';
import { readLines } from './segments.ts';

const certificate = z.object({
  v: z.literal(1),
  /** From the certificate's own folder, so that the two can be handed over together. */
  report: z.string(),
  sha256: hex256,
  log: z.string(),
  /** The `evidence` record. */
  seq: z.int().min(1),
  hash: hex256,
});

export type Certificate = z.infer<typeof certificate>;

async function sha256Of(path: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}

/** Chains a report's SHA-256 into a log, through its host if one runs, and writes the certificate. */
export async function certify(files: { report: string; log: string; cert: string }): Promise<Certificate> {
  const [report, log, cert] = [resolve(files.report), knownName(resolve(files.log)), resolve(files.cert)];
  if (new Set([report, log, cert]).size < 3)
    throw new Error('The report, the log and the certificate need a file each.');
  if (existsSync(cert)) requireFile(cert, 'certificate');
  accessSync(dirname(cert), constants.W_OK);
  const evidence = { name: basename(report), sha256: await sha256Of(report) };
  const { seq, hash } = await withLog(log, {
    throughHost: (operator) => operator.send('evidence', evidence),
    atRest: ({ write }) => write((ledger) => ledger.attest(evidenceEntry(evidence))),
  });
  const written: Certificate = {
    v: 1,
    report: relative(dirname(cert), report),
    sha256: evidence.sha256,
    log,
    seq,
    hash,
  };
  writeFileSync(cert, `${JSON.stringify(written, null, 2)}\n`);
  return written;
}

export function readCertificate(path: string): Certificate {
  const read = readJson(path, certificate, 'certificate');
  return { ...read, report: resolve(dirname(path), read.report) };
}

/** Why the report and the log, which has been verified, do not bear the certificate out. */
export async function faultIn({ report, sha256, log, seq, hash }: Certificate): Promise<string | undefined> {
  if (!existsSync(report)) throw new Error(`There is no report at ${report}. Name it with --report.`);
  requireFile(report, 'report');
  if ((await sha256Of(report)) !== sha256) return `${report} is not the report that was certified`;
  let count = 0;
  for (const { text } of readLines(log)) {
    if (++count < seq) continue;
    const record = parseRecord(text);
    if (record?.hash === hash && record.phase === 'evidence' && record.sha256 === sha256) return undefined;
    break;
  }
  return 'it is not the evidence that the certificate names';
}
