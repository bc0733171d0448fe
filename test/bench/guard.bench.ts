// False alarms on the files of the installed packages, and the speed of the checks. A seed picks another sample.
import { hash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { screen } from '../../proxy/policy/inbound.ts';
import { policy, text } from '../proxy/policy/support.ts';

const seed = process.argv[2] ?? 'report';
const KINDS = [
  [/readme\.md$/i, 500],
  [/(?:package|lock)\.json$|\.lock$/, 400],
  [/\.(?:[cm]?js|ts|py|c|h|sh|ya?ml)$/, 1100],
];
const all = readdirSync('node_modules', { recursive: true }).map((name) => join('node_modules', name));
const files = KINDS.flatMap(([kind, count]) =>
  all
    .filter((path) => kind.test(path))
    .map((path) => [hash('sha1', seed + path), path])
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .slice(0, count)
    .map(([, path]) => path),
)
  .concat('package-lock.json')
  .filter((path) => statSync(path).isFile() && statSync(path).size < 1e6)
  .map((path) => ({ path, content: readFileSync(path, 'utf8') }));

const plain = policy();
const blocked = files.filter(({ content }) => plain.outcome('write_file', { path: 'a', content }) !== 'allow');
const altered = files.filter(({ content }) => screen(text(content), [], false).cleaned);
const share = ({ length }) =>
  `${length} of ${files.length}, ${((100 * length) / files.length).toFixed(2)}% (target: at most 1%)`;
console.log(`Blocked on write: ${share(blocked)}\nAltered on read: ${share(altered)}`);
for (const { path, content } of altered) console.log(`  ${path}: ${screen(text(content), [], false).flags}`);

function medianMs(work, runs = 5) {
  const times = Array.from({ length: runs }, () => {
    const start = performance.now();
    work();
    return performance.now() - start;
  });
  return times.sort((a, b) => a - b)[runs >> 1];
}

function speed(name, texts, target, rules = []) {
  const ms = medianMs(() => texts.map((one) => screen(text(one), rules, false)), 3);
  const megabytes = texts.reduce((sum, one) => sum + Buffer.byteLength(one), 0) / 1e6;
  console.log(`${name}: ${((1000 * megabytes) / ms).toFixed(0)} MB/s (${target})`);
}

const filled = (unit, size) => Buffer.alloc(size, unit).toString();
const contents = files.map(({ content }) => content);
const FAST = 'target: 100';
speed('The sampled files', contents, FAST);
speed('1 MB of prose', [filled('The arm moves to the table, then picks up the red cup at 0.25 m/s.\n', 1e6)], FAST);
// One compiler's messages in each language, with the names and quotes that real text has.
for (const language of ['ru', 'zh-cn', 'de']) {
  const messages = JSON.parse(
    readFileSync(`node_modules/typescript/lib/${language}/diagnosticMessages.generated.json`, 'utf8'),
  );
  const [keys, texts] = [Object.keys(messages).join('\n').replaceAll('_', ' '), Object.values(messages).join('\n')];
  const [english, other] = [keys, texts]
    .map((unit) => filled(unit, 1e6))
    .map((one) => medianMs(() => screen(text(one), [], false), 15));
  console.log(`1 MB in ${language}: ${other.toFixed(1)} ms, ${(other / english).toFixed(1)}× English (target: 1.5×)`);
}
const rules = policy({ rules: [{ match: { direction: 'result', regex: '(?i)internal\\s+use\\s+\\w+-\\d+' } }] });
speed("The sampled files, with a user's regex", contents, FAST, rules.checks.config.settings.rules);
for (const unit of ['1.1.1.', 'a', 'eyJ-', 'sk-', '111 ', '%41 ', 'a\u200b', '://a:', 'a@', 'ignore all ']) {
  const [small, large] = [5e4, 5e5]
    .map((size) => filled(unit, size))
    .map((one) => medianMs(() => screen(text(one), [], false), 3));
  console.log(
    `${JSON.stringify(unit)} repeated: ${small.toFixed(1)} ms at 50 KB, ${large.toFixed(1)} ms at 500 KB (linear: 10×)`,
  );
}

const target = { kind: 'tool', server: 's', name: 'echo' };
const history = plain.history;
const calls = 20_000;
const ms = medianMs(() => {
  for (let call = 0; call < calls; call++) {
    plain.checks.request(target, { message: `hello number ${call}`, count: call }, history);
    plain.checks.result(target, text(`hello number ${call}`), history);
  }
});
console.log(`A small call and its result: ${((1000 * ms) / calls).toFixed(1)} µs (target: a few)`);
