/** A failed fetch says why in its cause, and a failed connection to several addresses only in its code. */
export function causeOf(error: Error): string {
  const { message, code } = (error.cause ?? error) as NodeJS.ErrnoException;
  return message || String(code);
}
