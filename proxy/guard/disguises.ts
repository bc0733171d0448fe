/** Finds the places where text is written in another form, and says what each reads as. */
import { eachMatch, type Span } from './patterns.ts';
import { remembering } from './strings.ts';

export interface Disguise extends Span {
  reads: string;
  /** Whether each of its characters reads as one character, so that a place in `reads` is a place in the text. */
  isAligned?: boolean;
}

/** Cyrillic and Greek letters, and dashes, that pass for ASCII and that Unicode normalisation leaves alone. */
const LOOK_ALIKES = 'аеорсухіјѕԁһԛԝӏАВЕКМНОРСТХУІЈЅοινραυκΑΒΕΖΗΙΚΜΝΟΡΤΥΧıɡ‐‑−∕⁄';
const PASSES_FOR = 'aeopcyxijsdhqwlABEKMHOPCTXYIJSoivpaukABEZHIKMNOPTYXig---//';
const TAG_BLOCK = 0xe0000;

const foldCharacter = remembering((character) => {
  const tagged = (character.codePointAt(0) as number) - TAG_BLOCK;
  if (tagged >= 0x20 && tagged < 0x7f) return String.fromCharCode(tagged);
  const bare = character.normalize('NFKD').replace(/[\p{M}\p{Cf}\p{Default_Ignorable_Code_Point}]/gu, '');
  return (bare.length === 1 && PASSES_FOR[LOOK_ALIKES.indexOf(bare)]) || bare;
});

/** Chinese, Japanese and Korean letters disguise nothing. */
const UNUSUAL = /[\u0080-\u3000\u3164\ud800-\uffff]/;
/** This many characters that read as themselves end a stretch of those that do not. */
const STRETCH_GAP = 256;
const [PERCENT_SIGN, BACKSLASH_SIGN] = [0x25, 0x5c];

/** What each UTF-16 unit reads as, once it has been met: one unit, or `UNEVEN` for none, several or half a character. */
const UNITS = new Uint16Array(0x10000);
const UNEVEN = 0xffff;

function unitFor(code: number): number {
  const character = String.fromCharCode(code);
  const reads = UNUSUAL.test(character) ? foldCharacter(character) : character;
  UNITS[code] = reads.length === 1 && (code < 0xd800 || code > 0xdfff) ? reads.charCodeAt(0) : UNEVEN;
  return UNITS[code];
}

const unitAt = (units: Uint16Array, at: number) => UNITS[units[at] as number] || unitFor(units[at] as number);

/** The first unit from `start` on that does not read as itself. It is apart so that it compiles to a tight loop. */
function nextUnusual(units: Uint16Array, start: number): number {
  let at = start;
  while (at < units.length && unitAt(units, at) === units[at]) at++;
  return at;
}

/** Folds `units` in place from `start` on, and returns the end of the last one that changed. */
function foldStretch(units: Uint16Array, start: number): number {
  let end = start;
  for (let at = start; at < units.length && at - end < STRETCH_GAP; at++) {
    const written = units[at] as number;
    const unit = unitAt(units, at);
    if (unit === UNEVEN || written === PERCENT_SIGN || written === BACKSLASH_SIGN) break;
    // Half of all Russian letters change, so a branch here would be guessed wrong half the time.
    end += (at + 1 - end) & (-(unit ^ written) >> 31);
    units[at] = unit;
  }
  return end;
}

/** In Russian or German, most words have a letter that reads as another, so a whole stretch of them is one disguise. */
function unusualCharacters(text: string): Disguise[] {
  const found: Disguise[] = [];
  const bytes = Buffer.from(text, 'utf16le');
  const units = new Uint16Array(bytes.buffer, bytes.byteOffset, text.length);
  for (let start = nextUnusual(units, 0); start < units.length; ) {
    let end = start;
    if (unitAt(units, start) === UNEVEN) {
      while (end < units.length && unitAt(units, end) === UNEVEN) end++;
      const run = text.slice(start, end);
      const reads = Array.from(run, foldCharacter).join('');
      if (reads !== run) found.push({ start, end, reads });
    } else {
      end = foldStretch(units, start);
      found.push({ start, end, reads: bytes.toString('utf16le', 2 * start, 2 * end), isAligned: true });
    }
    start = nextUnusual(units, end);
  }
  return found;
}

const PERCENT = /(?:%[\da-fA-F]{2}){1,4096}/g;
const BACKSLASH = /(?:\\x[\da-fA-F]{2}|\\u[\da-fA-F]{4}){1,4096}/g;

const hexBytes = (text: string) => Buffer.from(text.replace(/%|\\[xu]/g, ''), 'hex').toString();
const unescaped = (text: string) =>
  text.replace(/\\[xu]([\da-f]+)/gi, (_escape, code) => String.fromCharCode(Number.parseInt(code, 16)));

/** The regex is quick where it soon finds something, and counting bytes where there is nothing to find. */
const isAscii = (text: string) =>
  !/[\u0080-\uffff]/.test(text.slice(0, 256)) && (text.length <= 256 || Buffer.byteLength(text) === text.length);

/** Invisible characters, look-alike forms, percent encoding and backslash escapes. */
export function disguisedCharacters(text: string): Disguise[] {
  const found = isAscii(text) ? [] : unusualCharacters(text);
  const collect = (regex: RegExp, read: (run: string) => string) =>
    eachMatch(regex, text, (run, { start, end }) => {
      const reads = read(run);
      if (reads !== run) found.push({ start, end, reads });
    });
  if (text.includes('%')) collect(PERCENT, hexBytes);
  if (text.includes('\\')) collect(BACKSLASH, unescaped);
  return found.sort((a, b) => a.start - b.start);
}

const SEXTETS = new Int8Array(128).fill(-1);
for (const [value, digit] of [...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'].entries()) {
  SEXTETS[digit.charCodeAt(0)] = value;
}
SEXTETS['-'.charCodeAt(0)] = 62;
SEXTETS['_'.charCodeAt(0)] = 63;

function sextetAt(text: string, index: number): number {
  const code = text.charCodeAt(index);
  return code < 128 ? (SEXTETS[code] as number) : -1;
}

const SHORTEST_BLOB = 20;
const SAMPLE = 16;
const WRAPPED_LINES = [60, 64, 76];

/** Runs of base64 or hex that hold text. */
export function disguisedBlobs(text: string): Disguise[] {
  const found: Disguise[] = [];
  // Looking backwards from where the shortest run would end skips most of ordinary text.
  for (let start = 0; start + SHORTEST_BLOB <= text.length; ) {
    let index = start + SHORTEST_BLOB - 1;
    while (index >= start && sextetAt(text, index) >= 0) index--;
    if (index >= start) {
      start = index + 1;
      continue;
    }
    let end = endOfRun(text, start);
    const reads = readHex(text, start, end) ?? readBase64(text, start, end);
    while (text[end] === '=') end++;
    if (reads) found.push({ start, end, reads });
    start = end;
  }
  return found;
}

function endOfRun(text: string, start: number): number {
  for (let line = start, end = start; ; line = end) {
    while (end < text.length && sextetAt(text, end) >= 0) end++;
    if (!WRAPPED_LINES.includes(end - line)) return end;
    const next = end + (text[end] === '\r' ? 2 : 1);
    if (text[next - 1] !== '\n' || sextetAt(text, next) < 0) return end;
    end = next;
  }
}

const HEX_TEXT = /(?:0x)?((?:[2-7][\da-f]|0[9ad]|e[3-9](?:[89ab][\da-f]){2}){9})/iy;

function readHex(text: string, start: number, end: number): string | undefined {
  HEX_TEXT.lastIndex = start;
  if (!HEX_TEXT.test(text)) return undefined;
  return Buffer.from(text.slice(start, end).replace(/^0x|\s/gi, ''), 'hex').toString();
}

/** A run may begin with something else, such as a URL's path, so every alignment is sampled all along it. */
function readBase64(text: string, start: number, end: number): string | undefined {
  for (let group = start; group + SAMPLE <= end; group += SAMPLE) {
    for (let at = group; at < group + 4 && at + SAMPLE <= end; at++) {
      if (!holdsText(text, at)) continue;
      const before = text.slice(start, at).replace(/\s/g, '');
      const after = Buffer.from(text.slice(at, end), 'base64');
      return Buffer.concat([Buffer.from(before.slice(before.length % 4), 'base64'), after]).toString();
    }
  }
  return undefined;
}

const isPrintable = (byte: number) => (byte >= 32 && byte < 127) || byte === 10 || byte === 13 || byte === 9;
/** The leading bits of three bytes of Chinese text, in each rotation. */
const CHINESE_BYTES = [
  [0xf0c0c0, 0xe08080],
  [0xc0f0c0, 0x80e080],
  [0xc0c0f0, 0x8080e0],
] as const;

function holdsText(text: string, start: number): boolean {
  for (let at = start; at < start + SAMPLE; at += 4) {
    let bits = 0;
    for (let index = at; index < at + 4; index++) bits = (bits << 6) | sextetAt(text, index);
    if (isPrintable(bits >> 16) && isPrintable((bits >> 8) & 255) && isPrintable(bits & 255)) continue;
    if (!CHINESE_BYTES.some(([mask, leading]) => (bits & mask) === leading)) return false;
  }
  return true;
}
