/** Finds the secrets in a server's arguments and address. */
import { scan } from '../guard/scan.ts';
import { looksGenerated } from '../guard/secrets.ts';

const NAME =
  '(?:key|token|secret|password|passwd|passphrase|pwd|authorization|auth|bearer|cookie|credentials?|[_-]pat)';
const SECRET_FLAG = new RegExp(`^--?(?!-?no-)[\\w-]{0,64}${NAME}$`, 'i');
const SCHEME = '(?:(?:Bearer|Basic) )?';

/** The first group of each is a secret. */
const PLACES = [
  // --token=…, API_KEY=…, Authorization: …
  `^(?:--\\w+=)?[\\w.-]{0,64}${NAME}[=:] ?${SCHEME}(.+)`,
  // The same in a query, in JSON or in a shell's line.
  `${NAME}["']?[=:] ?["']?${SCHEME}([^\\s"'&;,#]+)`,
  ` --[\\w-]{0,64}${NAME} ["']?([^\\s"'-][^\\s"']*)`,
  '://[^/\\s:@]*:([^/\\s]+)@',
].map((source) => new RegExp(source, 'dgi'));

/** A whole word, or a part of an address, that only a machine would make up. */
const GENERATED = /(?:^|(?<=^https?:\/\/\S{1,2048}[/=]))([\w+=-]{20,})(?=$|(?<=^https?:\S{1,4096})[/?&#])/dg;

const isFile = (value: string) => /^(?:\.{0,2}|~)[/\\].*[/\\.]|^[a-z]:\\/i.test(value);

/** `word` with each secret in it replaced. `previous` is the argument before it. */
export function withoutSecrets(word: string, previous: string, replace: (secret: string) => string): string {
  const spanOf = ({ indices }: RegExpExecArray) => indices?.[1] ?? [0, 0];
  // After an option with another name, such as --project, it is an id that results must be able to mention.
  const isId = (found: string) => found === word && /^--\w/.test(previous);
  const spans = [
    ...(SECRET_FLAG.test(previous) && !word.startsWith('--') ? [[0, word.length]] : []),
    ...PLACES.flatMap((place) => Array.from(word.matchAll(place), spanOf)),
    ...[...word.matchAll(GENERATED)].filter(([, found = '']) => looksGenerated(found) && !isId(found)).map(spanOf),
    ...scan(word).flatMap(({ family, start, end }) => (family === 'secret' ? [[start, end]] : [])),
  ];
  let [kept, at] = ['', 0];
  for (const [start = 0, end = 0] of spans.sort(([a = 0, b = 0], [c = 0, d = 0]) => a - c || d - b)) {
    const secret = word.slice(Math.max(start, at), end);
    if (!secret || secret.includes('${') || isFile(secret)) continue;
    kept += word.slice(at, Math.max(start, at)) + replace(secret);
    at = end;
  }
  return kept + word.slice(at);
}
