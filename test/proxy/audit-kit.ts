import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AuditLog } from '../../proxy/audit/log.ts';
import { CallAudit } from '../../proxy/relay/call-audit.ts';

/** The chain rule as the docs state it, sharing no code with the product. */
function canonical(record) {
  const text = (value) =>
    JSON.stringify(value)
      .split('')
      .map((unit) => (unit > '~' ? `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}` : unit))
      .join('');
  const members = Object.keys(record)
    .sort()
    .map((key) => {
      if (typeof record[key] !== 'string' && !Number.isInteger(record[key])) throw new Error(`${key} is no integer`);
      return `${text(key)}:${text(record[key])}`;
    });
  return `{${members.join(',')}}`;
}

const digestOf = (record) =>
  createHash('sha256')
    .update(record.prev_hash + canonical(record))
    .digest('hex');

/** The number of the first record that breaks the rule, or 0. */
export function firstBreak(records) {
  let previous = '0'.repeat(64);
  for (const [index, { hash, ...record }] of records.entries()) {
    if (record.seq !== index + 1 || record.prev_hash !== previous || digestOf(record) !== hash) return index + 1;
    previous = hash;
  }
  return 0;
}

/** Writes records as a chain that holds, as someone who rewrites a log would. `fix` sees each before it is hashed. */
export function rechain(path, records, fix = (record) => record) {
  let previous = '0'.repeat(64);
  const lines = records.map(({ hash: _, ...given }, index) => {
    const record = fix({ ...given, seq: index + 1, prev_hash: previous });
    previous = digestOf(record);
    return `${canonical(record).slice(0, -1)},"hash":"${previous}"}\n`;
  });
  writeFileSync(path, lines.join(''));
}

export const linesIn = (path) => readFileSync(path, 'utf8').split('\n').slice(0, -1);
export const recordsIn = (...paths) => paths.flatMap(linesIn).map((line) => JSON.parse(line));
export const writeLines = (path, lines) => writeFileSync(path, lines.map((line) => `${line}\n`).join(''));

export function scratch(onFinished) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'log-')));
  onFinished(() => rmSync(dir, { recursive: true, force: true }));
  return (name) => join(dir, name);
}

const TOOLS = ['read_file', 'list_directory', 'search_files', 'get_file_info'];
const BOUND = { policy_digest: 'a1'.repeat(32), pin: `v1:${'b2'.repeat(32)}` };

/** Call `n` reads `/data/part-n`. One in 50 is gated and approved, and one in 97 denied. */
export function logCall(log, n) {
  const action = n % 97 === 0 ? 'deny' : n % 50 === 0 ? 'gate' : 'allow';
  const trail = new CallAudit(
    log,
    { name: `agent ${n % 3}` },
    'files',
    action === 'allow' ? TOOLS[n % 4] : 'write_file',
  );
  trail.requested({ action, ruleId: 'mode', reason: 'the mode allows it' }, { path: `/data/part-${n}` }, [], BOUND);
  if (action === 'gate') trail.answered({ approver: 'ada via browser' }, undefined);
  trail.ended({
    outcome: action === 'deny' ? 'refused' : 'completed',
    result: { content: [{ type: 'text', text: `${n * 7} bytes` }] },
  });
}

export async function writeCalls(path, calls, segmentBytes?) {
  const log = new AuditLog(path, undefined, segmentBytes);
  for (let n = 1; n <= calls; n++) {
    logCall(log, n);
    if (n % 100 === 0) await log.written();
  }
  await log.synced();
  log.close();
  return log.head;
}
