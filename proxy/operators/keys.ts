/** An operator's Ed25519 key, stored under a key that scrypt derives from their passphrase. */
import {
  createCipheriv,
  createDecipheriv,
  createPrivateKey,
  generateKeyPairSync,
  type KeyObject,
  randomBytes,
  scrypt,
} from 'node:crypto';

/** 64 MB, and about a third of a second. */
const COST = { N: 2 ** 16, r: 8, p: 2 };
const MAX_MEMORY = 256 * 2 ** 20;
const CIPHER = 'aes-256-gcm';

/** Bytes are in base64url. */
export interface LockedKey {
  publicKey: string;
  cost: typeof COST;
  salt: string;
  iv: string;
  encrypted: string;
  tag: string;
}

const bytes = (text: string) => Buffer.from(text, 'base64url');

/** One passphrase has one spelling, whichever keyboard typed its accents. */
const derive = (passphrase: string, salt: Buffer, cost: typeof COST) =>
  new Promise<Buffer>((resolve, reject) =>
    scrypt(passphrase.normalize('NFKC'), salt, 32, { ...cost, maxmem: MAX_MEMORY }, (error, key) =>
      error ? reject(error) : resolve(key),
    ),
  );

export async function createKey(passphrase: string): Promise<{ locked: LockedKey; key: KeyObject }> {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const [salt, iv] = [randomBytes(16), randomBytes(12)];
  const cipher = createCipheriv(CIPHER, await derive(passphrase, salt, COST), iv);
  const encrypted = Buffer.concat([cipher.update(privateKey.export({ type: 'pkcs8', format: 'der' })), cipher.final()]);
  const locked = {
    publicKey: publicKey.export({ format: 'jwk' }).x as string,
    cost: COST,
    salt: salt.toString('base64url'),
    iv: iv.toString('base64url'),
    encrypted: encrypted.toString('base64url'),
    tag: cipher.getAuthTag().toString('base64url'),
  };
  return { locked, key: privateKey };
}

/** Nothing, if the passphrase is wrong. */
export async function unlockKey(locked: LockedKey, passphrase: string): Promise<KeyObject | undefined> {
  const secret = await derive(passphrase, bytes(locked.salt), locked.cost);
  const decipher = createDecipheriv(CIPHER, secret, bytes(locked.iv)).setAuthTag(bytes(locked.tag));
  try {
    const key = Buffer.concat([decipher.update(bytes(locked.encrypted)), decipher.final()]);
    return createPrivateKey({ key, type: 'pkcs8', format: 'der' });
  } catch {
    return undefined;
  }
}
