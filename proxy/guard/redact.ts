import type { JsonObject } from '../contract/rpc.ts';
import { cutOut, marker } from './cut.ts';
import { isLabelledPassword, isPassword, namesPassword, PASSWORD } from './passwords.ts';
import type { Finding } from './patterns.ts';
import { isOrdinary } from './personal.ts';
import { scan } from './scan.ts';
import { isNamedCredential } from './secrets.ts';
import { mapStrings, remembering, type Visitor } from './strings.ts';

/** The base64 of an image, a sound or a binary resource. */
function isMedia(text: string, key: string, holder: JsonObject = {}): boolean {
  const isBlock =
    key === 'data' ? holder.type === 'image' || holder.type === 'audio' : key === 'blob' && 'uri' in holder;
  return isBlock && /^[A-Za-z\d+/=\r\n]*$/.test(text.slice(0, 256));
}

const TEXT_TYPE = /^text\/|[/+-](?:json|xml|yaml|toml|javascript|sh|pem-file)\b/i;

const isTextFile = (key: string, holder?: JsonObject) => key === 'blob' && TEXT_TYPE.test(String(holder?.mimeType));

export const passesUnread = (text: string, key: string, holder?: JsonObject): boolean =>
  isMedia(text, key, holder) && !isTextFile(key, holder);

/** Spares media. A text file that travels as a resource's base64 is edited as text, and stays base64. */
export const sparingMedia =
  (edit: Visitor['text']): Visitor['text'] =>
  (text, key, holder) => {
    if (!isMedia(text, key, holder)) return edit(text, key, holder);
    if (!isTextFile(key, holder)) return text;
    const file = Buffer.from(text, 'base64').toString();
    const edited = edit(file, key, holder);
    return edited === file ? text : Buffer.from(edited).toString('base64');
  };

const scanShort = remembering(scan);
const isPasswordKey = remembering(namesPassword);

function findingsIn(text: string, key: string, holder?: JsonObject, isNumber = false): Finding[] {
  if (isNamedCredential(key, text)) return [{ family: 'secret', kind: 'credential', start: 0, end: text.length }];
  let findings = scan(text);
  if (findings.length && /^\d+$/.test(text)) findings = findings.filter(({ kind }) => !isOrdinary(kind, key, isNumber));
  const isWholly = isPasswordKey(key) ? isPassword(text) : isLabelledPassword(text, key, holder);
  return isWholly ? [...findings, { family: 'personal', kind: PASSWORD, start: 0, end: text.length }] : findings;
}

/** Card and identity numbers have at least fifteen digits. */
const mayBePersonal = (number: number | string, key: string, holder?: JsonObject) =>
  typeof number === 'string'
    ? /^\d+$/.test(number)
    : number >= 1000 &&
      Number.isInteger(number) &&
      (number >= 1e14 || isPasswordKey(key) || isLabelledPassword(`${number}`, key, holder));

export const isConfidential = ({ family }: Finding): boolean => family === 'secret' || family === 'personal';

/** Shows `removes` each finding in a value's strings, numbers and keys, and cuts out those that it says yes to. */
export function redact<Value>(
  value: Value,
  removes: (finding: Finding, key: string, text: string) => boolean,
  { spareMedia = true, tooDeep }: { spareMedia?: boolean } & Pick<Visitor, 'tooDeep'> = {},
): Value {
  const unwanted = (text: string, findings: Finding[], key: string) =>
    findings.length ? findings.filter((finding) => removes(finding, key, text)) : findings;
  const edit = (text: string, key: string, holder?: JsonObject) =>
    cutOut(text, unwanted(text, findingsIn(text, key, holder), key));
  return mapStrings(value, {
    text: spareMedia ? sparingMedia(edit) : edit,
    key: (key) => cutOut(key, unwanted(key, scanShort(key), '')),
    number(number, key, holder) {
      if (!mayBePersonal(number, key, holder)) return number;
      const [found] = unwanted(`${number}`, findingsIn(`${number}`, key, holder, true), key);
      return found ? marker(found.kind) : number;
    },
    tooDeep,
  });
}
