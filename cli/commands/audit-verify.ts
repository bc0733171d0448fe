import { readAnchors } from '../../proxy/audit/anchors.ts';
import { type Certificate, faultIn, readCertificate } from '../../proxy/audit/evidence.ts';
import { keyFromSeed } from '../../proxy/audit/keys.ts';
import { storedHeads } from '../../proxy/audit/owners.ts';
import { Verifier } from '../../proxy/audit/verify.ts';
import type { Broken, Intact, Signatures, Verification } from '../../proxy/contract/records.ts';
import { messageOf } from '../../proxy/contract/rpc.ts';
import { visible } from '../../proxy/contract/visible.ts';
import { ExitCode, say, sayJson } from '../output.ts';
import { chosenLog, type LogOptions } from './audit.ts';

interface Options extends LogOptions {
  seed?: string;
  anchor?: string;
  cert?: string;
  report?: string;
}

const count = (number: number, noun: string) => `${number} ${noun}${number === 1 ? '' : 's'}`;

export async function verify(options: Options): Promise<void> {
  const certificate = options.cert ? readCertificate(options.cert) : undefined;
  const log = chosenLog({ ...options, log: options.log ?? certificate?.log });
  const claim = certificate && { ...certificate, log, report: options.report ?? certificate.report };
  const verification = await check(log, options, claim).catch(
    (error): Verification => ({ status: 'unverifiable', problem: messageOf(error) }),
  );
  if (options.json) sayJson({ log, ...verification });
  else if (verification.status === 'intact') describe(log, verification, options, claim);
  else if (verification.status === 'broken') listBreaks(verification);
  else say(`unverifiable: ${verification.problem}`);
  process.exitCode = { intact: 0, broken: ExitCode.found, unverifiable: ExitCode.failed }[verification.status];
}

async function check(log: string, { seed, anchor }: Options, claim?: Certificate): Promise<Verification> {
  const verifier = new Verifier(log, {
    key: seed ? keyFromSeed(seed) : undefined,
    witnesses: [...storedHeads(log), ...(anchor ? readAnchors(anchor) : [])],
  });
  const { stderr } = process;
  const verification = await verifier.run(
    (done) => stderr.isTTY && stderr.write(`\rVerifying ${Math.floor(done * 100)}%`),
  );
  if (stderr.isTTY) stderr.write('\r\x1b[K');
  if (!claim || verification.status !== 'intact') return verification;
  const problem = await faultIn(claim);
  if (!problem) return verification;
  const fault = { record: claim.seq, problem };
  return { status: 'broken', ...fault, breaks: [fault], unlisted: 0, signatures: verification.signatures };
}

function listBreaks({ breaks, unlisted, signatures }: Broken): void {
  for (const { record, problem } of breaks) say(`broken at record ${record}: ${visible(problem)}`);
  if (unlisted) say(`and ${count(unlisted, 'more break')}`);
  describeSignatures(signatures);
}

function describeSignatures({ signed, operators, resets }: Signatures): void {
  say(`  signed   ${signed ? count(signed, 'record') : 'no record'}`);
  for (const { name, fingerprint } of operators) say(`  operator ${visible(name)}, with the key ${fingerprint}`);
  for (const record of resets) say(`  reset    all operators were removed without a passphrase at record ${record}`);
}

function describe(log: string, intact: Intact, { anchor }: Options, claim?: Certificate): void {
  const { records, head, seals, unsealed, sealsChecked, unanchored, tornBytes } = intact;
  const checked = sealsChecked ? 'checked against the seed' : 'not checked without --seed';
  say(`intact: ${count(records, 'record')} in ${log}`);
  say(`  head     ${head}`);
  say(`  seals    ${seals ? `${seals}, ${checked}` : 'none: a rewritten chain would not show'}`);
  if (unsealed) say(`  unsealed the last ${count(unsealed, 'record')}`);
  say(
    unanchored === records
      ? '  anchored no: a cut tail would not show'
      : `  anchored through record ${records - unanchored}${anchor ? '' : ", but only by this machine's stored head"}`,
  );
  describeSignatures(intact.signatures);
  if (tornBytes)
    say(`  torn     ${count(tornBytes, 'byte')} of an unfinished last line, which the next start sets aside`);
  if (claim) say(`  report   ${claim.report} is the one certified in record ${claim.seq}`);
}
