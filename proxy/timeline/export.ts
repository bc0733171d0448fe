/** Rows as CSV and as JSONL, for the console and the command line alike. */
import { stringify } from 'csv-stringify/sync';
import type { TimelineRow } from '../contract/records.ts';
import { argumentsAreCut, factsOf } from '../contract/row-facts.ts';
import { visible } from '../contract/visible.ts';
import { type Breaks, faultIn, type LogRow, ownLines, type RowLine, readLine } from './rows.ts';

const COLUMNS = `seq ts client server tool event decision approver signed outcome reason tampered detail duration_ms
  rule_id rule_line flags arguments arguments_cut result call_id arguments_digest result_digest policy_digest pin
  plan_digest sha256 records hash client_number`.split(/\s+/);

/** The byte order mark is what tells Excel that this is UTF-8. */
export const CSV_HEADER = `\ufeff${COLUMNS.join(',')}\r\n`;

function cellsOf(row: TimelineRow) {
  const { first, response, decision, approver, signed, outcome, reason, flags } = factsOf(row);
  const cells: Record<string, string | number | undefined> = {
    event: first.call_id === undefined ? (first.event ?? first.phase) : undefined,
    decision,
    approver,
    signed: signed ? 'yes' : undefined,
    outcome,
    reason,
    tampered: row.broken,
    duration_ms: response?.duration_ms,
    flags: flags.join(','),
    arguments_cut: argumentsAreCut(first) ? 'yes' : undefined,
    result: response?.result,
    result_digest: response?.result_digest,
    records: row.records.map(({ seq }) => seq).join(' '),
  };
  return COLUMNS.map((name) => (name in cells ? cells[name] : first[name as keyof typeof first]));
}

/** One line a row. Every text is quoted, and one that a spreadsheet would run as a formula gets a leading apostrophe. */
export const csvOf = (rows: TimelineRow[]): string =>
  stringify(rows.map(cellsOf), {
    record_delimiter: 'windows',
    quoted_string: true,
    escape_formulas: true,
    cast: { string: (text) => visible(text).replaceAll('\n', '\\n') },
  });

/** A row's lines as the log has them, with the parts of long arguments. A line that fails its check is announced. */
export function* jsonLinesOf(
  log: string,
  row: LogRow,
  breaks: Breaks,
  wanted = (_line: RowLine) => true,
): Generator<string> {
  const own = new Map(ownLines(row).map((line) => [line.place, line]));
  for (const place of [...own.keys(), ...row.parts].sort(([a], [b]) => a - b)) {
    const line = own.get(place) ?? readLine(log, place);
    const tampered = faultIn(line, breaks);
    if (tampered) yield JSON.stringify({ tampered });
    if (tampered || wanted(line)) yield line.text;
  }
}
