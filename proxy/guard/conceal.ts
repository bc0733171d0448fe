/** The secrets in a call's arguments: kept from the log and the card, and objected to. */
import type { JsonObject } from '../contract/rpc.ts';
import type { Objection } from './arguments.ts';
import { marker } from './cut.ts';
import { purposeOf } from './parameters.ts';
import { isPasswordField, namesPassword, PASSWORD } from './passwords.ts';
import type { Finding } from './patterns.ts';
import { isConfidential, redact } from './redact.ts';
import { looksGenerated } from './secrets.ts';
import { mapStrings } from './strings.ts';

export interface SecretObjection extends Objection {
  /** What the card hides may be code, so no exception lets it pass. */
  hidesCode: boolean;
}

/** What only poses as a password must not hide a command, an operand, a path or a host from the operator. */
function mayAct({ start, end, isCell }: Finding, key: string, text: string): boolean {
  if (namesPassword(key)) return false;
  const purpose = purposeOf(key);
  if (isCell && purpose !== 'command' && purpose !== 'query')
    return /[;|`<>]|\$[({]|&.*[\s/]/.test(text.slice(start, end));
  const isOwnWord = purpose === 'command' && /\s/.test(text.slice(start - 2, start));
  return isOwnWord || (purpose === 'document' ? /[;&|`$<>(]/ : /[\s;&|`$<>(./\\@]/).test(text.slice(start, end));
}

/** This machine, a container's name, or a name that is kept for tests. */
const LOCAL_HOST = /^@(?:127(?:\.\d{1,3}){3}|\[::1\]|[a-z][\w-]*|[\w.-]+\.(?:test|localhost))(?::\d+)?(?:[/\s"'?]|$)/i;
/** The card hides it, so it must be nothing that could run. */
const INERT = /^[\w!#*+.,=^~-]{1,64}$/;

/** Whether it may well be made up for development. A provider's key has a shape, and is always taken for real. */
function mayBeThrowaway({ kind, start, end }: Finding, text: string): boolean {
  const value = text.slice(start, end);
  if (!INERT.test(value)) return false;
  if (kind === 'url_password') return LOCAL_HOST.test(text.slice(end, end + 300));
  if (kind === 'credential') return !looksGenerated(value);
  return kind === 'stripe_key' && /^[sr]k_test_/.test(value);
}

/** The arguments as the log and the card may show them, and an objection to each secret that they carry. */
export function concealArguments(args: JsonObject, mayDoubt: (value: string) => boolean = () => false) {
  const objections: SecretObjection[] = [];
  const redacted = redact(
    args,
    (finding, key, text) => {
      const { family, kind, start, end } = finding;
      if (family === 'secret') {
        const value = text.slice(start, end);
        const unsure = mayBeThrowaway(finding, text) && mayDoubt(value);
        const problem = unsure
          ? `holds what may be a real secret (${kind})`
          : `holds a secret (${kind}), which may not leave. Refer to it by name instead`;
        const hidesCode = /^(?:command|operands|query)$/.test(purposeOf(key)) && /[\s;&|`$<>(]/.test(value);
        objections.push({ guard: 'secret', problem, key, unsure, mark: marker(kind), hidesCode });
      }
      return isConfidential(finding) && !(kind === PASSWORD && mayAct(finding, key, text));
    },
    { spareMedia: false },
  );
  const shown = mapStrings(redacted, {
    text: (text, key, holder) =>
      text && (purposeOf(key) === 'password' || isPasswordField(text, key, holder)) ? marker(PASSWORD) : text,
    // Whoever reads a card or the log would round it.
    exact: (digits) => digits,
  });
  return { shown, objections };
}
