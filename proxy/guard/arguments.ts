/** What is refused in a call's arguments, whatever the policy allows. */
import { posix } from 'node:path';
import { isObject, type JsonObject } from '../contract/rpc.ts';
import { hasMarker, marker } from './cut.ts';
import { isPath, type Purpose, purposeOf, type ToolTraits } from './parameters.ts';
import { isPasswordField, namesPassword, PASSWORD } from './passwords.ts';
import { destinationsOf, isWithin, MAX_PATH, realPath } from './paths.ts';
import type { Finding } from './patterns.ts';
import { isConfidential, redact } from './redact.ts';
import { readings } from './scan.ts';
import {
  commandsOf,
  displacedBy,
  isDestructiveCommand,
  isOnlyDestructiveCommand,
  possiblePaths,
  shellInjectionIn,
} from './shell.ts';
import { hasSqlInjection, isDestructiveSql, isOnlyDestructiveSql } from './sql.ts';
import { mapStrings } from './strings.ts';

export interface Objection {
  guard: string;
  /** Completes "The argument NAME …". It never quotes the value. */
  problem: string;
  key: string;
}

/** One string of a call. */
export interface Argument {
  key: string;
  purpose: Purpose;
  text: string;
  /** The paths that it is, or that it names as a command. */
  paths: string[];
  /** The paths that the call deletes or moves away, with all that is inside. */
  displaced: Set<string>;
}

/** Past this, a text is a document, not one command or statement. */
const LONGEST_PLAIN_COMMAND = 512;
const MAX_PATHS = 10_000;

export function argumentsOf(args: JsonObject, tool: ToolTraits): Argument[] {
  const found: Argument[] = [];
  let joined: Set<unknown> | undefined;
  const add = (text: string, key: string, purpose: Purpose) => {
    if (purpose !== 'command') {
      const paths = isPath(text, purpose, tool) ? [text] : [];
      const displaced = tool.displaces && !/^(?:dest|dst|to$|target|cwd)/i.test(key) ? paths : [];
      found.push({ key, purpose, text, paths, displaced: new Set(displaced) });
      return;
    }
    const commands = commandsOf(text);
    const operands = commands.flatMap(possiblePaths);
    const displaced = commands.flatMap(displacedBy).filter((word) => /^[^-]/.test(word));
    const named = operands.map((word) => word.replace(/^[\w-]*=|^@/, '')).filter((word) => /[./~]/.test(word));
    found.push({ key, purpose, text, paths: [...new Set([...named, ...displaced])], displaced: new Set(displaced) });
  };
  mapStrings(args, {
    text(text, key, holder) {
      const purpose = purposeOf(key);
      add(text, key, purpose);
      const list = holder?.[key];
      const isArgv = purpose === 'command' || (purpose === 'operands' && tool.executes);
      if (isArgv && isObject(holder) && !joined?.has(list) && (Array.isArray(list) || purpose === 'operands')) {
        joined = (joined ?? new Set()).add(list);
        add(commandLineOf(holder, key), key, 'command');
      }
      return text;
    },
  });
  return found;
}

/** `{ command: "rm", args: ["-rf", "/"] }` is one command. */
function commandLineOf(holder: JsonObject, key: string): string {
  const program = purposeOf(key) === 'operands' ? (holder.command ?? holder.cmd ?? holder.program) : undefined;
  const list = holder[key];
  const quoted = (word: unknown) => (/\s/.test(String(word)) ? `'${word}'` : word);
  return [typeof program === 'string' ? program : '', ...(Array.isArray(list) ? list.map(quoted) : [list])].join(' ');
}

/** What only poses as a password must not hide a command, an operand, a path or a host from the operator. */
function mayAct({ start, end, isCell }: Finding, key: string, text: string): boolean {
  if (namesPassword(key)) return false;
  const purpose = purposeOf(key);
  if (isCell && purpose !== 'command' && purpose !== 'query')
    return /[;|`<>]|\$[({]|&.*[\s/]/.test(text.slice(start, end));
  const isOwnWord = purpose === 'command' && /\s/.test(text.slice(start - 2, start));
  return isOwnWord || (purpose === 'document' ? /[;&|`$<>(]/ : /[\s;&|`$<>(./\\@]/).test(text.slice(start, end));
}

/** The arguments as the log and the card may show them, and an objection if they carry a secret. */
export function concealArguments(args: JsonObject): { shown: JsonObject; objection?: Objection } {
  let objection: Objection | undefined;
  const redacted = redact(
    args,
    (finding, key, text) => {
      if (finding.family === 'secret') {
        const problem = `holds a secret (${finding.kind}), which may not leave. Refer to it by name instead`;
        objection ??= { guard: 'secret', problem, key };
      }
      return isConfidential(finding) && !(finding.kind === PASSWORD && mayAct(finding, key, text));
    },
    { spareMedia: false },
  );
  const shown = mapStrings(redacted, {
    text: (text, key, holder) =>
      text && (purposeOf(key) === 'password' || isPasswordField(text, key, holder)) ? marker(PASSWORD) : text,
    // Whoever reads a card or the log would round it.
    exact: (digits) => digits,
  });
  return { shown, objection };
}

const SYSTEM_PLACE = /(?:^|\/)(?:etc|proc|root|windows|\.ssh|\.aws)(?:\/|$)/i;

function pathInjectionIn(path: string, disguised: boolean): string | undefined {
  if (/\0|\$\(|`|[;|&] ?(?:rm|cat|curl|wget|nc|sh|bash|id|whoami)(?: |$)/.test(path))
    return 'hides a command in a path';
  const forward = path.replaceAll('\\', '/');
  if (!/(?:^|\/)\.{2,}(?:\/|$)/.test(forward)) return undefined;
  const climbsOut = posix.normalize(forward).startsWith('../../') || forward.includes('....//');
  const suspect = disguised || climbsOut || SYSTEM_PLACE.test(forward.slice(forward.indexOf('..')));
  return suspect ? 'climbs out of its folder with "..". Give the full path' : undefined;
}

/** Too short to be noticed inside a text, but enough for `rm -rf /` as a whole argument. */
function shortReadings(text: string): string[] {
  if (!/^[A-Za-z\d+/]{10,19}={0,2}$/.test(text)) return [];
  const reading = Buffer.from(text, /^[\da-f]+$/i.test(text) ? 'hex' : 'base64').toString();
  return /^[a-z]+ [ -~]+$/i.test(reading) ? [reading] : [];
}

/** A migration may be no more than `DROP TABLE old;`, and saving it runs nothing. */
const savesSql = (all: Argument[], tool: ToolTraits) =>
  tool.handlesFiles && !tool.executes && all.some(({ purpose, text }) => purpose === 'path' && /\.sql$/i.test(text));

function attackIn({ text, purpose, paths }: Argument, isSqlFile: boolean): Omit<Objection, 'key'> | undefined {
  const isCode = purpose === 'command' || purpose === 'query';
  const asPath = paths[0] === text;
  if (!isCode && !asPath && text.length > LONGEST_PLAIN_COMMAND) return undefined;
  for (const reading of [...readings(text), ...shortReadings(text)]) {
    const destructive =
      (purpose === 'command' ? isDestructiveCommand(reading) : isOnlyDestructiveCommand(reading)) ||
      (isCode ? isDestructiveSql(reading) : !(isSqlFile && purpose === 'document') && isOnlyDestructiveSql(reading));
    if (destructive) return { guard: 'destructive', problem: 'is a destructive command or statement' };
    const shell = purpose === 'command' && shellInjectionIn(reading);
    if (shell) return { guard: 'shell_injection', problem: shell };
    if (purpose === 'query' && hasSqlInjection(reading)) {
      return { guard: 'sql_injection', problem: 'holds an SQL injection' };
    }
    const path = asPath && pathInjectionIn(reading, reading.split('..').length > text.split('..').length);
    if (path) return { guard: 'path_injection', problem: path };
  }
  return undefined;
}

/** The camera hands out these paths so that they can be read. */
const CAMERA_FRAME = /[/\\]frames[/\\][^/\\]+\.png$/;

/** A log keeps its older segments, its torn lines, its lock and files that were replaced beside it. */
const isCompanion = (place: string, own: string) =>
  place.startsWith(own) && /^\.(?:\d|torn|lock|replaced)/.test(place.slice(own.length));

export class ArgumentGuard {
  private readonly ownPaths: string[];

  constructor(ownPaths: string[]) {
    this.ownPaths = ownPaths.map((path) => realPath(path, '.').toLowerCase());
  }

  /** Secrets are found by `concealArguments`. */
  objectionTo(all: Argument[], tool: ToolTraits): Objection | undefined {
    const isSqlFile = savesSql(all, tool);
    for (const argument of all) {
      const { key, text, paths, displaced } = argument;
      const attack = attackIn(argument, isSqlFile);
      // `rm -rf /` takes Interlock's files too, but that is the least of it.
      if (attack?.guard !== 'destructive' && paths.some((path) => this.reachesOwn(path, displaced.has(path), tool))) {
        return { guard: 'own_files', problem: "leads to Interlock's own config or state", key };
      }
      if (attack) return { ...attack, key };
      if (!tool.readsOnly && hasMarker(text)) {
        const problem = 'holds a redaction marker, and writing it would destroy the original. Edit around that part';
        return { guard: 'marker', problem, key };
      }
    }
    return undefined;
  }

  private reachesOwn(path: string, takesContents: boolean, tool: ToolTraits): boolean {
    if (path.length > MAX_PATH) return false;
    return readings(path)
      .flatMap((reading) => destinationsOf(reading, tool.base))
      .filter((place) => !(tool.readsOnly && CAMERA_FRAME.test(place)))
      .map((place) => place.toLowerCase())
      .some((place) =>
        this.ownPaths.some(
          (own) => isWithin(place, own) || isCompanion(place, own) || (takesContents && isWithin(own, place)),
        ),
      );
  }
}

/** Each path costs a look at the disk, so their number and length are limited. */
export function excessIn(all: Argument[]): Objection | undefined {
  let count = 0;
  for (const { key, purpose, paths } of all) {
    count += paths.length;
    if (count > MAX_PATHS) return { guard: 'limit', problem: `brings the call past ${MAX_PATHS} paths`, key };
    const padded =
      purpose !== 'command' && paths.some((path) => path.length > MAX_PATH && /\.\.|\/\.?\/|%|^file:/i.test(path));
    if (padded) return { guard: 'limit', problem: `is a path of more than ${MAX_PATH} characters`, key };
  }
  return undefined;
}
