/** Finds the cells of a column by its header, in CSV, TSV and tables drawn with bars, also inside a JSON string. */
import type { Span } from './patterns.ts';

interface Dialect {
  newline: string;
  delimiter: string;
  quote: string;
}

const LONGEST_HEADER = 4096;
const LINE_END = /\n|\\n/;
const DELIMITER = /[,;|\t]|\\t/;
const LAST_DELIMITER = /([,;|\t]|\\t)[^,;|\t]*$/;
/** The line under a header, or around a table. */
const RULE = /^[ |+:]*[-=]{2}[-= |+:]*(?:\r|\\r)?$/;
const CODE = /[={}<>[\]]|\w\(|\/\/|^[^(]*\)/;

/** A regex for `cellsUnder`: one of these words, where a cell ends. */
export const headerEnding = (words: string): RegExp =>
  new RegExp(String.raw`(?:${words})(?=[*\x60]{0,2}(?:\\?")? {0,64}(?:[,;|\t\r\n]|\\[trn]))`, 'gi');

/** The cells under each header that `ending` finds and `isWanted` agrees with. */
export function cellsUnder(text: string, ending: RegExp, isWanted: (header: string) => boolean): Span[] {
  const cells: Span[] = [];
  ending.lastIndex = 0;
  while (ending.test(text)) ending.lastIndex = readTable(text, ending.lastIndex, isWanted, cells);
  return cells;
}

/** Takes the line at `at` for a header, adds the wanted cells below it, and returns where to look for the next. */
function readTable(text: string, at: number, isWanted: (header: string) => boolean, cells: Span[]): number {
  const ahead = text.slice(at, at + LONGEST_HEADER);
  const lineEnd = LINE_END.exec(ahead);
  if (!lineEnd) return at + ahead.length;
  const [newline] = lineEnd;
  const headerEnd = at + lineEnd.index;
  const behind = text.slice(Math.max(at - 2 * LONGEST_HEADER, 0), at);
  // In a JSON string, a table may begin at the opening quote.
  const lead = newline === '\n' ? behind : behind.slice(lastBareQuote(behind) + 1);
  const lineStart = lead.lastIndexOf(newline);
  const start = lastLine(lead, newline);
  const delimiter = DELIMITER.exec(ahead.slice(0, lineEnd.index))?.[0] ?? LAST_DELIMITER.exec(start)?.[1];
  if (!delimiter) return headerEnd;

  const dialect = { newline, delimiter, quote: newline === '\n' ? '"' : '\\"' };
  const line = text.slice(at - start.length, headerEnd);
  const headers = rowAt(line, 0, dialect).cells.map(({ start, end }) => line.slice(start, end).replace(/[*`]/g, ''));
  const above = lineStart < 0 ? '' : lastLine(lead.slice(0, lineStart), newline);
  const isFirstRow = rowAt(above, 0, dialect).cells.length !== headers.length;
  const columns = headers.flatMap((header, column) => (isWanted(header) ? column : []));
  if (!isFirstRow || columns.length === 0 || !looksLikeHeader(line, headers, delimiter)) return headerEnd;

  let end = headerEnd;
  for (let rows = 0; text.startsWith(newline, end); ) {
    const row = rowAt(text, end + newline.length, dialect);
    if (!RULE.test(text.slice(end + newline.length, row.end))) {
      const fits = rows++ === 0 ? row.cells.length === headers.length : row.cells.length > 1;
      // The row may be the next table's header. A long one is not read again, which keeps the pass linear.
      if (!fits) return row.end - end > LONGEST_HEADER ? row.end : end;
      for (const cell of columns.flatMap((column) => row.cells[column] ?? [])) cells.push(cell);
    }
    end = row.end;
  }
  return end;
}

function lastLine(text: string, newline: string): string {
  const at = text.lastIndexOf(newline);
  return at < 0 ? text : text.slice(at + newline.length);
}

function lastBareQuote(text: string): number {
  let at = text.lastIndexOf('"');
  while (at > 0 && text[at - 1] === '\\') at = text.lastIndexOf('"', at - 1);
  return at;
}

/** A list of parameters or a sentence has commas too. */
function looksLikeHeader(line: string, headers: string[], delimiter: string): boolean {
  if (headers.some((header) => header.length > 64 || CODE.test(header))) return false;
  if (delimiter !== ',' && delimiter !== ';') return headers.filter(Boolean).length > 1;
  const isSpaced = line.includes(`${delimiter} `);
  return (
    headers.at(-1) !== '' && !(isSpaced && (/^\s/.test(line) || headers.some((header) => header.split(' ').length > 2)))
  );
}

/** A row's cells without their padding and quotes, and where it ends. */
function rowAt(text: string, from: number, { newline, delimiter, quote }: Dialect): { cells: Span[]; end: number } {
  const cells: Span[] = [];
  const isEscaped = newline !== '\n';
  const step = (at: number) => (isEscaped && text[at] === '\\' ? 2 : 1);
  const endsText = (at: number) => at >= text.length || (isEscaped && text[at] === '"');
  for (let at = from; ; at += delimiter.length) {
    while (text[at] === ' ') at++;
    let quoted: Span | undefined;
    if (delimiter !== '|' && text.startsWith(quote, at)) {
      at += quote.length;
      const start = at;
      while (!endsText(at) && (!text.startsWith(quote, at) || text.startsWith(quote + quote, at)))
        at += text.startsWith(quote, at) ? 2 * quote.length : step(at);
      quoted = { start, end: at };
    }
    const start = at;
    while (!endsText(at) && !text.startsWith(delimiter, at) && !text.startsWith(newline, at))
      at += delimiter === '|' && text.startsWith('\\|', at) ? 2 : step(at);
    let end = isEscaped && text.endsWith('\\r', at) ? at - 2 : at;
    while (end > start && (text[end - 1] === ' ' || text[end - 1] === '\r')) end--;
    cells.push(quoted ?? { start, end });
    if (!text.startsWith(delimiter, at)) return { cells, end: at };
  }
}
