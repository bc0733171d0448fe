/** What a parameter is for, by its name. */
import { looksLikePath } from './paths.ts';
import { remembering, wordSet, wordsOf } from './strings.ts';

/** A `place` may be a path or something else, such as a branch or a city. A `route` only looks like one: `/cmd_vel`. */
export type Purpose =
  'command' | 'operands' | 'query' | 'path' | 'place' | 'route' | 'address' | 'document' | 'password' | 'other';

const BY_WORD = Object.entries({
  command: wordSet('command commands cmd cmdline commandline script shell bash exec'),
  operands: wordSet('args argv'),
  query: wordSet('sql query queries statement statements stmt where'),
  path: wordSet(
    'path paths filepath pathname file files filename filenames dir dirs directory directories folder cwd workdir',
  ),
  place: wordSet('source src destination dest dst target from to location root output input'),
  route: wordSet('topic topics service services action node namespace frame route xpath selector regex'),
  address: wordSet('url urls uri uris href link endpoint host hosts hostname domain webhook'),
  document: wordSet('content contents text body message description comment code diff patch pattern title note string'),
  password: wordSet('password passwd passphrase pwd secret'),
}) as [Purpose, ReadonlySet<string>][];

/** They say how a thing is given, not what it is: `file_name`, `command_line`. */
const FORM = wordSet('name names line list str value');

export const purposeOf = remembering((key): Purpose => {
  const words = wordsOf(key);
  if (/^(?:json|x|field|key)_?path$/i.test(key)) return 'other';
  if (/^(?:exclude|ignore)_?(?:patterns|globs)$/i.test(key)) return 'document';
  const purposeOfWord = (word = '') => BY_WORD.find(([, known]) => known.has(word))?.[0];
  const last = purposeOfWord(words.at(-1));
  const before = purposeOfWord(words.at(-2));
  const isForm = FORM.has(words.at(-1) ?? '') || (last === 'document' && (before === 'query' || before === 'command'));
  return (isForm ? before : last) ?? 'other';
});

/** What the guards need to know about the tool that is called. */
export interface ToolTraits {
  /** Runs programs, so that `args` is part of a command. */
  executes: boolean;
  readsOnly: boolean;
  /** Works on files, so that `source` is a path. */
  handlesFiles: boolean;
  /** Deletes or moves what it is given, with all that is inside. */
  displaces: boolean;
  /** The folder that its relative paths start from. */
  base: string;
}

export function isPath(text: string, purpose: Purpose, tool: ToolTraits): boolean {
  if (purpose === 'document' || purpose === 'command' || purpose === 'query' || text === '') return false;
  if (purpose === 'route' && !tool.handlesFiles && /^\/[^.]*$/.test(text)) return false;
  if (looksLikePath(text)) return true;
  if (/^[a-z][a-z\d+.-]{1,31}:\/\//i.test(text)) return false;
  if (purpose === 'path') return true;
  return (purpose === 'place' && tool.handlesFiles) || /^\S{1,512}[/\\]\.\.[/\\]/.test(text);
}
