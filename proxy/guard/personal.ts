/** Card numbers, identity numbers and e-mail addresses. */
import isLuhnNumber from 'validator/lib/isLuhnNumber.js';
import { eachMatch, type Finding } from './patterns.ts';
import { cellsUnder, headerEnding } from './tables.ts';

/** Spelt out, because the engine can then skip through text that has no digits. */
const DIGIT_RUN = /\d\d\d[\d -][\d -][\d -][\d -][\d -][\d -][\d -]\d[\d -]*/g;

/** A whole number: no part of a word, a decimal fraction, an identifier or a longer list of groups. */
const alone = (shape: RegExp) =>
  new RegExp(String.raw`(?:(?<![\w.+/-]|\d{3} )|(?<=\\[nrt]))(?:${shape.source})(?![\w-]|\.\d| \d{4})`, 'y');

const CARD_ISSUER = /^(?:(?:4\d{3}|5[1-5]\d\d|2[3-6]\d\d|222\d|6011|6[25]\d\d|35[2-8]\d)\d{12}|3[47]\d{13}|62\d{17})$/;

function isCard(found: string): boolean {
  const digits = found.replace(/\D/g, '');
  return CARD_ISSUER.test(digits) && isLuhnNumber(digits);
}

/** ISO 7064 MOD 11-2. */
const hasResidentChecksum = (id: string) =>
  [...id].reduce((sum, digit) => (sum * 2 + (/x/i.test(digit) ? 10 : Number(digit))) % 11, 0) === 1;

const NUMBERS = [
  {
    kind: 'card_number',
    regex: alone(/[2-6]\d{14,18}|\d{4}([ -])\d{4}\1\d{4}\1\d{4}(?:\1\d{3}(?<=62.{21}))?|\d{4}[ -]\d{6}[ -]\d{5}/),
    accept: isCard,
  },
  { kind: 'identity_number', regex: alone(/(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}/), accept: () => true },
  {
    kind: 'identity_number',
    regex: alone(/[1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])\d{3}[\dXx]/),
    accept: hasResidentChecksum,
  },
];

const PERSONAL_NAME = /card|(?:^|[_-])(?:pan|cc)|payment|identity|resident|citizen|national|^number$/i;
const NUMBERED =
  '(?:order|invoice|tracking|serial|ticket|transaction|shipment|reference)(?:[_ -]?(?:id|no|num|number|#))?';
const OTHER_WORD = `time|timestamp|seed|nonce|hash|cursor|inode|offset|uid|sku|barcode|${NUMBERED}`;
const OTHER_NAME = new RegExp(`(?:(?:^|[_ .-])(?:ids?|ts|at|us|ns|ref)|${OTHER_WORD})$`, 'i');
const OTHER_COLUMN_ENDING = headerEnding(`ids?|ts|at|us|ns|ref|${OTHER_WORD}`);
const namesOther = (name: string) => OTHER_NAME.test(name.replace(/([a-z])([A-Z])/g, '$1_$2'));

/**
 * One random 16-digit number in fifty passes for a card's, so its name must agree. Card and identity numbers are
 * kept as text, and a JSON number counts only where its name says that it is one.
 */
export const isOrdinary = (kind: string, name: string, isJsonNumber: boolean): boolean =>
  (kind === 'card_number' && namesOther(name)) || (isJsonNumber && !PERSONAL_NAME.test(name));

/** What stands before a value, or before a list's first item: a name, and the quotes around each. */
const LEAD = /(?:(\w{1,64})(\\*")?'?[ \t]?[:=][ \t]?\[?|^\[)\s*(\\*["'])?$/;
const BETWEEN_ITEMS = /^\\*"?,(?:\s|\\n){0,40}\\*"?$/;

function isOrdinaryAt(text: string, start: number, kind: string): boolean {
  const lead = LEAD.exec(text.slice(Math.max(start - 128, 0), start));
  if (!lead) return false;
  const [, name = '', nameQuote, valueQuote] = lead;
  return isOrdinary(kind, name, !valueQuote && (!name || nameQuote !== undefined));
}

const EMAIL = /(?<=([\w.+-]{1,64}))@(?:[A-Za-z\d-]{1,63}\.){1,8}[A-Za-z]{2,24}(?![\w-])/y;

export function findPersonal(text: string, findings: Finding[]): void {
  let [listStart, lastEnd] = [0, Number.NEGATIVE_INFINITY];
  let idCells: Set<number> | undefined;
  const isInIdColumn = (start: number) => {
    idCells ??= new Set(cellsUnder(text, OTHER_COLUMN_ENDING, namesOther).map((cell) => cell.start));
    return idCells.has(start);
  };
  eachMatch(DIGIT_RUN, text, (_run, run) => {
    if (run.start - lastEnd > 64 || !BETWEEN_ITEMS.test(text.slice(lastEnd, run.start))) listStart = run.start;
    lastEnd = run.end;
    for (let start = run.start; start < run.end; start++) {
      if (start > run.start && text[start - 1] !== ' ') continue;
      for (const { kind, regex, accept } of NUMBERS) {
        regex.lastIndex = start;
        const found = regex.exec(text)?.[0];
        if (!found || !accept(found) || (!/[ -]/.test(found) && isOrdinaryAt(text, listStart, kind))) continue;
        if (kind === 'card_number' && isInIdColumn(start)) continue;
        findings.push({ family: 'personal', kind, start, end: regex.lastIndex });
      }
    }
  });
  for (let at = text.indexOf('@'); at >= 0; at = text.indexOf('@', at + 1)) {
    EMAIL.lastIndex = at;
    const name = EMAIL.exec(text)?.[1];
    if (!name) continue;
    const start = at - name.length;
    const afterEscape = text[start - 1] === '\\';
    findings.push({ family: 'email', kind: 'email', start: start + Number(afterEscape), end: EMAIL.lastIndex });
  }
}
