/** A report as people read it, in a terminal or a browser. All of its strings are plain text. */
import type { Page, Section, TableCell } from '../contract/assurance.ts';
import { DRAWING_BOX, type Drawing } from '../contract/drawing.ts';
import { visible } from '../contract/visible.ts';
import { IMPLEMENTATION } from '../revisions/protocol.ts';

export const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? '' : 's'}`;

const MAX_PADDED = 72;

function plain(cell: TableCell): string {
  if (typeof cell === 'string') return cell;
  return 'badge' in cell ? cell.badge : [cell.code, cell.text].filter(Boolean).join('  ');
}

function tableText({ heading, columns, rows }: Section): string {
  // A line break in a name must not be able to forge a row.
  const lines = rows.map((row) => row.map((cell) => plain(cell).replace(/\s*\n\s*/g, ' / ')));
  const widths = columns.map((_, at) =>
    lines.reduce((most, line) => Math.max(most, Math.min(line[at]?.length ?? 0, MAX_PADDED)), 0),
  );
  const padded = lines.map((line) => `  ${line.map((text, at) => text.padEnd(widths[at] ?? 0)).join('  ')}`.trimEnd());
  return [heading, ...padded].join('\n');
}

export const textOf = ({ sections, verdict }: Page): string =>
  [...sections.filter(({ rows }) => rows.length).map(tableText), verdict.text].join('\n\n');

const escaped = (text: string) => visible(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
const element = (tag: string, text: string | undefined) => (text ? `<${tag}>${escaped(text)}</${tag}>` : '');
const each = <Item>(items: Item[], html: (item: Item) => string) => items.map(html).join('');

function cellHtml(cell: TableCell): string {
  if (typeof cell === 'string') return escaped(cell);
  if ('badge' in cell) return `<span class="badge ${cell.tone}">${escaped(cell.badge)}</span>`;
  return element('code', cell.code) + element('div', cell.text) + element('small', cell.note);
}

function drawingHtml({ title, parts }: Drawing): string {
  const part = ({ tag, kind, at, text = '' }: Drawing['parts'][number]) =>
    `<${tag} class="${kind}"${each(Object.entries(at), ([name, value]) => ` ${name}="${value}"`)}>${escaped(text)}</${tag}>`;
  return `<svg viewBox="${DRAWING_BOX}" role="img" aria-label="${escaped(title)}">${each(parts, part)}</svg>`;
}

function sectionHtml({ heading, intro, drawings = [], columns, rows }: Section): string {
  if (rows.length === 0) return '';
  const head = each(columns, (column) => `<th scope="col">${escaped(column)}</th>`);
  const body = each(rows, (row) => `<tr>${each(row, (cell) => `<td>${cellHtml(cell)}</td>`)}</tr>\n`);
  return `<section>${element('h2', heading)}${element('p', intro)}${each(drawings, drawingHtml)}<table><thead><tr>${head}</tr></thead><tbody>\n${body}</tbody></table></section>\n`;
}

const STYLE = `
:root { color-scheme: light dark; --page: #fff; --text: #1b2027; --muted: #58626e; --line: #dde1e6; --wash: #f4f6f8;
  --good: #17663a; --warn: #855400; --bad: #b3211d; }
@media screen and (prefers-color-scheme: dark) { :root { --page: #121519; --text: #e7eaee; --muted: #9ba5b1;
  --line: #2e343c; --wash: #191d22; --good: #6fd39a; --warn: #f0b13c; --bad: #ff7b72; } }
body { max-width: 68rem; margin: 0 auto; padding: 2.5rem 1.5rem; font: 14px/1.5 system-ui, sans-serif;
  color: var(--text); background: var(--page); }
h1 { margin: 0 0 1rem; font-size: 1.7rem; } h2 { margin: 2.2rem 0 .4rem; font-size: 1.1rem; break-after: avoid; }
section > p, footer, small, dt, th { color: var(--muted); } section > p { margin: 0 0 .5rem; }
.good { color: var(--good); } .warn { color: var(--warn); } .bad { color: var(--bad); }
.verdict { margin: 0; padding: .8rem 1rem; border-left: 4px solid; background: var(--wash); font-size: 1.1rem; font-weight: 600; }
.figures { display: flex; flex-wrap: wrap; gap: .5rem 2.5rem; margin: 1.4rem 0; } dd { margin: 0; }
.figures dd { font-size: 1.7rem; font-weight: 600; line-height: 1.2; }
.facts { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1.5rem; }
table { width: 100%; border-collapse: collapse; } tr { break-inside: avoid; }
th, td { padding: .45rem 1rem .45rem 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th { font-size: 12px; font-weight: 600; } td { white-space: pre-line; min-width: 6.5rem; } td, dd { overflow-wrap: anywhere; }
code, small { display: block; font: 12px/1.7 ui-monospace, monospace; }
.badge { padding: .05rem .55rem; border: 1px solid; border-radius: 1rem; font-size: 12px; font-weight: 600; white-space: nowrap; }
svg { width: min(26rem, 48%); margin-right: 1%; font-size: 11px; background: var(--wash); fill: var(--muted); }
.fixture-box { stroke: var(--muted); fill-opacity: .15; } .zone-box { stroke: var(--bad); fill: var(--bad); fill-opacity: .18; }
.workspace-box { stroke: #3b8fe6; stroke-dasharray: 5 3; fill: none; } .bar { stroke: var(--muted); stroke-width: 2; }
.label, .base { font-weight: 700; text-anchor: middle; fill: var(--text); }
.badge.plain { color: var(--muted); } footer { margin-top: 2.5rem; }`;

/** One file, which runs no script and loads nothing. */
export function htmlOf({ title, verdict, figures, facts, sections, limits }: Page): string {
  const made: Page['facts'] = [['Made', `${new Date().toISOString()} by Interlock ${IMPLEMENTATION.version}`]];
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
${element('title', title)}
<style>${STYLE}</style>
</head>
<body>
<main>
${element('h1', title)}
<p class="verdict ${verdict.tone}">${escaped(verdict.text)}</p>
<dl class="figures">${each(figures, ([label, number]) => `<div>${element('dt', label)}<dd>${number}</dd></div>`)}</dl>
<dl class="facts">${each([...facts, ...made], ([label, value]) => element('dt', label) + element('dd', value))}</dl>
${each(sections, sectionHtml)}</main>
${element('footer', limits)}
</body>
</html>
`;
}
