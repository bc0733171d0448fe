/** Operators' signatures. One covers its whole record, and through `prev_hash` every record before it. */
import { createPublicKey, hash, type KeyObject, sign, verify } from 'node:crypto';
import type { AuditRecord, Signatures, Signer } from '../contract/records.ts';
import { canonicalOf } from './chain.ts';

const DOMAIN = 'interlock signature 1\n';

/** Each operator's public key, in base64url, by name. */
export type PublicKeys = Record<string, string>;

export const fingerprintOf = (publicKey: string): string => hash('sha256', publicKey).slice(0, 16);

export const signerWith =
  (key: KeyObject): Signer =>
  (canonical) =>
    sign(null, Buffer.from(DOMAIN + canonical), key).toString('base64url');

/** Follows who the operators are through a log, and checks each record against those of its time. */
export class SignatureCheck {
  private signed = 0;
  private readonly resets: number[] = [];
  private operators: PublicKeys = {};
  private keys = new Map<string, KeyObject>();

  /** What is wrong with the record, if anything. */
  check(record: AuditRecord): string | undefined {
    const wasNamed = this.keys.size > 0;
    const problem = record.signature === undefined ? undefined : this.problemWithSignature(record);
    const changed = record.operators !== undefined && this.follow(record.operators);
    if (record.event === 'operators_reset' && this.keys.size === 0) this.resets.push(record.seq);
    else if (record.signature !== undefined || !wasNamed) return problem;
    else if (changed) return 'it changes the operators, and none of them has signed it';
    else if (record.decision === 'approved') return 'it is an approval that no operator has signed';
    return problem;
  }

  summary(): Signatures {
    const operators = Object.entries(this.operators).map(([name, key]) => ({ name, fingerprint: fingerprintOf(key) }));
    return { signed: this.signed, operators, resets: [...this.resets] };
  }

  private problemWithSignature({ signature = '', ...record }: AuditRecord): string | undefined {
    const name = record.approver?.replace(/ via \w+$/, '') ?? '';
    const key = this.keys.get(name);
    if (!key) return `it is signed as ${name}, who is not an operator here`;
    if (!verify(null, Buffer.from(DOMAIN + canonicalOf(record)), key, Buffer.from(signature, 'base64url')))
      return `the signature of ${name} does not hold: it, or a record before it, was rewritten`;
    this.signed++;
    return undefined;
  }

  /** Returns whether they differ from those before. A list that cannot be read leaves them as they are. */
  private follow(json: string): boolean {
    if (json === JSON.stringify(this.operators)) return false;
    try {
      const operators: PublicKeys = JSON.parse(json);
      const keyOf = (x: string) => createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x }, format: 'jwk' });
      this.keys = new Map(Object.entries(operators).map(([name, x]) => [name, keyOf(x)]));
      this.operators = operators;
    } catch {}
    return true;
  }
}
