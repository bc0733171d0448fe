/** The config that an operator accepted last. It stays in force across restarts, whatever its file says by then. */
import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import type { ZodType } from 'zod';
import { digestOf, type Source } from '../../common/sources.ts';
import { peekFact } from '../store/state.ts';
import { type Config, parseConfig } from './load.ts';
import type { StatePaths } from './locate.ts';
import { replaceFile } from './text-files.ts';

const VERSION = 1;
export const SECRET_MARKER = /\[REDACTED:\w+\]/;
const PEM = /^-----BEGIN [A-Z ]+-----[\w+/=\s]*-----END [A-Z ]+-----\s*$/;

/** The fact that holds the accepted text without its secrets. Release 0.2.0 stored nothing else. */
export const CONCEALED_FACT = 'config_seen_by_operator';

export const HOW_TO_ACCEPT =
  'An operator can accept it under Config in the console, or with `interlock config accept`.';

interface Accepted {
  path: string;
  text: string;
  sources?: Source[];
}

/** It has no `sources` until the files of its cell's model have been read for the first time. */
export type AcceptedConfig = Config & { sources?: Source[] };

/** What an operator or a deployment accepts: the config, and the files of its cell's model if it has any. */
export function wholeDigest({ digest, sources = [] }: AcceptedConfig): string {
  const files = digestOf(sources);
  return files ? hash('sha256', `${digest} ${files}`) : digest;
}

export function storeAccepted({ accepted }: StatePaths, { path, text, sources }: AcceptedConfig): void {
  const json = JSON.stringify({ version: VERSION, path, text, sources });
  if (!existsSync(accepted) || readFileSync(accepted, 'utf8') !== json) replaceFile(accepted, json);
}

/** The config in force, given the file as it stands. A first config is trusted. */
export function acceptedConfig(
  file: Config,
  paths: StatePaths,
  cell: ZodType,
): AcceptedConfig & { movedFrom?: string } {
  const accepted = readAccepted(file, paths);
  // Relative paths start from the config's folder, so it moves only once its old place is gone.
  const movedFrom = accepted.path !== file.path && !existsSync(accepted.path) ? accepted.path : undefined;
  const path = movedFrom ? file.path : accepted.path;
  const { sources } = accepted;
  if (path === file.path && accepted.text === file.text) return { ...file, sources, movedFrom };
  try {
    return { ...parseConfig(path, accepted.text, cell), sources, movedFrom };
  } catch {
    // This release refuses it. Nothing is in force until the file is accepted.
    return parseConfig(file.path, '', cell);
  }
}

function readAccepted(file: Config, paths: StatePaths): Accepted {
  const stored = existsSync(paths.accepted) ? parsed(readFileSync(paths.accepted, 'utf8')) : undefined;
  if (stored && stored.version > VERSION)
    throw new Error(`${paths.accepted} was written by a newer Interlock. Upgrade to open it.`);
  if (typeof stored?.path === 'string' && typeof stored.text === 'string') return stored;
  const concealed = peekFact(paths.state, CONCEALED_FACT) ?? (stored && '');
  if (concealed === undefined || couldConceal(concealed, file.text)) return file;
  return { path: file.path, text: withSecretsOf(file.text, concealed) };
}

/** Takes each line that held a secret from the edited file, where only one line can be meant. */
function withSecretsOf(edited: string, concealed: string): string {
  const [lines, candidates] = [concealed.split('\n'), edited.split('\n')];
  const restored = lines.map((line) => {
    if (!SECRET_MARKER.test(line)) return line;
    const [only, another] = candidates.filter((candidate) => couldConceal(line, candidate));
    const isUnique = lines.indexOf(line) === lines.lastIndexOf(line) && another === undefined;
    // YAML would read a marker as a list.
    return (isUnique && only) || line.split(SECRET_MARKER).join('REDACTED');
  });
  return restored.join('\n');
}

function parsed(json: string): Accepted & { version: number } {
  try {
    return Object(JSON.parse(json));
  } catch {
    return Object();
  }
}

/** Further lines could hold settings, unless they are a key's. */
const couldBeSecret = (text: string) => !text.includes('\n') || PEM.test(text);

/** Whether `text` is `concealed` with a secret in the place of each marker. */
function couldConceal(concealed: string, text: string): boolean {
  const [first = '', ...parts] = concealed.split(SECRET_MARKER);
  let rest = text.startsWith(first) ? text.slice(first.length) : undefined;
  for (const part of parts) {
    const at = part ? rest?.indexOf(part) : rest?.trimEnd().length;
    rest =
      rest === undefined || at === -1 || !couldBeSecret(rest.slice(0, at))
        ? undefined
        : rest.slice(at).slice(part.length);
  }
  return rest === '';
}
