/** macOS refuses it, without asking, to a host that was started beneath a client. */
const LOCAL_NETWORK =
  'macOS may be refusing the local network: quit your AI clients, open Interlock first, and allow it under Privacy & Security, Local Network';

/** A failed fetch says why in its cause, and a failed connection to several addresses only in its code. */
export function causeOf(error: Error, platform: string = process.platform): string {
  const { message, code } = (error.cause ?? error) as NodeJS.ErrnoException;
  const cause = message || String(code);
  return platform === 'darwin' && `${cause} ${code}`.includes('EHOSTUNREACH') ? `${cause}. ${LOCAL_NETWORK}` : cause;
}

/** An error that a driver's usual advice does not fit. A string field survives the way from another process. */
export const advised = (cause: string, advice: string): Error => Object.assign(new Error(cause), { advice });

export const adviceIn = (error: unknown): string | undefined => (error as { advice?: string }).advice;
